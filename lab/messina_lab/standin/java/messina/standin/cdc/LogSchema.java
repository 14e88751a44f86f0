package messina.standin.cdc;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import messina.standin.schema.CdcOptions;
import messina.standin.schema.Extensions;
import messina.standin.schema.TombstoneGc;
import org.apache.cassandra.cql3.ColumnIdentifier;
import org.apache.cassandra.db.marshal.AbstractType;
import org.apache.cassandra.db.marshal.BooleanType;
import org.apache.cassandra.db.marshal.ByteType;
import org.apache.cassandra.db.marshal.BytesType;
import org.apache.cassandra.db.marshal.Int32Type;
import org.apache.cassandra.db.marshal.ListType;
import org.apache.cassandra.db.marshal.LongType;
import org.apache.cassandra.db.marshal.MapType;
import org.apache.cassandra.db.marshal.SetType;
import org.apache.cassandra.db.marshal.TimeUUIDType;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.DroppedColumn;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.utils.ByteBufferUtil;
import org.apache.cassandra.utils.FBUtilities;

/** The shape of a CDC log table, and how it follows its base table. */
public final class LogSchema {
    static final String OPERATION = "cdc$operation";
    static final String TTL = "cdc$ttl";
    static final String END_OF_BATCH = "cdc$end_of_batch";
    static final String DELETED = "cdc$deleted_";
    static final String DELETED_ELEMENTS = "cdc$deleted_elements_";

    private static final String SUFFIX = "_scylla_cdc_log";
    /** A dropped log column hides writes this far ahead, since base writes may be that far ahead. */
    private static final long DROP_LEEWAY_MICROS = TimeUnit.SECONDS.toMicros(5);

    private LogSchema() {}

    public static boolean isLog(TableMetadata table) {
        return table.params.extensions.containsKey(StreamHistory.EXTENSION) && table.name.endsWith(SUFFIX);
    }

    /** Whether this is the log of a table that has CDC enabled. */
    public static boolean isActiveLog(KeyspaceMetadata keyspace, TableMetadata table) {
        return isLog(table) && CdcOptions.of(keyspace.tables.getNullable(baseName(table))).enabled();
    }

    public static String logName(String baseName) {
        return baseName + SUFFIX;
    }

    public static String baseName(TableMetadata log) {
        return log.name.substring(0, log.name.length() - SUFFIX.length());
    }

    public static KeyspaceMetadata dropFor(KeyspaceMetadata keyspace, String baseName) {
        TableMetadata log = keyspace.tables.getNullable(logName(baseName));
        return log != null && isLog(log) ? keyspace.withSwapped(keyspace.tables.without(log)) : keyspace;
    }

    /** Creates or updates the log. While CDC is off, it is left as it was. */
    public static KeyspaceMetadata mirror(KeyspaceMetadata keyspace, TableMetadata base) {
        if (!CdcOptions.of(base).enabled()) {
            return keyspace;
        }
        TableMetadata log = keyspace.getTableOrViewNullable(logName(base.name));
        String refusal = "Cannot create CDC log for table " + base;
        if (base.isCounter()) {
            throw new InvalidRequestException(refusal + ". Counter support not implemented");
        }
        if (isLog(base)) {
            throw new InvalidRequestException(refusal + ", because creating nested CDC logs is not allowed");
        }
        if (log != null && !isLog(log)) {
            throw new InvalidRequestException(refusal + " because a table of name " + log + " already exists");
        }
        return keyspace.withSwapped(log == null
                ? keyspace.tables.with(withColumnsOf(base, create(base)))
                : keyspace.tables.withSwapped(withColumnsOf(base, log)));
    }

    private static TableMetadata create(TableMetadata base) {
        TableMetadata.Builder builder = TableMetadata.builder(base.keyspace, logName(base.name))
                .addPartitionKeyColumn(identifier("cdc$stream_id"), BytesType.instance)
                .addClusteringColumn(identifier("cdc$time"), TimeUUIDType.instance)
                .addClusteringColumn(identifier("cdc$batch_seq_no"), Int32Type.instance)
                .comment("CDC log for " + base.keyspace + "." + base.name);
        if (CdcOptions.of(base).ttl() > 0) {
            builder.gcGraceSeconds(0);
        }
        TableMetadata log = Extensions.with(builder.build(), Extensions.RECORDED_OPTIONS, Map.of(
                "caching", "{'enabled': 'false', 'keys': 'NONE', 'rows_per_partition': 'NONE'}",
                "compaction", "{'class': 'TimeWindowCompactionStrategy'}"));
        return Generations.start(TombstoneGc.TIMEOUT.setOn(log));
    }

    private static TableMetadata withColumnsOf(TableMetadata base, TableMetadata log) {
        long now = FBUtilities.timestampMicros();
        Map<String, AbstractType<?>> missing = columnsFor(base);
        TableMetadata.Builder builder = log.unbuild();
        for (ColumnMetadata column : log.regularColumns()) {
            if (missing.remove(column.name.toString()) == null) {
                builder.removeRegularOrStaticColumn(column.name).recordColumnDrop(column, now + DROP_LEEWAY_MICROS);
            }
        }
        missing.forEach((name, type) -> {
            DroppedColumn dropped = log.droppedColumns.get(ByteBufferUtil.bytes(name));
            if (dropped != null && dropped.droppedTime > now) {
                throw new InvalidRequestException(String.format(
                        "Cannot add column %s because a column with the same name was dropped too recently."
                                + " Please retry after %d seconds",
                        name, TimeUnit.MICROSECONDS.toSeconds(dropped.droppedTime - now) + 1));
            }
            builder.addRegularColumn(identifier(name), type);
        });
        return builder.build();
    }

    private static Map<String, AbstractType<?>> columnsFor(TableMetadata base) {
        Map<String, AbstractType<?>> columns = new LinkedHashMap<>();
        columns.put(OPERATION, ByteType.instance);
        columns.put(TTL, LongType.instance);
        columns.put(END_OF_BATCH, BooleanType.instance);
        for (ColumnMetadata column : base.columns()) {
            columns.put(column.name.toString(), valueType(column));
            if (!column.isPrimaryKeyColumn()) {
                columns.put(DELETED + column.name, BooleanType.instance);
            }
            if (column.isComplex()) {
                columns.put(DELETED_ELEMENTS + column.name, SetType.getInstance(Elements.keyType(column), false));
            }
        }
        return columns;
    }

    private static AbstractType<?> valueType(ColumnMetadata column) {
        if (!column.isComplex()) {
            return column.type.unwrap();
        }
        return column.type instanceof ListType<?> list
                ? MapType.getInstance(TimeUUIDType.instance, list.getElementsType(), false)
                : column.type.freeze();
    }

    private static ColumnIdentifier identifier(String name) {
        return ColumnIdentifier.getInterned(name, true);
    }
}
