package messina.standin;

import java.io.IOException;
import java.io.UncheckedIOException;
import messina.standin.auth.CryptRoleManager;
import messina.standin.cdc.Generations;
import messina.standin.cdc.PaxosClock;
import messina.standin.config.ScyllaConfig;
import messina.standin.rest.ApiServer;
import messina.standin.schema.ClusterState;
import messina.standin.storage.BlankSegments;
import messina.standin.storage.TableStores;
import messina.standin.system.ScyllaTables;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.service.CassandraDaemon;

/** Cassandra's daemon, with ScyllaDB's additions in place before the first client connects. */
final class Node extends CassandraDaemon {
    @Override
    protected void setup() {
        BlankSegments.remove();
        super.setup();
        // Cassandra has just prepared its saved statements again, without our dialect.
        QueryProcessor.clearPreparedStatements(false);
        PaxosClock.install();
        TableStores.install();
        ScyllaTables.install();
        ClusterState.install();
        Generations.install();
        Membership.completeJoin();
        CryptRoleManager.createFirstSuperuser(ScyllaConfig.current());
        try {
            ApiServer.start(ScyllaConfig.current());
        } catch (IOException e) {
            throw new UncheckedIOException("Could not start the REST API", e);
        }
    }
}
