package messina.standin.storage;

import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.cassandra.io.util.PathUtils;

/** One table's snapshot, known by its place alone, as the table may be gone: KS/TABLE-ID/snapshots/TAG. */
public record Snapshot(Path directory) {
    static final String MANIFEST = "manifest.json";
    static final String SCHEMA = "schema.cql";

    private static final int ID_LENGTH = 32;

    public String tag() {
        return directory.getFileName().toString();
    }

    public String keyspace() {
        return tableDirectory().getParent().getFileName().toString();
    }

    public String table() {
        String name = tableDirectory().getFileName().toString();
        return name.substring(0, name.length() - ID_LENGTH - 1);
    }

    UUID tableId() {
        String hex = tableDirectory().getFileName().toString().substring(table().length() + 1);
        return new UUID(Long.parseUnsignedLong(hex, 0, 16, 16), Long.parseUnsignedLong(hex, 16, ID_LENGTH, 16));
    }

    public long totalBytes() {
        return components().stream().mapToLong(PathUtils::tryGetLength).sum();
    }

    /** The bytes that it no longer shares with the table. */
    public long ownBytes() {
        return components().stream()
                .filter(file -> !PathUtils.exists(tableDirectory().resolve(file.getFileName())))
                .mapToLong(PathUtils::tryGetLength)
                .sum();
    }

    List<Path> components() {
        return Listing.of(directory).stream().filter(file -> !isMetadata(file)).toList();
    }

    static boolean isMetadata(Path file) {
        return file.endsWith(MANIFEST) || file.endsWith(SCHEMA);
    }

    private Path tableDirectory() {
        return directory.getParent().getParent();
    }
}
