package messina.standin.rest;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import messina.standin.storage.Snapshot;
import messina.standin.storage.Snapshots;
import org.apache.cassandra.db.ColumnFamilyStore;
import org.apache.cassandra.schema.Schema;

/** What nodetool snapshot, listsnapshots and clearsnapshot call. */
final class SnapshotApi {
    private static final String PATH = "/storage_service/snapshots";

    private SnapshotApi() {}

    static void addTo(Routes routes) {
        routes.command("POST", PATH, SnapshotApi::take);
        routes.command("DELETE", PATH, SnapshotApi::clear);
        routes.get(PATH, request -> Routes.pairs(
                Snapshots.list().stream().collect(groupingBy(Snapshot::tag, mapping(SnapshotApi::details, toList())))));
        routes.get(PATH + "/size/true", request -> Snapshots.list().stream().mapToLong(Snapshot::ownBytes).sum());
    }

    private static void take(Request request) throws IOException {
        String tag = request.text("tag");
        if (!request.list("cf").isEmpty() && request.list("kn").size() != 1) {
            throw ApiError.badRequest(request.list("kn").isEmpty()
                    ? "The keyspace of column families must be specified"
                    : "Only one keyspace allowed when specifying a column family");
        }
        if (tag.isEmpty()) {
            throw new ApiError(500, "You must supply a snapshot name.");
        }
        if (tag.contains("/") || tag.matches("\\.\\.?")) {
            throw ApiError.badRequest("A snapshot name must be a file name, not " + tag);
        }
        Collection<String> keyspaces =
                request.list("kn").isEmpty() ? Schema.instance.getKeyspaces() : request.list("kn");
        List<ColumnFamilyStore> tables = keyspaces.stream()
                .distinct()
                .flatMap(name -> request.tables(Request.findKeyspace(name), "cf").stream())
                .flatMap(SnapshotApi::withItsViews)
                .distinct()
                .toList();
        try {
            Snapshots.take(tag, tables, !request.flag("sf"));
        } catch (FileAlreadyExistsException e) {
            throw new ApiError(500, e.getMessage());
        }
    }

    /** As 6.2 does, which leaves more to clear than was asked for. */
    private static Stream<ColumnFamilyStore> withItsViews(ColumnFamilyStore table) {
        return Stream.concat(Stream.of(table), Streams.stream(table.viewManager.allViewsCfs()));
    }

    /** Whatever is not named matches everything, the tag included. */
    private static void clear(Request request) {
        String tag = request.text("tag");
        List<String> keyspaces = request.list("kn");
        String table = request.text("cf");
        Snapshots.clear(snapshot -> (tag.isEmpty() || tag.equals(snapshot.tag()))
                && (keyspaces.isEmpty() || keyspaces.contains(snapshot.keyspace()))
                && (table.isEmpty() || table.equals(snapshot.table())));
    }

    private static Map<String, Object> details(Snapshot snapshot) {
        return Map.of(
                "ks", snapshot.keyspace(),
                "cf", snapshot.table(),
                "total", snapshot.totalBytes(),
                "live", snapshot.ownBytes());
    }
}
