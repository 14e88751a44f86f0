package messina.standin.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.cassandra.config.Config;
import org.apache.cassandra.config.ConfigurationLoader;
import org.apache.cassandra.config.YamlConfigurationLoader;
import org.apache.cassandra.exceptions.ConfigurationException;

/** Translates scylla.yaml into Cassandra's configuration. Keys with no counterpart are ignored. */
public final class CassandraConfigLoader implements ConfigurationLoader {
    private static final Map<String, Integer> TIMEOUTS_MS = Map.of(
            "read_request_timeout", 5_000,
            "range_request_timeout", 10_000,
            "write_request_timeout", 2_000,
            "counter_write_request_timeout", 5_000,
            "cas_contention_timeout", 1_000,
            "truncate_request_timeout", 60_000,
            "request_timeout", 10_000);

    private final ScyllaConfig scylla = ScyllaConfig.current();
    private final Map<String, Object> settings = new HashMap<>();

    @Override
    public Config loadConfig() {
        network();
        storage();
        security();
        settings.putAll(Tls.settings(scylla));
        limits();
        footprint();
        return YamlConfigurationLoader.fromMap(settings, Config.class);
    }

    private void network() {
        settings.put("cluster_name", scylla.text("cluster_name", ""));
        settings.put("partitioner", "org.apache.cassandra.dht.Murmur3Partitioner");
        // Cassandra's ring work grows with the square of this, and its own default is 16.
        settings.put("num_tokens", Math.min(16, scylla.number("num_tokens", 1)));
        settings.put("listen_address", scylla.text("listen_address", "localhost"));
        settings.put("rpc_address", scylla.rpcAddress());
        settings.put("storage_port", scylla.number("storage_port", 7000));
        settings.put("native_transport_port", scylla.number("native_transport_port", 9042));
        settings.put("endpoint_snitch", scylla.text("endpoint_snitch", "SimpleSnitch"));
        settings.put("seed_provider", List.of(Map.of(
                "class_name", "org.apache.cassandra.locator.SimpleSeedProvider",
                "parameters", List.of(Map.of("seeds", String.join(",", seeds()))))));
        for (String key : List.of("broadcast_address", "broadcast_rpc_address")) {
            if (!scylla.text(key, "").isEmpty()) {
                settings.put(key, scylla.text(key, ""));
            }
        }
    }

    /** A Cassandra node that is its own seed joins without streaming, so only the first seed may be. */
    private List<String> seeds() {
        List<String> seeds = scylla.seeds();
        String self = scylla.ownAddress();
        return seeds.get(0).equals(self) ? seeds : seeds.stream().filter(seed -> !seed.equals(self)).toList();
    }

    private void storage() {
        settings.put("data_file_directories", List.of(scylla.dataDirectory().toString()));
        settings.put("commitlog_directory", scylla.text("commitlog_directory", under("commitlog")));
        settings.put("hints_directory", scylla.text("hints_directory", under("hints")));
        settings.put("saved_caches_directory", under("saved_caches"));
        settings.put("cdc_raw_directory", under("cdc_raw"));
        settings.put("commitlog_sync", scylla.text("commitlog_sync", "periodic"));
        if (settings.get("commitlog_sync").equals("periodic")) {
            settings.put("commitlog_sync_period", scylla.number("commitlog_sync_period_in_ms", 10_000) + "ms");
        }
        settings.put("auto_snapshot", scylla.flag("auto_snapshot", true));
        settings.put("materialized_views_enabled", true);
        settings.put("storage_compatibility_mode", "NONE");
        settings.put("uuid_sstable_identifiers_enabled", true);
        // An SSTable that was streamed whole has no TOC.txt, and ScyllaDB's always have one.
        settings.put("stream_entire_sstables", false);
        // Switched on once each table's tombstone_gc is in force.
        settings.put("autocompaction_on_startup_enabled", false);
    }

    private void security() {
        settings.put("authenticator", choice("authenticator", "AllowAllAuthenticator", Map.of(
                "AllowAllAuthenticator", "AllowAllAuthenticator",
                "PasswordAuthenticator", "messina.standin.auth.CryptAuthenticator")));
        settings.put("authorizer", choice("authorizer", "AllowAllAuthorizer", Map.of(
                "AllowAllAuthorizer", "AllowAllAuthorizer",
                "CassandraAuthorizer", "CassandraAuthorizer")));
        settings.put("role_manager", "messina.standin.auth.CryptRoleManager");
        settings.put("auth_read_consistency_level", "ONE");
        settings.put("auth_write_consistency_level", "QUORUM");
    }

    private void limits() {
        TIMEOUTS_MS.forEach((key, fallback) -> settings.put(key, scylla.number(key + "_in_ms", fallback) + "ms"));
        settings.put("batch_size_warn_threshold", scylla.number("batch_size_warn_threshold_in_kb", 128) + "KiB");
        settings.put("batch_size_fail_threshold", scylla.number("batch_size_fail_threshold_in_kb", 1024) + "KiB");
        // ScyllaDB has none of these limits.
        settings.put("tombstone_warn_threshold", Integer.MAX_VALUE);
        settings.put("tombstone_failure_threshold", Integer.MAX_VALUE);
        settings.put("unlogged_batch_across_partitions_warn_threshold", Integer.MAX_VALUE);
    }

    /** Keeps rows off the small heap, so that collections stay far shorter than the write timeout. */
    private void footprint() {
        settings.put("memtable_allocation_type", "offheap_objects");
        settings.put("memtable_heap_space", "160MiB");
        settings.put("memtable_offheap_space", "256MiB");
        settings.put("commitlog_total_space", "512MiB");
        settings.put("key_cache_size", "16MiB");
        settings.put("counter_cache_size", "0MiB");
        settings.put("networking_cache_size", "32MiB");
        settings.put("native_transport_max_threads", 32);
        settings.put("crypto_provider", List.of(Map.of(
                "class_name", "org.apache.cassandra.security.JREProvider")));
    }

    private String under(String name) {
        return scylla.workdir().resolve(name).toString();
    }

    private String choice(String key, String fallback, Map<String, String> classes) {
        String name = scylla.text(key, fallback).replace("org.apache.cassandra.auth.", "");
        if (!classes.containsKey(name)) {
            throw new ConfigurationException("The stand-in has no " + key + " named " + name, false);
        }
        return classes.get(name);
    }
}
