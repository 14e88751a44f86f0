package messina.standin.cdc;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import messina.standin.schema.Extensions;
import org.apache.cassandra.schema.TableMetadata;

/**
 * Stream sets by their start, in milliseconds. A table's extension holds only each set's start and size:
 * every node derives the same ids from those. The log holds a tablet table's sets, and the cluster's
 * state holds the vnode generations.
 */
public final class StreamHistory {
    static final String EXTENSION = "standin_cdc_streams";

    /** Weak keys compare by identity, and a schema change makes a new TableMetadata. */
    private static final LoadingCache<TableMetadata, NavigableMap<Long, StreamSet>> CACHE =
            Caffeine.newBuilder().weakKeys().build(StreamHistory::derive);

    private StreamHistory() {}

    public static NavigableMap<Long, StreamSet> of(TableMetadata holder) {
        return CACHE.get(holder);
    }

    static StreamSet derive(TableMetadata holder, long start, int streams) {
        Random random = new Random(holder.id.asUUID().getLeastSignificantBits() ^ holder.name.hashCode() ^ start);
        return LogSchema.isLog(holder) ? StreamSet.forTablets(streams, random) : StreamSet.forVnodes(streams, random);
    }

    private static NavigableMap<Long, StreamSet> derive(TableMetadata holder) {
        NavigableMap<Long, StreamSet> sets = new TreeMap<>();
        Extensions.read(holder, EXTENSION).forEach((start, streams) ->
                sets.put(Long.valueOf(start), derive(holder, Long.parseLong(start), Integer.parseInt(streams))));
        return sets;
    }
}
