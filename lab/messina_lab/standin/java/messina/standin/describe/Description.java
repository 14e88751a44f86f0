package messina.standin.describe;

import org.apache.cassandra.cql3.ColumnIdentifier;

/** One row of DESCRIBE. Roles and grants have no keyspace. */
record Description(String keyspace, String type, String name, String statement) {
    static String identifier(String name) {
        return ColumnIdentifier.maybeQuote(name);
    }

    static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
