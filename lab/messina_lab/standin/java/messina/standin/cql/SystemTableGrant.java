package messina.standin.cql;

import messina.standin.system.ScyllaTables;
import org.apache.cassandra.audit.AuditLogContext;
import org.apache.cassandra.auth.RoleResource;
import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.QueryOptions;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.service.ClientState;
import org.apache.cassandra.service.QueryState;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.transport.messages.ResultMessage;

/** GRANT or REVOKE on one of ScyllaDB's system tables, which Cassandra would say does not exist. */
record SystemTableGrant(CQLStatement grant, String grantee) implements CQLStatement {
    static boolean matches(Source source) {
        if (!source.has(0, "GRANT") && !source.has(0, "REVOKE")) {
            return false;
        }
        int keyspace = source.size() - 5; // keyspace . table TO role
        return source.has(keyspace + 1, ".")
                && ScyllaTables.home(source.at(keyspace).name() + "." + source.at(keyspace + 2).name()).isPresent();
    }

    @Override
    public void authorize(ClientState state) {
        grant.authorize(state);
    }

    @Override
    public void validate(ClientState state) {
        state.ensureNotAnonymous();
        if (!DatabaseDescriptor.getRoleManager().isExistingRole(RoleResource.role(grantee))) {
            throw new InvalidRequestException("Role " + grantee + " doesn't exist.");
        }
    }

    @Override
    public ResultMessage execute(QueryState state, QueryOptions options, Dispatcher.RequestTime time) {
        return grant.execute(state, options, time);
    }

    @Override
    public ResultMessage executeLocally(QueryState state, QueryOptions options) {
        return grant.executeLocally(state, options);
    }

    @Override
    public AuditLogContext getAuditLogContext() {
        return grant.getAuditLogContext();
    }
}
