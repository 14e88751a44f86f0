package messina.standin.cql;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import messina.standin.schema.CdcOptions;
import messina.standin.schema.KeyspaceChange;
import messina.standin.schema.RateLimit;
import messina.standin.schema.TableChange;
import messina.standin.schema.TombstoneGc;
import org.apache.cassandra.cql3.CQLStatement;
import org.apache.cassandra.cql3.statements.schema.AlterSchemaStatement;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.exceptions.SyntaxException;
import org.apache.cassandra.transport.ServerError;

/** Splits a schema statement into the part that Cassandra applies and the part that we do. */
final class SchemaDialect {
    private static final List<String> CASSANDRA_ONLY = List.of(
            "additional_write_policy", "allow_auto_snapshot", "extensions", "incremental_backups",
            "memtable", "read_repair");
    private static final List<String> OBSOLETE = List.of("dclocal_read_repair_chance", "read_repair_chance");
    /** Tuning whose values differ between the two: kept for DESCRIBE, and not acted on. */
    private static final List<String> RECORDED = List.of(
            "caching", "compression", "paxos_grace_seconds", "scylla_encryption_options", "speculative_retry",
            "synchronous_updates", "tablets");
    private static final String COMPRESSOR = "sstable_compression";
    private static final List<String> CACHING = List.of("enabled", "keys", "rows_per_partition");
    private static final String SPECULATIVE_RETRY = "(?i)'(none|always|[\\d.]+(ms|percentile))'";

    private SchemaDialect() {}

    static Optional<CQLStatement> parse(Source source, Function<String, CQLStatement> cassandra) {
        if (!source.has(0, "CREATE") && !source.has(0, "ALTER") && !source.has(0, "DROP")) {
            return Optional.empty();
        }
        if (source.has(1, "KEYSPACE") || source.has(1, "SCHEMA")) {
            return Optional.of(keyspace(source, cassandra));
        }
        if (source.has(1, "TABLE") || source.has(1, "COLUMNFAMILY") || source.has(1, "MATERIALIZED")) {
            return Optional.of(table(source, cassandra));
        }
        if (source.has(1, "TRIGGER")) {
            throw new SyntaxException("no viable alternative at input 'TRIGGER'");
        }
        return Optional.empty();
    }

    private static CQLStatement keyspace(Source source, Function<String, CQLStatement> cassandra) {
        WithClause options = new WithClause(source);
        Optional<Map<String, String>> tablets = options.map("tablets");
        if (options.text("tablets").filter(text -> !text.equals(text.toLowerCase(Locale.ROOT))).isPresent()) {
            throw new ConfigurationException("Tablets enabled value must be true or false, in lower case");
        }
        options.remove("tablets");
        options.rewrite("durable_writes = true");
        return new KeyspaceChange((AlterSchemaStatement) cassandra.apply(source.edited()), tablets);
    }

    private static CQLStatement table(Source source, Function<String, CQLStatement> cassandra) {
        WithClause options = new WithClause(source);
        for (String name : CASSANDRA_ONLY) {
            if (options.text(name).isPresent()) {
                throw new SyntaxException("Unknown property '" + name + "'");
            }
        }
        Optional<CdcOptions> cdc = options.map("cdc").map(CdcOptions::parse);
        Optional<TombstoneGc> tombstoneGc = options.map("tombstone_gc").map(TombstoneGc::parse);
        Optional<RateLimit> rateLimit = options.map(RateLimit.NAME).map(RateLimit::new);
        Map<String, String> recorded = takeRecorded(options);
        OBSOLETE.forEach(options::remove);
        options.remove("cdc");
        options.remove("tombstone_gc");
        options.remove(RateLimit.NAME);
        options.rewrite("cdc = false");
        return new TableChange(
                (AlterSchemaStatement) cassandra.apply(source.edited()), cdc, tombstoneGc, rateLimit, recorded);
    }

    private static void checkRecorded(WithClause options) {
        if (options.map("compaction").map(map -> map.getOrDefault("class", "")).orElse("").contains("Unified")) {
            throw new ConfigurationException("Unable to find compaction strategy class 'UnifiedCompactionStrategy'");
        }
        if (options.map("compression").filter(map -> !map.isEmpty() && !map.containsKey(COMPRESSOR)).isPresent()) {
            throw new ConfigurationException("Missing sub-option '" + COMPRESSOR + "' for the 'compression' option.");
        }
        if (options.map("caching").filter(map -> !CACHING.containsAll(map.keySet())).isPresent()) {
            throw new ConfigurationException("Invalid caching option");
        }
        if (options.text("speculative_retry").filter(text -> !text.matches(SPECULATIVE_RETRY)).isPresent()) {
            throw new ServerError("cannot convert that to speculative_retry");
        }
    }

    private static Map<String, String> takeRecorded(WithClause options) {
        checkRecorded(options);
        Map<String, String> recorded = new TreeMap<>();
        for (String name : RECORDED) {
            options.text(name).ifPresent(value -> recorded.put(name, value));
            options.remove(name);
        }
        options.map("compaction").ifPresent(compaction -> {
            recorded.put("compaction", options.text("compaction").orElseThrow());
            if (compaction.getOrDefault("class", "").endsWith("IncrementalCompactionStrategy")) {
                options.remove("compaction");
            }
        });
        return recorded;
    }
}
