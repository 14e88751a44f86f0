package messina.standin.cdc;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import messina.standin.schema.CdcOptions;
import org.apache.cassandra.db.Clustering;
import org.apache.cassandra.db.ClusteringPrefix;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.db.SinglePartitionReadCommand;
import org.apache.cassandra.db.Slices;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.db.rows.Cell;
import org.apache.cassandra.db.rows.Row;
import org.apache.cassandra.db.rows.RowIterator;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.service.StorageProxy;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.utils.FBUtilities;

/**
 * Preimages and postimages of one partition's write. As in ScyllaDB, the rows are read once, with no
 * isolation, and deltas are applied to them whatever their timestamps.
 */
final class Images {
    private final TableMetadata base;
    private final CdcOptions options;
    private final NavigableMap<ClusteringPrefix<?>, Map<ColumnMetadata, ColumnChange>> rows;

    Images(TableMetadata base, CdcOptions options, PartitionUpdate update, ConsistencyLevel consistency) {
        this.base = base;
        this.options = options;
        rows = new TreeMap<>(base.comparator);
        read(update, consistency == ConsistencyLevel.ANY ? ConsistencyLevel.ONE : consistency);
    }

    /** The deltas of one timestamp between their images. Call it in order of timestamp. */
    List<LogRow> around(List<LogRow> deltas) {
        Map<ClusteringPrefix<?>, Set<ColumnMetadata>> touched = touchedBy(deltas);
        List<LogRow> result = new ArrayList<>();
        touched.forEach((clustering, columns) -> {
            if (options.preimage() && rows.containsKey(clustering)) {
                result.add(preimage(clustering, options.fullPreimage() ? columnsAt(clustering) : columns));
            }
        });
        result.addAll(deltas);
        apply(deltas);
        for (ClusteringPrefix<?> clustering : touched.keySet()) {
            if (options.postimage() && rows.containsKey(clustering)) {
                result.add(new LogRow(Operation.POSTIMAGE, clustering, 0, new HashMap<>(rows.get(clustering))));
            }
        }
        return result;
    }

    private void read(PartitionUpdate update, ConsistencyLevel consistency) {
        NavigableSet<Clustering<?>> names = new TreeSet<>(base.comparator);
        update.forEach(row -> names.add(row.clustering()));
        if (base.clusteringColumns().isEmpty()) {
            names.add(Clustering.EMPTY);
        }
        if (names.isEmpty() && update.staticRow().isEmpty()) {
            return;
        }
        long now = FBUtilities.nowInSeconds();
        SinglePartitionReadCommand command = names.isEmpty()
                ? SinglePartitionReadCommand.create(base, now, update.partitionKey(), Slices.NONE)
                : SinglePartitionReadCommand.create(base, now, update.partitionKey(), names);
        try (RowIterator found =
                StorageProxy.readOne(command, consistency, Dispatcher.RequestTime.forImmediateExecution())) {
            if (!found.staticRow().isEmpty()) {
                remember(found.staticRow());
            }
            found.forEachRemaining(this::remember);
        }
    }

    private void remember(Row row) {
        Map<ColumnMetadata, ColumnChange> values = new HashMap<>();
        for (Cell<?> cell : row.cells()) {
            values.computeIfAbsent(cell.column(), ColumnChange::new).add(cell);
        }
        rows.put(row.clustering(), values);
    }

    private Map<ClusteringPrefix<?>, Set<ColumnMetadata>> touchedBy(List<LogRow> deltas) {
        Map<ClusteringPrefix<?>, Set<ColumnMetadata>> touched = new TreeMap<>(base.comparator);
        for (LogRow delta : deltas) {
            Collection<ColumnMetadata> columns = switch (delta.operation()) {
                case INSERT, UPDATE -> delta.columns().keySet();
                case ROW_DELETE -> base.regularColumns();
                case PARTITION_DELETE -> base.clusteringColumns().isEmpty() ? base.regularColumns() : null;
                default -> null;
            };
            if (columns != null) {
                touched.computeIfAbsent(delta.clustering(), key -> new HashSet<>()).addAll(columns);
            }
        }
        return touched;
    }

    private LogRow preimage(ClusteringPrefix<?> clustering, Collection<ColumnMetadata> columns) {
        LogRow image = new LogRow(Operation.PREIMAGE, clustering, 0);
        for (ColumnMetadata column : columns) {
            ColumnChange value = rows.get(clustering).get(column);
            image.columns().put(column, value == null ? ColumnChange.absent(column) : value);
        }
        return image;
    }

    private void apply(List<LogRow> deltas) {
        ClusteringPrefix<?> rangeStart = null;
        for (LogRow delta : deltas) {
            switch (delta.operation()) {
                case INSERT, UPDATE -> {
                    var values = rows.computeIfAbsent(delta.clustering(), key -> new HashMap<>());
                    delta.columns().forEach(
                            (column, change) -> values.compute(column, (key, image) -> change.appliedTo(image)));
                }
                case ROW_DELETE -> rows.remove(delta.clustering());
                case RANGE_START_INCLUSIVE, RANGE_START_EXCLUSIVE -> rangeStart = delta.clustering();
                case RANGE_END_INCLUSIVE, RANGE_END_EXCLUSIVE -> rows.subMap(rangeStart, delta.clustering()).clear();
                case PARTITION_DELETE -> rows.tailMap(Clustering.STATIC_CLUSTERING, false).clear();
                default -> throw new IllegalArgumentException("not a delta: " + delta.operation());
            }
        }
    }

    private Collection<ColumnMetadata> columnsAt(ClusteringPrefix<?> clustering) {
        return clustering.kind() == ClusteringPrefix.Kind.STATIC_CLUSTERING
                ? base.staticColumns()
                : base.regularColumns();
    }
}
