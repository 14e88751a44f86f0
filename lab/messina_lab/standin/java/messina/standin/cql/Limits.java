package messina.standin.cql;

import java.time.Duration;
import java.util.List;
import org.apache.cassandra.cql3.BatchQueryOptions;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.QueryOptions;
import org.apache.cassandra.cql3.restrictions.StatementRestrictions;
import org.apache.cassandra.cql3.statements.BatchStatement;
import org.apache.cassandra.cql3.statements.Bound;
import org.apache.cassandra.cql3.statements.ModificationStatement;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.service.QueryState;
import org.apache.cassandra.transport.ServerError;

/** ScyllaDB's default limits on a statement's keys and timestamp. */
final class Limits {
    private static final int MOST_KEYS = 100;
    private static final Duration FURTHEST_AHEAD = Duration.ofDays(3);

    private Limits() {}

    static List<ModificationStatement> writesOf(CQLStatement statement) {
        return statement instanceof BatchStatement batch ? batch.getStatements()
                : statement instanceof ModificationStatement write ? List.of(write) : List.of();
    }

    static void check(CQLStatement statement, QueryState state, BatchQueryOptions options) {
        List<ModificationStatement> writes = writesOf(statement);
        for (int i = 0; i < writes.size(); i++) {
            ModificationStatement write = writes.get(i);
            QueryOptions own = options.forStatement(i);
            if (own.getValues().size() < write.getBindVariables().size()) {
                continue; // Cassandra refuses it
            }
            checkKeys(write.getRestrictions(), state, own);
            if (write.getTimestamp(0, own) / 1000 > System.currentTimeMillis() + FURTHEST_AHEAD.toMillis()) {
                throw new InvalidRequestException("Cannot provide a timestamp more than 3 days into the future");
            }
        }
    }

    static void checkKeys(StatementRestrictions keys, QueryState state, QueryOptions options) {
        if (keys.keyIsInRelation() && keys.getPartitionKeys(options, state.getClientState()).size() > MOST_KEYS
                || keys.clusteringKeyRestrictionsHasIN()
                        && keys.getClusteringColumnsBounds(Bound.START, options).size() > MOST_KEYS) {
            throw new ServerError("size of an IN list or cartesian product is greater than maximum " + MOST_KEYS);
        }
    }
}
