package messina.standin.schema;

import java.util.Map;
import java.util.Set;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.schema.TableMetadata;

/** A table's {@code tombstone_gc} option. */
public record TombstoneGc(String mode, String delaySeconds) {
    public static final String NAME = "tombstone_gc";

    private static final String DELAY = "propagation_delay_in_seconds";
    public static final TombstoneGc TIMEOUT = parse(Map.of("mode", "timeout"));
    static final TombstoneGc REPAIR = parse(Map.of("mode", "repair"));

    public static TombstoneGc of(TableMetadata table) {
        return parse(Extensions.read(table, NAME));
    }

    public static TombstoneGc parse(Map<String, String> written) {
        written.forEach((key, value) -> {
            boolean valid = switch (key) {
                case "mode" -> Set.of("timeout", "repair", "disabled", "immediate").contains(value);
                case DELAY -> value.matches("\\d+");
                default -> throw new ConfigurationException("Invalid tombstone_gc option: " + key);
            };
            if (!valid) {
                throw new ConfigurationException("Invalid value for tombstone_gc option " + key + ": " + value);
            }
        });
        return new TombstoneGc(written.getOrDefault("mode", "timeout"), written.getOrDefault(DELAY, "3600"));
    }

    public TableMetadata setOn(TableMetadata table) {
        return Extensions.with(table, NAME, Map.of("mode", mode, DELAY, delaySeconds));
    }

    boolean waitsForRepair() {
        return mode.equals("repair");
    }

    /** The stand-in keeps no repair history, so to it no tombstone was ever repaired. */
    public boolean keepsTombstones() {
        return mode.equals("disabled") || waitsForRepair();
    }
}
