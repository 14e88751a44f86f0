package messina.standin.rest;

import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import messina.standin.schema.Tablets;
import messina.standin.storage.Repair;
import org.apache.cassandra.db.Keyspace;
import org.apache.cassandra.service.StorageService;

/** ScyllaDB's two ways to repair: by a number for vnodes, and by a task for tablets. */
final class RepairApi {
    private static final Set<String> IMITATED_OPTIONS = Set.of("keyspace", "primaryRange", "columnFamilies");

    private final AtomicInteger lastNumber = new AtomicInteger();
    private final Map<Integer, Repair> byNumber = new ConcurrentHashMap<>();
    private final Map<String, Repair> byTask = new ConcurrentHashMap<>();

    void addTo(Routes routes) {
        routes.query("POST", "/storage_service/repair_async/{keyspace}", this::repairVnodes);
        routes.get("/storage_service/repair_async/{keyspace}", this::status);
        routes.query("POST", "/storage_service/tablets/repair", this::repairTablets);
        routes.get("/task_manager/wait_task/{task_id}", this::awaitTask);
    }

    private int repairVnodes(Request request) {
        for (String option : request.parameters().keySet()) {
            if (!IMITATED_OPTIONS.contains(option)) {
                throw ApiError.badRequest("option " + option + " is not supported by the stand-in");
            }
        }
        Keyspace keyspace = request.keyspace();
        if (Tablets.usedBy(keyspace.getName())) {
            throw new ApiError(403,
                    "Cannot repair tablet keyspace. Use /storage_service/tablets/repair to repair tablet keyspaces.");
        }
        List<String> tables = request.tables(keyspace, "columnFamilies").stream().map(table -> table.name).toList();
        int number = lastNumber.incrementAndGet();
        byNumber.put(number, Repair.start(keyspace.getName(), tables, request.flag("primaryRange")));
        return number;
    }

    private String status(Request request) {
        Repair repair = byNumber.get(request.number("id", 0));
        if (repair == null) {
            throw ApiError.badRequest("unknown repair id " + request.text("id"));
        }
        if (!repair.outcome().isDone()) {
            return "RUNNING";
        }
        return repair.outcome().join().isEmpty() ? "SUCCESSFUL" : "FAILED";
    }

    private Object repairTablets(Request request) {
        Keyspace keyspace = Request.findKeyspace(request.text("ks"));
        String table = request.table(keyspace, "table").name;
        if (!Tablets.usedBy(keyspace.getName())) {
            throw ApiError.badRequest("Table " + table + " does not use tablets");
        }
        if (!Set.of("", "disabled", "incremental", "full").contains(request.text("incremental_mode"))) {
            throw new ApiError(500, "Unknown incremental_mode " + request.text("incremental_mode"));
        }
        // Cassandra repairs only ranges that this node holds. Half a repair must not pass for a whole one.
        int copies = keyspace.getReplicationStrategy().getReplicationFactor().allReplicas;
        int nodes = StorageService.instance.getTokenMetadata().getSizeOfAllEndpoints();
        if (!request.text("tokens").equals("all") || copies > 1 && copies < nodes) {
            throw ApiError.badRequest(
                    "The stand-in repairs only tokens=all, of a table with one replica or one on every node");
        }
        String task = UUID.randomUUID().toString();
        Repair repair = Repair.start(keyspace.getName(), List.of(table), false);
        byTask.put(task, repair);
        if (request.flag("await_completion") && !repair.outcome().join().isEmpty()) {
            throw new ApiError(500, repair.outcome().join());
        }
        return Map.of("tablet_task_id", task);
    }

    private Object awaitTask(Request request) throws ExecutionException, InterruptedException {
        String task = request.text("task_id");
        Repair repair = byTask.get(task);
        if (repair == null) {
            throw ApiError.badRequest("task with id " + task + " not found");
        }
        String error;
        try {
            error = repair.outcome().get(request.number("timeout", Integer.MAX_VALUE), TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new ApiError(408, "Operation timed out");
        }
        return Map.of(
                "id", task,
                "type", "user_repair",
                "kind", "cluster",
                "scope", "table",
                "state", error.isEmpty() ? "done" : "failed",
                "error", error,
                "start_time", repair.started().truncatedTo(ChronoUnit.SECONDS).toString(),
                "keyspace", repair.keyspace(),
                "table", repair.tables().get(0));
    }
}
