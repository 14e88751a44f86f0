package messina.standin.cdc;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.cassandra.db.marshal.AbstractType;
import org.apache.cassandra.db.marshal.CollectionType;
import org.apache.cassandra.db.marshal.SetType;
import org.apache.cassandra.db.marshal.ShortType;
import org.apache.cassandra.db.marshal.TupleType;
import org.apache.cassandra.db.marshal.UserType;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.serializers.CollectionSerializer;
import org.apache.cassandra.utils.ByteBufferUtil;

/** The elements of a non-frozen collection or UDT, by key, and their frozen form in the log. */
final class Elements {
    private Elements() {}

    /** A map's key, a set's element, a list's timeuuid, or the index of a UDT's field. */
    static AbstractType<?> keyType(ColumnMetadata column) {
        return column.type instanceof CollectionType<?> collection ? collection.nameComparator() : ShortType.instance;
    }

    static SortedMap<ByteBuffer, ByteBuffer> none(ColumnMetadata column) {
        return new TreeMap<>(keyType(column));
    }

    static ByteBuffer freeze(ColumnMetadata column, SortedMap<ByteBuffer, ByteBuffer> elements) {
        if (column.type instanceof UserType type) {
            ByteBuffer[] fields = new ByteBuffer[type.size()];
            elements.forEach((index, value) -> fields[ByteBufferUtil.toShort(index)] = value);
            return TupleType.buildValue(fields);
        }
        if (column.type instanceof SetType) {
            return freezeKeys(elements.keySet());
        }
        List<ByteBuffer> pairs = new ArrayList<>();
        elements.forEach((key, value) -> pairs.addAll(List.of(key, value)));
        return CollectionSerializer.pack(pairs, elements.size());
    }

    static ByteBuffer freezeKeys(Collection<ByteBuffer> keys) {
        return CollectionSerializer.pack(keys, keys.size());
    }
}
