package messina.standin.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;

/** scylla.yaml under the command line's overrides, with ScyllaDB's built-in defaults. */
public final class ScyllaConfig {
    private static volatile ScyllaConfig current;

    private final Path file;
    private final Map<String, Object> values = new HashMap<>();

    private ScyllaConfig(Map<String, String> flags) throws IOException {
        file = Path.of(flags.getOrDefault("options_file", "/etc/scylla/scylla.yaml"));
        Map<String, Object> written = new Yaml().load(Files.readString(file));
        if (written != null) {
            values.putAll(written);
        }
        values.values().removeIf(value -> value == null || value.equals(""));
        values.putAll(flags);
    }

    /** Reads the configuration that the arguments name; throws if ScyllaDB would not start on it. */
    public static void load(List<String> arguments) {
        try {
            current = new ScyllaConfig(flags(arguments));
        } catch (IOException | YAMLException | ClassCastException e) {
            throw new IllegalArgumentException("Could not read configuration file: " + e, e);
        }
        current.check();
    }

    public static ScyllaConfig current() {
        return current;
    }

    private static Map<String, String> flags(List<String> arguments) {
        Map<String, String> flags = new HashMap<>();
        String name = "";
        for (String argument : arguments) {
            if (argument.startsWith("--")) {
                String[] parts = argument.substring(2).split("=", 2);
                name = parts[0].replace('-', '_');
                flags.put(name, parts.length == 2 ? parts[1] : "true");
            } else {
                flags.put(name, argument);
            }
        }
        return flags;
    }

    private void check() {
        if (!flag("developer_mode", false) && !values.containsKey("io_properties_file")) {
            throw new IllegalArgumentException(
                    "Bad I/O Scheduler configuration: run scylla_io_setup, or"
                            + " scylla_dev_mode_setup --developer-mode 1");
        }
        if (!Set.of("disabled", "enabled", "enforced").contains(tabletsMode())) {
            throw new IllegalArgumentException("Invalid tablets_mode_for_new_keyspaces: " + tabletsMode());
        }
    }

    public Object get(String key, Object fallback) {
        return values.getOrDefault(key, fallback);
    }

    public String text(String key, String fallback) {
        return get(key, fallback).toString();
    }

    public int number(String key, int fallback) {
        return Integer.parseInt(get(key, fallback).toString());
    }

    public boolean flag(String key, boolean fallback) {
        return isTrue(get(key, fallback).toString());
    }

    String nested(String key, String field, String fallback) {
        return values.get(key) instanceof Map<?, ?> section && section.get(field) != null
                ? section.get(field).toString()
                : fallback;
    }

    static boolean isTrue(String value) {
        return value.equals("1") || value.equalsIgnoreCase("true");
    }

    public Path directory() {
        return file.toAbsolutePath().getParent();
    }

    public Path workdir() {
        return Path.of(text("workdir", "/var/lib/scylla"));
    }

    public Path dataDirectory() {
        return values.get("data_file_directories") instanceof List<?> listed
                ? Path.of(listed.get(0).toString())
                : workdir().resolve("data");
    }

    public String ownAddress() {
        return text("broadcast_address", text("listen_address", "localhost"));
    }

    public String rpcAddress() {
        return text("rpc_address", "localhost");
    }

    public String apiAddress() {
        return text("api_address", rpcAddress());
    }

    public List<String> seeds() {
        if (values.get("seed_provider") instanceof List<?> providers
                && providers.get(0) instanceof Map<?, ?> provider
                && provider.get("parameters") instanceof List<?> parameters
                && parameters.get(0) instanceof Map<?, ?> first
                && first.get("seeds") instanceof String seeds) {
            return List.of(seeds.strip().split("\\s*,\\s*"));
        }
        return List.of("127.0.0.1");
    }

    /** One of disabled, enabled and enforced. */
    public String tabletsMode() {
        return text("tablets_mode_for_new_keyspaces", flag("enable_tablets", false) ? "enabled" : "disabled");
    }
}
