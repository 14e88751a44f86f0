package messina.standin.auth;

import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.Callable;
import messina.standin.config.ScyllaConfig;
import org.apache.cassandra.auth.AuthenticatedUser;
import org.apache.cassandra.auth.CassandraRoleManager;
import org.apache.cassandra.auth.RoleOptions;
import org.apache.cassandra.auth.RoleResource;
import org.apache.cassandra.cql3.QueryProcessor;
import org.apache.cassandra.db.ConsistencyLevel;
import org.apache.cassandra.exceptions.RequestExecutionException;
import org.slf4j.LoggerFactory;

/** Cassandra's roles, with crypt hashes and the first superuser that scylla.yaml names. */
public final class CryptRoleManager extends CassandraRoleManager {
    public static void createFirstSuperuser(ScyllaConfig config) {
        try {
            for (var role : QueryProcessor.execute("SELECT * FROM system_auth.roles", ConsistencyLevel.ONE)) {
                if (role.has("is_superuser") && role.getBoolean("is_superuser")) {
                    return;
                }
            }
            QueryProcessor.execute(
                    "INSERT INTO system_auth.roles (role, is_superuser, can_login, salted_hash)"
                            + " VALUES (?, true, true, ?) USING TIMESTAMP 0",
                    ConsistencyLevel.ONE,
                    config.text("auth_superuser_name", "cassandra"),
                    config.text("auth_superuser_salted_password", Passwords.hash("cassandra")));
        } catch (RequestExecutionException e) {
            // Only a cluster that already has other nodes, and so a superuser, can be unavailable.
            LoggerFactory.getLogger(CryptRoleManager.class).info("Superuser check skipped: {}", e.getMessage());
        }
    }

    /** Cassandra's only set-up task would create a superuser of its own. */
    @Override
    protected void scheduleSetupTask(Callable<Void> task) {}

    @Override
    public Set<Option> supportedOptions() {
        return EnumSet.of(Option.LOGIN, Option.SUPERUSER, Option.PASSWORD);
    }

    @Override
    public void createRole(AuthenticatedUser performer, RoleResource role, RoleOptions options) {
        super.createRole(performer, role, hashed(options));
    }

    @Override
    public void alterRole(AuthenticatedUser performer, RoleResource role, RoleOptions options) {
        super.alterRole(performer, role, hashed(options));
    }

    private static RoleOptions hashed(RoleOptions options) {
        RoleOptions result = new RoleOptions();
        options.getOptions().forEach((option, value) -> {
            if (option == Option.PASSWORD) {
                // Cassandra pastes this value into CQL as it is.
                result.setOption(Option.HASHED_PASSWORD, Passwords.hash((String) value).replace("'", "''"));
            } else {
                result.setOption(option, value);
            }
        });
        return result;
    }
}
