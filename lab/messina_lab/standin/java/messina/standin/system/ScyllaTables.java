package messina.standin.system;

import com.google.common.collect.ImmutableBiMap;
import java.nio.ByteBuffer;
import java.util.Date;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import messina.standin.cdc.LogSchema;
import messina.standin.cdc.StreamHistory;
import messina.standin.config.Release;
import messina.standin.config.ScyllaConfig;
import messina.standin.schema.Tablets;
import org.apache.cassandra.cql3.statements.schema.CreateTableStatement;
import org.apache.cassandra.db.Keyspace;
import org.apache.cassandra.db.SystemKeyspace;
import org.apache.cassandra.db.virtual.AbstractVirtualTable;
import org.apache.cassandra.db.virtual.SimpleDataSet;
import org.apache.cassandra.db.virtual.VirtualKeyspace;
import org.apache.cassandra.db.virtual.VirtualKeyspaceRegistry;
import org.apache.cassandra.db.virtual.VirtualTable;
import org.apache.cassandra.dht.Murmur3Partitioner;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.service.StorageService;

/** ScyllaDB's own system tables. Cassandra's system keyspaces are closed, so they live elsewhere. */
public final class ScyllaTables {
    private static final String KEYSPACE = "system_standin";
    private static final ImmutableBiMap<String, String> HOMES = ImmutableBiMap.<String, String>builder()
            .put("system.versions", KEYSPACE + ".versions")
            .put("system.cdc_timestamps", KEYSPACE + ".cdc_timestamps")
            .put("system.config", KEYSPACE + ".config")
            .put("system.truncated", KEYSPACE + ".truncated")
            .put("system.tablets", KEYSPACE + ".tablets")
            .put("system.topology", KEYSPACE + ".topology")
            .put("system.cdc_streams", KEYSPACE + ".cdc_streams")
            .put("system_schema.scylla_keyspaces", KEYSPACE + ".scylla_keyspaces")
            .put("system_schema.triggers", KEYSPACE + ".triggers")
            .put("system.roles", "system_auth.roles")
            .put("system.role_members", "system_auth.role_members")
            .put("system.role_permissions", "system_auth.role_permissions")
            .put("system.view_build_status_v2", "system_distributed.view_build_status")
            .build();

    /** A new node of ScyllaDB has dropped a table of its own already, and dates that in the year 9999. */
    private static final long DROPPED_AT = 253_402_214_400_000L;

    private static final byte CURRENT = 0;
    private static final byte CLOSED = 1;
    private static final byte OPENED = 2;

    private ScyllaTables() {}

    /** Where the table with this ScyllaDB name really is. */
    public static Optional<String> home(String vendorName) {
        return Optional.ofNullable(HOMES.get(vendorName));
    }

    public static Optional<String> vendorName(String home) {
        return Optional.ofNullable(HOMES.inverse().get(home));
    }

    public static void install() {
        VirtualKeyspaceRegistry.instance.register(new VirtualKeyspace(KEYSPACE, List.of(
                table("versions (key text PRIMARY KEY, build_id text, build_mode text, version text)",
                        rows -> rows.row("local").column("build_mode", "standin").column("version", Release.VERSION)),
                // Only the setting that Messina reads. A value is JSON.
                table("config (name text PRIMARY KEY, source text, type text, value text)",
                        rows -> rows.row("commitlog_sync")
                                .column("value", '"' + ScyllaConfig.current().text("commitlog_sync", "periodic") + '"')),
                table("scylla_keyspaces (keyspace_name text PRIMARY KEY, initial_tablets int,"
                                + " storage_options frozen<map<text, text>>, storage_type text)",
                        ScyllaTables::keyspaces),
                table("cdc_timestamps (keyspace_name text, table_name text, timestamp timestamp,"
                                + " PRIMARY KEY ((keyspace_name, table_name), timestamp))"
                                + " WITH CLUSTERING ORDER BY (timestamp DESC)",
                        rows -> forEachLog(log -> timestamps(log, rows))),
                table("cdc_streams (keyspace_name text, table_name text, timestamp timestamp, stream_state tinyint,"
                                + " stream_id blob,"
                                + " PRIMARY KEY ((keyspace_name, table_name), timestamp, stream_state, stream_id))",
                        rows -> forEachLog(log -> streams(log, rows))),
                table("truncated (table_uuid uuid, shard int, truncated_at timestamp, PRIMARY KEY (table_uuid, shard))",
                        ScyllaTables::truncations),
                // Of these two, only the columns that Messina reads.
                table("topology (key text PRIMARY KEY, tablet_balancing_enabled boolean)",
                        rows -> rows.row("topology").column("tablet_balancing_enabled", Tablets.balancing)),
                table("tablets (table_id uuid, last_token bigint, replicas frozen<list<frozen<tuple<uuid, int>>>>,"
                                + " new_replicas frozen<list<frozen<tuple<uuid, int>>>>,"
                                + " PRIMARY KEY (table_id, last_token))",
                        ScyllaTables::tablets),
                // Empty, as in ScyllaDB: it hides the trigger that writes the CDC log.
                table("triggers (keyspace_name text, table_name text, trigger_name text,"
                                + " options frozen<map<text, text>>,"
                                + " PRIMARY KEY (keyspace_name, table_name, trigger_name))",
                        rows -> {}))));
    }

    private static void keyspaces(SimpleDataSet rows) {
        for (String keyspace : Schema.instance.getUserKeyspaces()) {
            Tablets.initial(keyspace).ifPresent(initial -> rows.row(keyspace).column("initial_tablets", initial));
        }
    }

    /** Equal ranges, each with the replicas that the vnodes give its last token. */
    private static void tablets(SimpleDataSet rows) {
        for (String name : Schema.instance.getUserKeyspaces()) {
            int count = Tablets.count(name).orElse(0);
            for (int i = 1; i <= count; i++) {
                long last = Long.MIN_VALUE + i * (Long.divideUnsigned(-1L, count) + 1) - 1;
                Keyspace keyspace = Keyspace.open(name);
                List<ByteBuffer> replicas = keyspace.getReplicationStrategy()
                        .getNaturalReplicasForToken(new Murmur3Partitioner.LongToken(last))
                        .endpointList().stream()
                        .map(StorageService.instance::getHostIdForEndpoint)
                        .map(ScyllaTables::onFirstShard)
                        .toList();
                keyspace.getMetadata().tables.forEach(
                        table -> rows.row(table.id.asUUID(), last).column("replicas", replicas));
            }
        }
    }

    /** A tuple's bytes: each field after its length. */
    private static ByteBuffer onFirstShard(UUID host) {
        return ByteBuffer.allocate(28)
                .putInt(16).putLong(host.getMostSignificantBits()).putLong(host.getLeastSignificantBits())
                .putInt(4).putInt(0)
                .flip();
    }

    private static void truncations(SimpleDataSet rows) {
        Schema.instance.distributedKeyspaces().forEach(keyspace -> keyspace.tables.forEach(table -> {
            long at = SystemKeyspace.getTruncatedAt(table.id);
            if (at > 0) {
                rows.row(table.id.asUUID(), 0).column("truncated_at", new Date(at));
            }
        }));
        rows.row(new UUID(0, 0), 0).column("truncated_at", new Date(DROPPED_AT));
    }

    private static void timestamps(TableMetadata log, SimpleDataSet rows) {
        for (long start : StreamHistory.of(log).keySet()) {
            rows.row(log.keyspace, LogSchema.baseName(log), new Date(start));
        }
    }

    private static void streams(TableMetadata log, SimpleDataSet rows) {
        List<ByteBuffer> previous = List.of();
        for (var set : StreamHistory.of(log).entrySet()) {
            List<ByteBuffer> current = set.getValue().ids();
            for (byte state : new byte[] {CURRENT, CLOSED, OPENED}) {
                for (ByteBuffer id : state == CLOSED ? previous : current) {
                    rows.row(log.keyspace, LogSchema.baseName(log), new Date(set.getKey()), state, id);
                }
            }
            previous = current;
        }
    }

    private static void forEachLog(Consumer<TableMetadata> action) {
        Schema.instance.distributedKeyspaces().forEach(
                keyspace -> keyspace.tables.stream().filter(LogSchema::isLog).forEach(action));
    }

    private static VirtualTable table(String definition, Consumer<SimpleDataSet> fill) {
        TableMetadata table = CreateTableStatement.parse("CREATE TABLE " + definition, KEYSPACE)
                .kind(TableMetadata.Kind.VIRTUAL)
                .build();
        return new AbstractVirtualTable(table) {
            @Override
            public DataSet data() {
                SimpleDataSet rows = new SimpleDataSet(table);
                fill.accept(rows);
                return rows;
            }
        };
    }
}
