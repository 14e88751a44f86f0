package messina.standin.storage;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.cassandra.config.DatabaseDescriptor;

/**
 * A start on a full disk leaves a commit log segment that never got its header. ScyllaDB skips
 * those. Cassandra skips only the newest, and otherwise never starts again.
 */
public final class BlankSegments {
    private static final int HEADER_BYTES = 16;

    private BlankSegments() {}

    public static void remove() {
        Path directory = Path.of(DatabaseDescriptor.getCommitLogLocation());
        if (!Files.isDirectory(directory)) {
            return;
        }
        try (DirectoryStream<Path> segments = Files.newDirectoryStream(directory, "CommitLog-*.log")) {
            for (Path segment : segments) {
                if (isBlank(segment)) {
                    Files.delete(segment);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isBlank(Path segment) throws IOException {
        try (InputStream in = Files.newInputStream(segment)) {
            byte[] header = in.readNBytes(HEADER_BYTES);
            return Arrays.equals(header, new byte[header.length]);
        }
    }
}
