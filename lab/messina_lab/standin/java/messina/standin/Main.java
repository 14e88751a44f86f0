package messina.standin;

import java.io.IOException;
import java.util.List;
import messina.standin.config.CassandraConfigLoader;
import messina.standin.config.Release;
import messina.standin.config.ScyllaConfig;
import messina.standin.cql.ScyllaQueryHandler;

/** The {@code scylla} command. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (List.of(arguments).contains("--version")) {
            System.out.println(Release.VERSION);
            return;
        }
        System.out.println(Release.BANNER);
        try {
            ScyllaConfig.load(List.of(arguments));
        } catch (IllegalArgumentException e) {
            System.err.println("Startup failed: " + e.getMessage());
            System.exit(1);
        }
        FirstStart.prepare(ScyllaConfig.current());
        setCassandraProperties(ScyllaConfig.current());
        new Node().activate();
        if (System.getenv("NOTIFY_SOCKET") != null) {
            new ProcessBuilder("systemd-notify", "--ready", "--status=serving").inheritIO().start().waitFor();
        }
    }

    /** Cassandra reads these as its classes load, so they are set before any is touched. */
    private static void setCassandraProperties(ScyllaConfig config) {
        System.setProperty("cassandra-foreground", "yes");
        System.setProperty("cassandra.config.loader", CassandraConfigLoader.class.getName());
        System.setProperty("cassandra.custom_query_handler_class", ScyllaQueryHandler.class.getName());
        System.setProperty("cassandra-rackdc.properties",
                config.directory().resolve("cassandra-rackdc.properties").toUri().toString());
        // The trigger is on the class path, but Cassandra wants a directory to search as well.
        System.setProperty("cassandra.triggers_dir", config.directory().toString());
        System.setProperty("cassandra.skip_wait_for_gossip_to_settle", "0");
        System.setProperty("cassandra.ring_delay_ms", "3000");
        System.setProperty("cassandra.shutdown_announce_in_ms", "200");
        System.setProperty("cassandra.role_password_update_min_interval_in_ms", "0");
        if (!config.text("replace_node_first_boot", "").isEmpty()) {
            // Cassandra names the dead node by its address, which here must be this node's own.
            System.setProperty("cassandra.replace_address_first_boot", config.text("listen_address", "localhost"));
        }
    }
}
