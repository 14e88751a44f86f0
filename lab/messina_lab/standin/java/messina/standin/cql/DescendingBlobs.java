package messina.standin.cql;

import java.util.List;
import java.util.stream.Stream;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.statements.ModificationStatement;
import org.apache.cassandra.cql3.statements.SelectStatement;
import org.apache.cassandra.db.marshal.BytesType;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.transport.ServerError;

/** ScyllaDB fails on a hex literal for a blob in descending order, unless it is cast. */
final class DescendingBlobs {
    private DescendingBlobs() {}

    static void check(Source source, CQLStatement statement) {
        List<String> columns = tables(statement)
                .flatMap(table -> table.clusteringColumns().stream())
                .filter(column -> column.type.isReversed() && column.type.unwrap() instanceof BytesType)
                .map(column -> column.name.toString())
                .toList();
        for (int i = 0; i < source.size() && !columns.isEmpty(); i++) {
            Token token = source.at(i);
            boolean isHex = token.kind() == Token.Kind.WORD && token.name().startsWith("0x");
            if (isHex && columns.contains(receiver(source, i))) {
                throw new ServerError("Non-hex characters in " + token.value());
            }
        }
    }

    private static Stream<TableMetadata> tables(CQLStatement statement) {
        return statement instanceof SelectStatement select
                ? Stream.of(select.table)
                : Limits.writesOf(statement).stream().map(ModificationStatement::metadata);
    }

    /** The column that a value is compared with or inserted into, if it stands alone. */
    private static String receiver(Source source, int value) {
        int before = value - 1;
        if (source.has(before, ",") || source.has(before, "(")) {
            return insertedColumn(source, value);
        }
        while (source.has(before, "=") || source.has(before, "<") || source.has(before, ">")) {
            before--;
        }
        return source.at(before).name();
    }

    private static String insertedColumn(Source source, int value) {
        int opening = value - 1;
        int place = 0;
        for (int depth = 0; opening > 0; opening--) {
            Token token = source.at(opening);
            if (token.is(")") || token.is("]") || token.is("}")) {
                depth++;
            } else if ((token.is("(") || token.is("[") || token.is("{")) && --depth < 0) {
                break;
            } else if (token.is(",") && depth == 0) {
                place++;
            }
        }
        if (!source.has(opening - 1, "VALUES", "(")) {
            return "";
        }
        int names = opening - 1;
        while (!source.has(names, "(")) {
            names--;
        }
        return source.at(names + 1 + 2 * place).name();
    }
}
