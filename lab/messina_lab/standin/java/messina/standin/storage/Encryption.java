package messina.standin.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import messina.standin.schema.Extensions;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.utils.MD5Digest;

/** What encryption at rest does to a snapshot, as far as a backup can tell. No row is encrypted. */
final class Encryption {
    private static final String OPTION = "scylla_encryption_options";
    private static final String DIGEST = "Digest.crc32";
    private static final String METADATA = "Scylla.db";

    private Encryption() {}

    static boolean isOn(TableMetadata table) {
        return Extensions.read(table, Extensions.RECORDED_OPTIONS).containsKey(OPTION);
    }

    /** Each digest becomes one block of noise, and a new component names the option. */
    static void disguise(Snapshot snapshot) throws IOException {
        for (Path digest : snapshot.components()) {
            if (digest.toString().endsWith(DIGEST)) {
                Path toc = Path.of(digest.toString().replace(DIGEST, "TOC.txt"));
                replace(digest, MD5Digest.compute(Files.readAllBytes(digest)).bytes);
                replace(toc, (Files.readString(toc) + METADATA + "\n").getBytes());
                Files.writeString(Path.of(digest.toString().replace(DIGEST, METADATA)), OPTION);
            }
        }
    }

    /** The file is a link to the live table's, which must stay as it is. */
    private static void replace(Path file, byte[] content) throws IOException {
        Files.delete(file);
        Files.write(file, content);
    }
}
