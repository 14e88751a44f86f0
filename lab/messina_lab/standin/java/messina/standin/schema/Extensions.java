package messina.standin.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.cassandra.schema.TableMetadata;

/** Maps of strings in a table's extensions, in ScyllaDB's encoding: little-endian counts and lengths. */
public final class Extensions {
    /** Options that the stand-in keeps as CQL text, only to describe them. */
    public static final String RECORDED_OPTIONS = "standin_options";

    private Extensions() {}

    /** The named map, or an empty one. */
    public static SortedMap<String, String> read(TableMetadata table, String name) {
        SortedMap<String, String> entries = new TreeMap<>();
        ByteBuffer stored = table.params.extensions.get(name);
        if (stored != null) {
            ByteBuffer in = stored.duplicate().order(ByteOrder.LITTLE_ENDIAN);
            for (int count = in.getInt(); count > 0; count--) {
                entries.put(readString(in), readString(in));
            }
        }
        return entries;
    }

    public static TableMetadata with(TableMetadata table, String name, Map<String, String> entries) {
        List<byte[]> strings = new TreeMap<>(entries).entrySet().stream()
                .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                .map(string -> string.getBytes(UTF_8))
                .toList();
        int size = Integer.BYTES + strings.stream().mapToInt(string -> Integer.BYTES + string.length).sum();
        ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).putInt(entries.size());
        strings.forEach(string -> out.putInt(string.length).put(string));

        Map<String, ByteBuffer> extensions = new HashMap<>(table.params.extensions);
        extensions.put(name, ByteBuffer.wrap(out.array()));
        return table.withSwapped(table.params.unbuild().extensions(extensions).build());
    }

    /** Adds entries to the named map. */
    public static TableMetadata merge(TableMetadata table, String name, Map<String, String> entries) {
        Map<String, String> merged = read(table, name);
        merged.putAll(entries);
        return with(table, name, merged);
    }

    private static String readString(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }
}
