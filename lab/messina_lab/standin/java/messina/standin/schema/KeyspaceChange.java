package messina.standin.schema;

import java.util.Map;
import java.util.Optional;
import messina.standin.config.ScyllaConfig;
import org.apache.cassandra.cql3.statements.schema.AlterSchemaStatement;
import org.apache.cassandra.cql3.statements.schema.AmendedSchemaStatement;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.locator.NetworkTopologyStrategy;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Keyspaces;

/** CREATE, ALTER or DROP KEYSPACE, with its {@code tablets} option. */
public final class KeyspaceChange extends AmendedSchemaStatement {
    private final Optional<Map<String, String>> tablets;

    public KeyspaceChange(AlterSchemaStatement original, Optional<Map<String, String>> tablets) {
        super(original);
        this.tablets = tablets;
        tablets.ifPresent(options -> options.forEach(KeyspaceChange::checkOption));
    }

    private static void checkOption(String key, String value) {
        String problem = switch (key) {
            case "enabled" -> value.matches("true|false") ? null : "Tablets enabled value must be true or false";
            case "initial" -> value.matches("\\d{1,9}") ? null : "Initial tablets value should be numeric";
            default -> "Unrecognized tablets option " + key;
        };
        if (problem != null) {
            throw new ConfigurationException(problem + "; found: " + value);
        }
    }

    @Override
    protected Keyspaces amend(Keyspaces before, Keyspaces after) {
        KeyspaceMetadata keyspace = after.getNullable(keyspaceName);
        if (keyspace == null) {
            return Tablets.set(after, keyspaceName, Optional.empty());
        }
        boolean capable = keyspace.params.replication.klass == NetworkTopologyStrategy.class;
        boolean existed = before.containsKeyspace(keyspaceName);
        String mode = ScyllaConfig.current().tabletsMode();
        boolean wanted = tablets.map(options -> !"false".equals(options.get("enabled")))
                .orElse(existed ? Tablets.usedBy(keyspaceName) : capable && !mode.equals("disabled"));
        if (wanted && !capable) {
            throw new ConfigurationException("SimpleStrategy doesn't support tablet replication");
        }
        if (existed) {
            if (wanted != Tablets.usedBy(keyspaceName)) {
                throw new InvalidRequestException("Cannot alter replication strategy vnode/tablets flavor");
            }
            return after;
        }
        if (!wanted && tablets.isPresent() && mode.equals("enforced")) {
            throw new ConfigurationException("Cannot disable tablets for keyspace since tablets are enforced");
        }
        if (wanted && ScyllaConfig.current().flag("rf_rack_valid_keyspaces", false)) {
            Tablets.checkRackValid(keyspace, "The option rf_rack_valid_keyspaces needs");
        }
        int initial = Integer.parseInt(tablets.orElse(Map.of()).getOrDefault("initial", "0"));
        return Tablets.set(after, keyspaceName, wanted ? Optional.of(initial) : Optional.empty());
    }
}
