package messina.standin.cql;

import java.util.Optional;
import messina.standin.describe.Describe;
import messina.standin.describe.Describe.Subject;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.exceptions.SyntaxException;

/** Reads the forms of DESCRIBE that show options. Cassandra answers the others. */
final class DescribeParser {
    private final Source source;
    private int next;
    private String keyspace;
    private String name;

    private DescribeParser(Source source, String currentKeyspace) {
        this.source = source;
        keyspace = currentKeyspace;
    }

    static Optional<CQLStatement> parse(Source source, String currentKeyspace) {
        DescribeParser parser = new DescribeParser(source, currentKeyspace);
        return parser.accept("DESCRIBE") || parser.accept("DESC")
                ? parser.subject().map(parser::finish)
                : Optional.empty();
    }

    private Optional<Subject> subject() {
        if (accept("SCHEMA")) {
            return Optional.of(Subject.SCHEMA);
        } else if (accept("FULL", "SCHEMA")) {
            return Optional.of(Subject.FULL_SCHEMA);
        } else if (accept("KEYSPACE")) {
            return keyspaceName(Subject.KEYSPACE);
        } else if (accept("ONLY", "KEYSPACE")) {
            return keyspaceName(Subject.ONLY_KEYSPACE);
        } else if (accept("TABLE") || accept("COLUMNFAMILY")) {
            return tableName(Subject.TABLE);
        } else if (accept("MATERIALIZED", "VIEW")) {
            return tableName(Subject.VIEW);
        }
        return Optional.empty();
    }

    private Optional<Subject> keyspaceName(Subject subject) {
        if (next < source.size() && !source.has(next, "WITH")) {
            keyspace = identifier();
        }
        return Optional.of(subject);
    }

    private Optional<Subject> tableName(Subject subject) {
        name = identifier();
        if (accept(".")) {
            keyspace = name;
            name = identifier();
        }
        return Optional.of(subject);
    }

    private CQLStatement finish(Subject subject) {
        boolean internals = accept("WITH", "INTERNALS");
        boolean passwords = internals && accept("AND", "PASSWORDS");
        if (next < source.size()) {
            throw unexpected();
        }
        return new Describe(subject, keyspace, name, internals, passwords);
    }

    private String identifier() {
        if (!source.at(next).isName()) {
            throw unexpected();
        }
        return source.at(next++).name();
    }

    private boolean accept(String... keywords) {
        boolean found = source.has(next, keywords);
        next += found ? keywords.length : 0;
        return found;
    }

    private SyntaxException unexpected() {
        return new SyntaxException("no viable alternative at input '" + source.at(next).value() + "'");
    }
}
