package messina.standin.schema;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.schema.TableMetadata;

/** A table's {@code cdc} option, normalised. Empty if {@code enabled} was never given. */
public record CdcOptions(Map<String, String> values) {
    public static final String NAME = "cdc";

    private static final Map<String, String> DEFAULTS =
            Map.of("preimage", "false", "postimage", "false", "delta", "full", "ttl", "86400");
    private static final Map<String, Set<String>> CHOICES = Map.of(
            "enabled", Set.of("true", "false"),
            "preimage", Set.of("true", "false", "full"),
            "postimage", Set.of("true", "false"),
            "delta", Set.of("full", "keys"));

    public static CdcOptions of(TableMetadata table) {
        return new CdcOptions(Extensions.read(table, NAME));
    }

    public static CdcOptions parse(Map<String, String> written) {
        Map<String, String> values = new HashMap<>(DEFAULTS);
        written.forEach((key, value) -> {
            String name = key.toLowerCase(Locale.ROOT);
            values.put(name, name.equals("ttl") ? parseTtl(value) : parseChoice(name, value));
        });
        return new CdcOptions(values.containsKey("enabled") ? values : Map.of());
    }

    private static String parseChoice(String name, String written) {
        if (!CHOICES.containsKey(name)) {
            throw new ConfigurationException("Invalid CDC option: " + name);
        }
        String value = Map.of("1", "true", "0", "false").getOrDefault(written, written.toLowerCase(Locale.ROOT));
        if (!CHOICES.get(name).contains(value)) {
            throw invalid(name, written);
        }
        return value;
    }

    private static String parseTtl(String written) {
        try {
            int seconds = Integer.parseInt(written);
            if (seconds < 0) {
                throw new ConfigurationException("Invalid CDC option: ttl must be >= 0");
            }
            return Integer.toString(seconds);
        } catch (NumberFormatException e) {
            throw invalid("ttl", written);
        }
    }

    private static ConfigurationException invalid(String name, String value) {
        return new ConfigurationException("Invalid value for CDC option \"" + name + "\": " + value);
    }

    public boolean enabled() {
        return "true".equals(values.get("enabled"));
    }

    public boolean preimage() {
        return !values.get("preimage").equals("false");
    }

    public boolean fullPreimage() {
        return values.get("preimage").equals("full");
    }

    public boolean postimage() {
        return values.get("postimage").equals("true");
    }

    public boolean keysOnly() {
        return values.get("delta").equals("keys");
    }

    /** How many seconds log rows live; 0 is for ever. */
    public int ttl() {
        return Integer.parseInt(values.get("ttl"));
    }
}
