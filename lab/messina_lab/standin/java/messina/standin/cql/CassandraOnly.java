package messina.standin.cql;

import java.util.List;
import java.util.regex.Pattern;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.functions.Function;
import org.apache.cassandra.cql3.statements.SelectStatement;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.exceptions.SyntaxException;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.SchemaConstants;
import org.apache.cassandra.transport.ServerError;
import org.apache.cassandra.utils.ByteBufferUtil;

/** Refuses the grammar, functions and keyspaces that Cassandra has and ScyllaDB lacks. */
final class CassandraOnly {
    private static final List<List<String>> ANYWHERE = List.of(
            List.of(".", "."), List.of("+", "="), List.of("-", "="), List.of("MASKED", "WITH"), List.of("ACCESS", "TO"));
    private static final List<List<String>> IN_ALTER = List.of(List.of("IF", "EXISTS"), List.of("IF", "NOT", "EXISTS"));
    /** ScyllaDB knows only the older names, which have no underscore. These others it has in some form. */
    private static final Pattern SHARED_FUNCTION =
            Pattern.compile("(?!abs$|exp$|log(10)?$|round$)[a-zA-Z0-9]+|count_rows|cast_as_\\w+|similarity_\\w+");

    private CassandraOnly() {}

    static void checkGrammar(Source source) {
        for (int i = 0; i < source.size(); i++) {
            refuseAny(source, i, ANYWHERE);
            refuseAny(source, i, source.has(0, "ALTER") ? IN_ALTER : List.of());
        }
        if (source.has(0, "CREATE", "INDEX") && source.find("USING", 0) < source.size()) {
            throw new InvalidRequestException("Cannot specify index class for a non-CUSTOM index");
        }
    }

    static void checkMeaning(Source source, CQLStatement statement) {
        for (Function function : statement.getFunctions()) {
            String name = function.name().name;
            if (name.startsWith("_")) {
                throw new SyntaxException("no viable alternative at an arithmetic operator");
            }
            if (function.isNative() && !SHARED_FUNCTION.matcher(name).matches()) {
                throw new InvalidRequestException("Unknown function " + name + " called");
            }
        }
        if (statement instanceof SelectStatement select) {
            if (SchemaConstants.isVirtualSystemKeyspace(select.keyspace())) {
                throw new InvalidRequestException("Keyspace " + select.keyspace() + " does not exist");
            }
            checkSelectors(source, select);
        }
    }

    private static void refuseAny(Source source, int index, List<List<String>> phrases) {
        for (List<String> phrase : phrases) {
            if (source.has(index, phrase.toArray(String[]::new))) {
                throw new SyntaxException("no viable alternative at input '" + phrase.get(0) + "'");
            }
        }
    }

    private static void checkSelectors(Source source, SelectStatement select) {
        for (int i = source.find("FROM", 0) - 1; i > 0; i--) {
            if (source.has(i, "MAXWRITETIME", "(")) {
                throw new InvalidRequestException("Unknown function maxwritetime called");
            }
            if (source.has(i, "TOUNIXTIMESTAMP", "(", "DROPPED_TIME")) { // ScyllaDB keeps microseconds there
                throw new ServerError("timestamp is out of range. Must be in milliseconds since epoch");
            }
            if (source.has(i, "WRITETIME", "(") || source.has(i, "TTL", "(")) {
                ColumnMetadata column = select.table.getColumn(ByteBufferUtil.bytes(source.at(i + 2).name()));
                if (column != null && column.isComplex()) {
                    throw new InvalidRequestException(String.format(
                            "%s expects an atomic column, but %s is a non-frozen collection",
                            source.has(i, "TTL") ? "TTL" : "WRITETIME", column.name));
                }
            }
        }
    }
}
