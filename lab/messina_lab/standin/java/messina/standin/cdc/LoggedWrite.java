package messina.standin.cdc;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import messina.standin.schema.CdcOptions;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.marshal.BooleanType;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.exceptions.WriteTimeoutException;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.service.StorageProxy;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.transport.messages.ResultMessage;

/**
 * One client request and the log rows that it causes. They are written after the base rows and before
 * the reply: handing them back from the trigger would cost a batch log, and Paxos would refuse them.
 */
public final class LoggedWrite {
    private static final ThreadLocal<LoggedWrite> CURRENT = new ThreadLocal<>();

    private final boolean conditional;
    private final ConsistencyLevel consistency;
    private final List<Mutation> pending = new ArrayList<>();

    private LoggedWrite(boolean conditional, ConsistencyLevel consistency) {
        this.conditional = conditional;
        this.consistency = consistency;
    }

    public static ResultMessage run(
            CQLStatement statement, ConsistencyLevel consistency, Supplier<ResultMessage> execution) {
        LoggedWrite write = new LoggedWrite(statement.hasConditions(), consistency);
        ResultMessage result;
        CURRENT.set(write);
        try {
            result = execution.get();
        } catch (WriteTimeoutException e) {
            if (!write.conditional) {
                write.flush(); // the base rows were sent, and ScyllaDB sends both together
            }
            throw e;
        } finally {
            CURRENT.remove();
        }
        if (!write.conditional || wasApplied(result)) {
            write.flush();
        }
        return result;
    }

    /** Throws if the log cannot take the update, which stops the whole request. */
    static void observe(PartitionUpdate update) {
        TableMetadata base = Schema.instance.getTableMetadata(update.metadata().id);
        if (base != null && base.params.extensions.containsKey(CdcOptions.NAME)) {
            CdcOptions options = CdcOptions.of(base);
            if (options.enabled()) {
                CURRENT.get().add(base, options, update);
            }
        }
    }

    private void add(TableMetadata base, CdcOptions options, PartitionUpdate proposed) {
        if (conditional) {
            pending.clear(); // Paxos proposes again after losing a round
        }
        PartitionUpdate update = conditional ? PaxosClock.stamp(proposed) : proposed;
        TableMetadata log = Schema.instance.getTableMetadata(base.keyspace, LogSchema.logName(base.name));
        Images images =
                options.preimage() || options.postimage() ? new Images(base, options, update, consistency) : null;
        Deltas.of(update).forEach((timestamp, deltas) -> pending.add(
                new LogBatch(base, log, options, update.partitionKey(), timestamp)
                        .toMutation(images == null ? deltas : images.around(deltas))));
    }

    private void flush() {
        if (!pending.isEmpty()) {
            StorageProxy.mutate(pending, consistency, Dispatcher.RequestTime.forImmediateExecution());
        }
    }

    private static boolean wasApplied(ResultMessage result) {
        return BooleanType.instance.compose(((ResultMessage.Rows) result).result.rows.get(0).get(0));
    }
}
