package messina.standin.cql;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import messina.standin.cdc.LoggedWrite;
import messina.standin.storage.Snapshots;
import org.apache.cassandra.cql3.BatchQueryOptions;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.QueryHandler;
import org.apache.cassandra.cql3.QueryOptions;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.cql3.statements.BatchStatement;
import org.apache.cassandra.cql3.statements.SelectStatement;
import org.apache.cassandra.cql3.statements.TruncateStatement;
import org.apache.cassandra.service.ClientState;
import org.apache.cassandra.service.QueryState;
import org.apache.cassandra.transport.Dispatcher;
import org.apache.cassandra.transport.messages.ResultMessage;
import org.apache.cassandra.utils.MD5Digest;

/** The door for all client CQL. It is built while QueryProcessor loads, so it holds no reference to it. */
public final class ScyllaQueryHandler implements QueryHandler {
    @Override
    public CQLStatement parse(String query, QueryState state, QueryOptions options) {
        ClientState client = state.getClientState().cloneWithKeyspaceIfSet(options.getKeyspace());
        Source source = new Source(query);
        return ownStatement(source, client).orElseGet(() -> cassandraStatement(source, client));
    }

    @Override
    public ResultMessage.Prepared prepare(String query, ClientState client, Map<String, ByteBuffer> payload) {
        Source source = new Source(query);
        Optional<CQLStatement> own = ownStatement(source, client);
        if (own.isPresent()) {
            Prepared prepared = new Prepared(own.get(), query, false, client.getRawKeyspace());
            prepared.pstmntSize = query.length(); // its weight in Cassandra's cache
            return QueryProcessor.storePreparedStatement(query, client.getRawKeyspace(), prepared);
        }
        cassandraStatement(source, client); // for its refusals
        return QueryProcessor.instance.prepare(source.edited(), client, payload);
    }

    private static Optional<CQLStatement> ownStatement(Source source, ClientState client) {
        CassandraOnly.checkGrammar(source);
        Function<String, CQLStatement> cassandra = text -> QueryProcessor.getStatement(text, client);
        if (SystemTableGrant.matches(source)) {
            String grantee = source.at(source.size() - 1).name();
            return Optional.of(new SystemTableGrant(cassandra.apply(source.edited()), grantee));
        }
        if (ListElementUpdate.matches(source)) {
            return Optional.of(ListElementUpdate.parse(source, client));
        }
        return SchemaDialect.parse(source, cassandra).or(() -> DescribeParser.parse(source, client.getRawKeyspace()));
    }

    private static CQLStatement cassandraStatement(Source source, ClientState client) {
        CQLStatement statement = QueryProcessor.getStatement(Dialect.toCassandra(source), client);
        CassandraOnly.checkMeaning(source, statement);
        DescendingBlobs.check(source, statement);
        return statement;
    }

    @Override
    public Prepared getPrepared(MD5Digest id) {
        return QueryProcessor.instance.getPrepared(id);
    }

    @Override
    public ResultMessage process(CQLStatement statement, QueryState state, QueryOptions options,
            Map<String, ByteBuffer> payload, Dispatcher.RequestTime time) {
        if (statement instanceof SelectStatement select) {
            return Reads.execute(select, state, options, time);
        }
        Limits.check(statement, state, BatchQueryOptions.withoutPerStatementVariables(options));
        ResultMessage result = LoggedWrite.run(statement, options.getConsistency(),
                () -> QueryProcessor.instance.process(statement, state, options, time));
        if (statement instanceof TruncateStatement || result instanceof ResultMessage.SchemaChange) {
            Snapshots.renameAutomatic();
        }
        return result;
    }

    @Override
    public ResultMessage processPrepared(CQLStatement statement, QueryState state, QueryOptions options,
            Map<String, ByteBuffer> payload, Dispatcher.RequestTime time) {
        return process(statement, state, options, payload, time);
    }

    @Override
    public ResultMessage processBatch(BatchStatement batch, QueryState state, BatchQueryOptions options,
            Map<String, ByteBuffer> payload, Dispatcher.RequestTime time) {
        Limits.check(batch, state, options);
        return LoggedWrite.run(batch, options.getConsistency(),
                () -> QueryProcessor.instance.processBatch(batch, state, options, time));
    }
}
