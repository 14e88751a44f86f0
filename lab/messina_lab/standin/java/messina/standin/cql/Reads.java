package messina.standin.cql;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import messina.standin.cdc.LogSchema;
import messina.standin.config.Release;
import messina.standin.system.ScyllaTables;
import org.apache.cassandra.auth.DataResource;
import org.apache.cassandra.auth.Permission;
import org.apache.cassandra.cql3.ColumnSpecification;
import org.apache.cassandra.cql3.QueryOptions;
import org.apache.cassandra.cql3.ResultSet;
import org.apache.cassandra.cql3.statements.SelectStatement;
import org.apache.cassandra.db.marshal.UTF8Type;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.schema.SchemaConstants;
import org.apache.cassandra.service.ClientState;
import org.apache.cassandra.service.QueryState;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.transport.messages.ResultMessage;
import org.apache.cassandra.utils.ByteBufferUtil;

/** Runs a SELECT under ScyllaDB's rules of access. */
final class Reads {
    private Reads() {}

    static ResultMessage execute(
            SelectStatement select, QueryState state, QueryOptions options, Dispatcher.RequestTime time) {
        options.prepare(select.getBindVariables());
        if (select.getBindVariables().size() != options.getValues().size()) {
            throw new InvalidRequestException("Invalid amount of bind variables");
        }
        authorize(select, state.getClientState());
        Limits.checkKeys(select.getRestrictions(), state, options);
        ResultMessage.Rows rows = select.execute(state, options, time);
        if (select.keyspace().equals(SchemaConstants.SYSTEM_KEYSPACE_NAME)) {
            // Drivers choose their schema queries by this column of system.local and system.peers.
            rewrite(rows.result, "release_version", version -> Release.CASSANDRA_COMPATIBILITY);
        } else if (select.keyspace().equals(SchemaConstants.SCHEMA_KEYSPACE_NAME)) {
            rewrite(rows.result, "clustering_order", order -> order.toUpperCase(Locale.ROOT));
        }
        return rows;
    }

    private static void authorize(SelectStatement select, ClientState client) {
        client.validateLogin();
        // Cassandra leaves the system keyspaces out of a grant ON ALL KEYSPACES. ScyllaDB does not.
        if (client.getUser().getPermissions(DataResource.root()).contains(Permission.SELECT)) {
            return;
        }
        Optional<String> vendorName = ScyllaTables.vendorName(select.table.toString());
        if (vendorName.isPresent()) {
            String[] name = vendorName.get().split("\\.");
            if (!name[0].equals(SchemaConstants.SCHEMA_KEYSPACE_NAME)) {
                client.ensureTablePermission(name[0], name[1], Permission.SELECT);
            }
        } else if (LogSchema.isLog(select.table)) {
            client.ensureTablePermission(select.keyspace(), LogSchema.baseName(select.table), Permission.SELECT);
        } else {
            select.authorize(client);
        }
    }

    private static void rewrite(ResultSet result, String column, UnaryOperator<String> change) {
        List<ColumnSpecification> columns = result.metadata.requestNames();
        for (int i = 0; i < columns.size(); i++) {
            if (columns.get(i).name.toString().equals(column)) {
                for (List<ByteBuffer> row : result.rows) {
                    row.set(i, ByteBufferUtil.bytes(change.apply(UTF8Type.instance.compose(row.get(i)))));
                }
            }
        }
    }
}
