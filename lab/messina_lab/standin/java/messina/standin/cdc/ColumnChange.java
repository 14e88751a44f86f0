package messina.standin.cdc;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import org.apache.cassandra.db.rows.Cell;
import org.apache.cassandra.schema.ColumnMetadata;

/** What one log row says of one column. An image's value is a change that starts from nothing. */
final class ColumnChange {
    private final ColumnMetadata column;
    private boolean deleted;
    private ByteBuffer atomicValue;
    private final SortedMap<ByteBuffer, ByteBuffer> added;
    private final List<ByteBuffer> removed = new ArrayList<>(0);
    /** Whether having no elements shows as an empty value, not as null. */
    private boolean showsEmpty;

    ColumnChange(ColumnMetadata column) {
        this.column = column;
        added = column.isComplex() ? Elements.none(column) : null;
        showsEmpty = column.type.isUDT(); // ScyllaDB logs any touched UDT, even with every field null
    }

    /** How a preimage shows a null column. */
    static ColumnChange absent(ColumnMetadata column) {
        ColumnChange change = new ColumnChange(column);
        change.deleted = true;
        change.showsEmpty = false;
        return change;
    }

    void delete() {
        deleted = true;
    }

    void add(Cell<?> cell) {
        if (!column.isComplex()) {
            deleted = cell.isTombstone();
            atomicValue = deleted ? null : cell.buffer();
        } else if (cell.isTombstone()) {
            removed.add(cell.path().get(0));
        } else {
            added.put(cell.path().get(0), cell.buffer());
        }
    }

    boolean deleted() {
        return deleted;
    }

    /** The log's value, or null. */
    ByteBuffer value() {
        if (!column.isComplex()) {
            return atomicValue;
        }
        return added.isEmpty() && !showsEmpty ? null : Elements.freeze(column, added);
    }

    ByteBuffer removedKeys() {
        return removed.isEmpty() ? null : Elements.freezeKeys(removed);
    }

    /** The column's image after this change. Either image is null where the column is. */
    ColumnChange appliedTo(ColumnChange image) {
        if (!column.isComplex()) {
            return deleted ? null : this;
        }
        ColumnChange result = new ColumnChange(column);
        if (image != null && !deleted) {
            result.added.putAll(image.added);
            result.showsEmpty = true;
        }
        result.added.putAll(added);
        removed.forEach(result.added::remove);
        return result.value() == null ? null : result;
    }
}
