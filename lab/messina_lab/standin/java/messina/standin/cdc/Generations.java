package messina.standin.cdc;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Date;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import messina.standin.schema.ClusterState;
import messina.standin.schema.Extensions;
import messina.standin.schema.Tablets;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.exceptions.ExceptionCode;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.exceptions.RequestExecutionException;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;

/** Publishes vnode generations and tablet stream sets, and picks or refuses the stream of a write. */
public final class Generations {
    public static final int DEFAULT_STREAMS = 64;

    private static final long LEEWAY_MS = 5_000;

    /** ScyllaDB reports this one as a server error, not as an invalid request. */
    private static final class NoStreamException extends RequestExecutionException {
        private static final long serialVersionUID = 1;

        NoStreamException(String message) {
            super(ExceptionCode.SERVER_ERROR, message);
        }
    }

    private Generations() {}

    public static void install() {
        ClusterState.createTable("cdc_generation_timestamps",
                "(key text, time timestamp, expired timestamp, PRIMARY KEY (key, time))"
                        + " WITH CLUSTERING ORDER BY (time DESC)");
        ClusterState.createTable("cdc_streams_descriptions_v2",
                "(time timestamp, range_end bigint, streams frozen<set<blob>>, PRIMARY KEY (time, range_end))");
        if (StreamHistory.of(ClusterState.holder()).isEmpty()) {
            publishForVnodes(System.currentTimeMillis(), DEFAULT_STREAMS);
        }
    }

    /** Marks a new table as a log and, on tablets, gives it its first stream set. */
    static TableMetadata start(TableMetadata log) {
        Map<String, String> sets = Tablets.count(log.keyspace)
                .map(tablets -> entry(System.currentTimeMillis() - LEEWAY_MS, tablets))
                .orElse(Map.of());
        return Extensions.with(log, StreamHistory.EXTENSION, sets);
    }

    /** Writes the streams before the timestamp, so that a reader never finds half a generation. */
    public static void publishForVnodes(long start, int streams) {
        StreamHistory.derive(ClusterState.holder(), start, streams).byRangeEnd().forEach((end, ids) ->
                QueryProcessor.execute(
                        "INSERT INTO system_distributed.cdc_streams_descriptions_v2 (time, range_end, streams)"
                                + " VALUES (?, ?, ?)",
                        ConsistencyLevel.ONE, new Date(start), end, new HashSet<>(ids)));
        QueryProcessor.execute(
                "INSERT INTO system_distributed.cdc_generation_timestamps (key, time) VALUES ('timestamps', ?)",
                ConsistencyLevel.ONE, new Date(start));
        Schema.instance.transform(schema ->
                ClusterState.update(schema, StreamHistory.EXTENSION, sets -> sets.putAll(entry(start, streams))));
    }

    public static void publishForTablets(TableMetadata log, long start, int tablets) {
        Schema.instance.transform(schema -> {
            KeyspaceMetadata keyspace = schema.getNullable(log.keyspace);
            TableMetadata updated = Extensions.merge(
                    keyspace.tables.getNullable(log.name), StreamHistory.EXTENSION, entry(start, tablets));
            return schema.withAddedOrUpdated(keyspace.withSwapped(keyspace.tables.withSwapped(updated)));
        });
    }

    static ByteBuffer streamFor(TableMetadata log, long token, long timestampMicros) {
        long now = System.currentTimeMillis();
        long written = Math.floorDiv(timestampMicros, 1000);
        if (written > now + LEEWAY_MS) {
            throw outOfWindow("future", written, now);
        }
        NavigableMap<Long, StreamSet> sets = StreamHistory.of(log);
        if (sets.isEmpty()) {
            sets = StreamHistory.of(ClusterState.holder());
            // Readers may have left earlier generations, so an old write must fall in the current one.
            Long current = sets.floorKey(now);
            if (written <= now - LEEWAY_MS && (current == null || written < current)) {
                throw outOfWindow("past", written, now);
            }
        }
        Map.Entry<Long, StreamSet> set = sets.floorEntry(written);
        if (set == null) {
            throw new NoStreamException("cdc::metadata::get_stream: could not find any CDC streams for table "
                    + log + " for timestamp " + Instant.ofEpochMilli(written));
        }
        return set.getValue().streamFor(token);
    }

    private static InvalidRequestException outOfWindow(String direction, long written, long now) {
        return new InvalidRequestException(String.format(
                "cdc: attempted to get a stream \"from the %s\" (%s; current server time: %s).",
                direction, Instant.ofEpochMilli(written), Instant.ofEpochMilli(now)));
    }

    private static Map<String, String> entry(long start, int streams) {
        return Map.of(Long.toString(start), Integer.toString(streams));
    }
}
