package messina.standin.rest;

import java.util.List;
import java.util.Locale;
import messina.standin.cdc.Generations;
import messina.standin.cdc.LogSchema;
import messina.standin.schema.Tablets;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;

/** Lets tests cause and see what ScyllaDB does by itself. No path under /standin exists there. */
final class StandInApi {
    private static final int DEFAULT_DELAY_MS = 5_000;
    private static final int MAX_STREAMS = 65_536;

    void addTo(Routes routes) {
        routes.command("POST", "/storage_service/tablets/balancing", this::setBalancing);
        routes.get("/standin/tablets/balancing", request -> Tablets.balancing);
        routes.query("POST", "/standin/cdc/generation", StandInApi::publishGeneration);
        routes.query("POST", "/standin/cdc/stream_set/{keyspace}/{table}", StandInApi::publishStreamSet);
    }

    private void setBalancing(Request request) {
        if (!List.of("true", "false").contains(request.text("enabled").toLowerCase(Locale.ROOT))) {
            throw ApiError.badRequest("Parameter must be either 'true' or 'false'");
        }
        Tablets.balancing = request.flag("enabled");
    }

    private static long publishGeneration(Request request) {
        long start = start(request);
        Generations.publishForVnodes(start, streams(request));
        return start;
    }

    private static long publishStreamSet(Request request) {
        TableMetadata base = request.table(request.keyspace(), "table").metadata();
        TableMetadata log = Schema.instance.getTableMetadata(base.keyspace, LogSchema.logName(base.name));
        if (log == null || !Tablets.usedBy(base.keyspace)) {
            throw ApiError.badRequest(base + " is not a tablet table with a CDC log");
        }
        if (Integer.bitCount(streams(request)) != 1) {
            throw ApiError.badRequest("streams must be a power of two, as a count of tablets is");
        }
        long start = start(request);
        Generations.publishForTablets(log, start, streams(request));
        return start;
    }

    private static long start(Request request) {
        int delay = request.number("delay_ms", DEFAULT_DELAY_MS);
        if (delay < 0) {
            throw ApiError.badRequest("delay_ms must not be negative");
        }
        return System.currentTimeMillis() + delay;
    }

    private static int streams(Request request) {
        int streams = request.number("streams", Generations.DEFAULT_STREAMS);
        if (streams < 1 || streams > MAX_STREAMS) {
            throw ApiError.badRequest("streams must be from 1 to " + MAX_STREAMS);
        }
        return streams;
    }
}
