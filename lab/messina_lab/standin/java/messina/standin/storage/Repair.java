package messina.standin.storage;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.cassandra.repair.messages.RepairOption;
import org.apache.cassandra.service.StorageService;
import org.apache.cassandra.utils.progress.ProgressEventType;
import org.apache.cassandra.utils.progress.ProgressListener;

/** A full repair of this node's ranges. Its outcome is an error message, which is empty on success. */
public record Repair(String keyspace, List<String> tables, Instant started, CompletableFuture<String> outcome) {
    /** No tables means all of them. */
    public static Repair start(String keyspace, List<String> tables, boolean primaryRanges) {
        Repair repair = new Repair(keyspace, tables, Instant.now(), new CompletableFuture<>());
        ProgressListener listener = (tag, event) -> {
            if (event.getType() == ProgressEventType.ERROR || event.getType() == ProgressEventType.ABORT) {
                repair.outcome.complete("Repair failed: " + event.getMessage());
            } else if (event.getType() == ProgressEventType.COMPLETE) {
                repair.outcome.complete("");
            }
        };
        Map<String, String> options = Map.of(
                RepairOption.INCREMENTAL_KEY, "false",
                RepairOption.PARALLELISM_KEY, "parallel",
                RepairOption.PRIMARY_RANGE_KEY, Boolean.toString(primaryRanges),
                RepairOption.COLUMNFAMILIES_KEY, String.join(",", tables));
        boolean nothingToCompare = StorageService.instance.repair(keyspace, options, List.of(listener)).left == 0;
        if (nothingToCompare) {
            repair.outcome.complete("");
        }
        return repair;
    }
}
