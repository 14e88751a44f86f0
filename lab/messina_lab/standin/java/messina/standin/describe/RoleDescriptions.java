package messina.standin.describe;

import static java.util.Comparator.comparing;
import static messina.standin.describe.Description.identifier;
import static messina.standin.describe.Description.literal;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.cql3.UntypedResultSet.Row;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.db.marshal.UTF8Type;

/** The rows that describe roles, their memberships and their permissions. */
final class RoleDescriptions {
    private static final Set<String> CASSANDRA_ONLY = Set.of("UNMASK", "SELECT_MASKED");

    private RoleDescriptions() {}

    static List<Description> all(boolean passwords) {
        List<Description> rows = new ArrayList<>();
        for (Row role : read("roles")) {
            rows.add(role(role, passwords));
        }
        for (Row row : read("role_members")) {
            rows.add(new Description(null, "grant_role", row.getString("role"), String.format(
                    "GRANT %s TO %s;", identifier(row.getString("role")), identifier(row.getString("member")))));
        }
        for (Row row : read("role_permissions")) {
            Set<String> granted = row.has("permissions") ? row.getSet("permissions", UTF8Type.instance) : Set.of();
            granted.stream().filter(permission -> !CASSANDRA_ONLY.contains(permission)).forEach(permission ->
                    rows.add(new Description(null, "grant_permission", row.getString("role"), String.format(
                            "GRANT %s ON %s TO %s;",
                            permission, resource(row.getString("resource")), identifier(row.getString("role"))))));
        }
        return rows;
    }

    private static Description role(Row role, boolean passwords) {
        String name = role.getString("role");
        String password = passwords && role.has("salted_hash")
                ? "HASHED PASSWORD = " + literal(role.getString("salted_hash")) + " AND "
                : "";
        return new Description(null, "role", name, String.format(
                "CREATE ROLE %s%s WITH %sLOGIN = %s AND SUPERUSER = %s;",
                name.equals("cassandra") ? "IF NOT EXISTS " : "", identifier(name), password,
                role.getBoolean("can_login"), role.getBoolean("is_superuser")));
    }

    /** Turns a stored path, such as data/ks/t, into CQL. */
    private static String resource(String stored) {
        String[] path = stored.split("/", 2);
        if (path.length == 1) {
            return "ALL " + (stored.equals("data") ? "KEYSPACES" : stored.toUpperCase(Locale.ROOT));
        }
        String[] names = path[1].split("/");
        return switch (path[0]) {
            case "roles" -> "ROLE " + identifier(path[1]);
            case "functions" -> "ALL FUNCTIONS IN KEYSPACE " + identifier(names[0]);
            default -> names.length == 1
                    ? "KEYSPACE " + identifier(names[0])
                    : identifier(names[0]) + "." + identifier(names[1]);
        };
    }

    private static List<Row> read(String table) {
        List<Row> rows = new ArrayList<>();
        QueryProcessor.execute("SELECT * FROM system_auth." + table, ConsistencyLevel.ONE).forEach(rows::add);
        rows.sort(comparing(row -> row.getString("role")));
        return rows;
    }
}
