package messina.standin.cdc;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.cassandra.db.Clustering;
import org.apache.cassandra.db.LivenessInfo;
import org.apache.cassandra.db.RangeTombstone;
import org.apache.cassandra.db.Slice;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.db.rows.Cell;
import org.apache.cassandra.db.rows.ColumnData;
import org.apache.cassandra.db.rows.ComplexColumnData;
import org.apache.cassandra.db.rows.Row;

/** Cuts one partition's write into delta rows, each with one timestamp and one TTL. */
final class Deltas {
    private record Stamp(long timestamp, int ttl) {}

    private static final Comparator<Stamp> STAMP_ORDER =
            Comparator.comparingLong(Stamp::timestamp).thenComparingInt(Stamp::ttl);

    private final SortedMap<Long, List<LogRow>> byTimestamp = new TreeMap<>();

    private Deltas() {}

    /** The deltas of each timestamp, in the order of the log. */
    static SortedMap<Long, List<LogRow>> of(PartitionUpdate update) {
        Deltas deltas = new Deltas();
        deltas.addRow(update.staticRow());
        update.forEach(deltas::addRow);
        update.deletionInfo().rangeIterator(false).forEachRemaining(deltas::addRange);
        if (!update.partitionLevelDeletion().isLive()) {
            deltas.add(update.partitionLevelDeletion().markedForDeleteAt(),
                    new LogRow(Operation.PARTITION_DELETE, Clustering.EMPTY, 0));
        }
        deltas.byTimestamp.values().forEach(
                rows -> rows.sort(Comparator.comparingInt(row -> row.isStatic() ? 0 : row.operation().rank)));
        return deltas.byTimestamp;
    }

    private void addRow(Row row) {
        Map<Stamp, LogRow> updates = cellsByStamp(row);
        LivenessInfo marker = row.primaryKeyLivenessInfo();
        if (!marker.isEmpty()) {
            LogRow insert = new LogRow(Operation.INSERT, row.clustering(), marker.ttl());
            updates.computeIfPresent(new Stamp(marker.timestamp(), marker.ttl()), (stamp, update) -> {
                // An INSERT could not add to a collection without clearing it, so that stays an update.
                update.columns().forEach((column, change) -> {
                    if (!column.isComplex() || change.deleted()) {
                        insert.columns().put(column, change);
                    }
                });
                update.columns().keySet().removeAll(insert.columns().keySet());
                return update.columns().isEmpty() ? null : update;
            });
            add(marker.timestamp(), insert);
        }
        updates.forEach((stamp, update) -> add(stamp.timestamp(), update));
        if (!row.deletion().isLive()) {
            add(row.deletion().time().markedForDeleteAt(), new LogRow(Operation.ROW_DELETE, row.clustering(), 0));
        }
    }

    private static Map<Stamp, LogRow> cellsByStamp(Row row) {
        Map<Stamp, LogRow> updates = new TreeMap<>(STAMP_ORDER);
        for (ColumnData data : row) {
            // An overwrite clears the column one microsecond early; the log puts the two together.
            if (data instanceof ComplexColumnData complex && !complex.complexDeletion().isLive()) {
                Stamp stamp = new Stamp(complex.complexDeletion().markedForDeleteAt() + 1, 0);
                updateAt(updates, stamp, row).change(data.column()).delete();
            }
        }
        for (Cell<?> cell : row.cells()) {
            updateAt(updates, new Stamp(cell.timestamp(), cell.ttl()), row).change(cell.column()).add(cell);
        }
        return updates;
    }

    private static LogRow updateAt(Map<Stamp, LogRow> updates, Stamp stamp, Row row) {
        return updates.computeIfAbsent(stamp, key -> new LogRow(Operation.UPDATE, row.clustering(), key.ttl()));
    }

    private void addRange(RangeTombstone range) {
        Slice slice = range.deletedSlice();
        long timestamp = range.deletionTime().markedForDeleteAt();
        add(timestamp, new LogRow(
                slice.start().isInclusive() ? Operation.RANGE_START_INCLUSIVE : Operation.RANGE_START_EXCLUSIVE,
                slice.start(), 0));
        add(timestamp, new LogRow(
                slice.end().isInclusive() ? Operation.RANGE_END_INCLUSIVE : Operation.RANGE_END_EXCLUSIVE,
                slice.end(), 0));
    }

    private void add(long timestamp, LogRow row) {
        byTimestamp.computeIfAbsent(timestamp, key -> new ArrayList<>()).add(row);
    }
}
