package messina.standin.schema;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;

/** A table's {@code per_partition_rate_limit} option. Only writes are counted. */
public record RateLimit(Map<String, String> values) {
    public static final String NAME = "per_partition_rate_limit";

    private static final String WRITES = "max_writes_per_second";
    private static final Map<List<Object>, Integer> WRITTEN = new HashMap<>();
    private static long second;

    public RateLimit {
        values.forEach((key, value) -> {
            if (!Set.of(WRITES, "max_reads_per_second").contains(key) || !value.matches("\\d+")) {
                throw new ConfigurationException("Invalid " + NAME + " option " + key + ": " + value);
            }
        });
    }

    TableMetadata setOn(TableMetadata table) {
        return Extensions.with(table, NAME, values);
    }

    /** Rejects as ScyllaDB does when a driver has not asked for the error's own code. */
    public static void admit(PartitionUpdate update) {
        TableMetadata table = Schema.instance.getTableMetadata(update.metadata().id);
        String limit = table == null ? null : Extensions.read(table, NAME).get(WRITES);
        if (limit != null && count(List.of(table.id, update.partitionKey())) > Integer.parseInt(limit)) {
            throw new ConfigurationException("Per-partition rate limit reached for write in table " + table);
        }
    }

    private static synchronized int count(List<Object> partition) {
        long now = System.currentTimeMillis() / 1000;
        if (now != second) {
            second = now;
            WRITTEN.clear();
        }
        return WRITTEN.merge(partition, 1, Integer::sum);
    }
}
