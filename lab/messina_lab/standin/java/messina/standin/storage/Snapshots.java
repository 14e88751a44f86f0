package messina.standin.storage;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import messina.standin.describe.TableText;
import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.db.ColumnFamilyStore;
import org.apache.cassandra.db.lifecycle.SSTableSet;
import org.apache.cassandra.db.lifecycle.View;
import org.apache.cassandra.io.util.PathUtils;

/** Takes, lists and clears snapshots. As in ScyllaDB, the directories are the only record of them. */
public final class Snapshots {
    private static final String DIRECTORY = "snapshots";

    private Snapshots() {}

    public static synchronized void take(String tag, Collection<ColumnFamilyStore> stores, boolean flush)
            throws IOException {
        for (ColumnFamilyStore store : stores) {
            if (Files.exists(of(store, tag).directory())) {
                throw new FileAlreadyExistsException(
                        "Keyspace " + store.getKeyspaceName() + ": snapshot " + tag + " already exists.");
            }
        }
        for (ColumnFamilyStore store : stores) {
            if (flush) {
                TableStores.flush(store);
            }
            Snapshot snapshot = of(store, tag);
            Files.createDirectories(snapshot.directory());
            try (var live = store.selectAndReference(View.selectFunction(SSTableSet.CANONICAL))) {
                live.sstables.forEach(sstable -> sstable.createLinks(snapshot.directory().toString()));
            }
            Files.writeString(snapshot.directory().resolve(Snapshot.SCHEMA), TableText.create(store.metadata(), false));
            if (Encryption.isOn(store.metadata())) {
                Encryption.disguise(snapshot);
            }
            Manifest.write(snapshot);
        }
    }

    public static synchronized List<Snapshot> list() {
        renameAutomatic();
        return scan();
    }

    public static synchronized void clear(Predicate<Snapshot> which) {
        list().stream().filter(which).forEach(snapshot -> PathUtils.deleteRecursive(snapshot.directory()));
    }

    /** Gives the snapshots that Cassandra takes on TRUNCATE and DROP the vendor's tags and manifest. */
    public static synchronized void renameAutomatic() {
        for (Snapshot snapshot : scan()) {
            String tag = snapshot.tag()
                    .replaceFirst("^truncated-(\\d{13}-" + snapshot.table() + ")$", "$1")
                    .replaceFirst("^dropped-(\\d{13})-" + snapshot.table() + "$", "pre-drop-$1");
            // Cassandra writes the schema last.
            if (!tag.equals(snapshot.tag()) && Files.exists(snapshot.directory().resolve(Snapshot.SCHEMA))) {
                try {
                    Path renamed = Files.move(snapshot.directory(), snapshot.directory().resolveSibling(tag));
                    Manifest.write(new Snapshot(renamed));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }

    private static Snapshot of(ColumnFamilyStore store, String tag) {
        return new Snapshot(TableStores.directory(store).resolve(DIRECTORY).resolve(tag));
    }

    private static List<Snapshot> scan() {
        return Stream.of(DatabaseDescriptor.getAllDataFileLocations())
                .flatMap(data -> Listing.of(Path.of(data)).stream())
                .flatMap(keyspace -> Listing.of(keyspace).stream())
                .flatMap(table -> Listing.of(table.resolve(DIRECTORY)).stream())
                .map(Snapshot::new)
                .toList();
    }
}
