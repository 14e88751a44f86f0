package messina.standin.cdc;

import java.util.HashMap;
import java.util.Map;
import org.apache.cassandra.db.Clustering;
import org.apache.cassandra.db.ClusteringPrefix;
import org.apache.cassandra.schema.ColumnMetadata;

/** One row of the log: a delta or an image. A TTL of 0 is none. */
record LogRow(Operation operation, ClusteringPrefix<?> clustering, int ttl, Map<ColumnMetadata, ColumnChange> columns) {
    LogRow(Operation operation, ClusteringPrefix<?> clustering, int ttl) {
        this(operation, clustering, ttl, new HashMap<>());
    }

    ColumnChange change(ColumnMetadata column) {
        return columns.computeIfAbsent(column, ColumnChange::new);
    }

    boolean isStatic() {
        return clustering.kind() == Clustering.STATIC_CLUSTERING.kind();
    }
}
