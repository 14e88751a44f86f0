package messina.standin.describe;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.cassandra.audit.AuditLogContext;
import org.apache.cassandra.audit.AuditLogEntryType;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.ColumnIdentifier;
import org.apache.cassandra.cql3.ColumnSpecification;
import org.apache.cassandra.cql3.QueryOptions;
import org.apache.cassandra.cql3.ResultSet;
import org.apache.cassandra.db.marshal.UTF8Type;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.exceptions.UnauthorizedException;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.service.ClientState;
import org.apache.cassandra.service.QueryState;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.transport.messages.ResultMessage;

/** A DESCRIBE statement whose answer differs from Cassandra's. The names are null where they do not apply. */
public record Describe(Subject subject, String keyspace, String name, boolean internals, boolean passwords)
        implements CQLStatement {
    public enum Subject { SCHEMA, FULL_SCHEMA, KEYSPACE, ONLY_KEYSPACE, TABLE, VIEW }

    private static final List<ColumnSpecification> COLUMNS =
            Stream.of("keyspace_name", "type", "name", "create_statement")
                    .map(column -> new ColumnSpecification(
                            "system", "describe", new ColumnIdentifier(column, true), UTF8Type.instance))
                    .toList();

    @Override
    public void authorize(ClientState state) {
        state.validateLogin();
        if (passwords && !state.getUser().isSuper()) {
            throw new UnauthorizedException(
                    "DESCRIBE SCHEMA WITH INTERNALS AND PASSWORDS can only be issued by a superuser");
        }
    }

    @Override
    public void validate(ClientState state) {
        if (passwords && subject != Subject.SCHEMA && subject != Subject.FULL_SCHEMA) {
            throw new InvalidRequestException("Option WITH PASSWORDS is only allowed with DESC SCHEMA");
        }
    }

    @Override
    public ResultMessage execute(QueryState state, QueryOptions options, Dispatcher.RequestTime time) {
        return executeLocally(state, options);
    }

    @Override
    public ResultMessage executeLocally(QueryState state, QueryOptions options) {
        ResultSet result = new ResultSet(new ResultSet.ResultMetadata(new ArrayList<>(COLUMNS)));
        for (Description row : rows(new SchemaDescriptions(internals))) {
            result.addRow(Stream.of(row.keyspace(), row.type(), row.name(), row.statement())
                    .map(value -> value == null ? null : UTF8Type.instance.decompose(value))
                    .toList());
        }
        return new ResultMessage.Rows(result);
    }

    @Override
    public AuditLogContext getAuditLogContext() {
        return new AuditLogContext(AuditLogEntryType.DESCRIBE);
    }

    private List<Description> rows(SchemaDescriptions describe) {
        return switch (subject) {
            case SCHEMA -> schema(describe, Schema.instance.getUserKeyspaces().stream());
            case FULL_SCHEMA -> schema(describe, Schema.instance.getKeyspaces().stream());
            case KEYSPACE -> describe.keyspace(findKeyspace(keyspace));
            case ONLY_KEYSPACE -> List.of(describe.keyspaceAlone(findKeyspace(keyspace)));
            case TABLE -> describe.table(findKeyspace(keyspace), findTable(false));
            case VIEW -> List.of(describe.view(findTable(true)));
        };
    }

    private List<Description> schema(SchemaDescriptions describe, Stream<String> keyspaces) {
        List<Description> rows = new ArrayList<>();
        keyspaces.sorted().forEach(each -> rows.addAll(describe.keyspace(findKeyspace(each))));
        if (internals) {
            rows.addAll(RoleDescriptions.all(passwords));
        }
        return rows;
    }

    private static KeyspaceMetadata findKeyspace(String keyspace) {
        KeyspaceMetadata found = keyspace == null ? null : Schema.instance.getKeyspaceMetadata(keyspace);
        if (found == null) {
            throw new InvalidRequestException(keyspace == null
                    ? "No keyspace specified and no current keyspace"
                    : "'" + keyspace + "' not found in keyspaces");
        }
        return found;
    }

    private TableMetadata findTable(boolean view) {
        TableMetadata found = findKeyspace(keyspace).getTableOrViewNullable(name);
        if (found == null || found.isView() != view) {
            throw new InvalidRequestException(String.format(
                    "%s '%s' not found in keyspace '%s'", view ? "Materialized view" : "Table", name, keyspace));
        }
        return found;
    }
}
