package messina.standin.storage;

import java.nio.file.Path;
import messina.standin.schema.TombstoneGc;
import org.apache.cassandra.db.ColumnFamilyStore;
import org.apache.cassandra.db.Keyspace;
import org.apache.cassandra.io.util.PathUtils;
import org.apache.cassandra.schema.Schema;
import org.apache.cassandra.schema.SchemaChangeListener;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.schema.ViewMetadata;

/** Keeps each table's storage as ScyllaDB would: with an upload directory, and tombstone_gc in force. */
public final class TableStores implements SchemaChangeListener {
    private TableStores() {}

    public static void install() {
        Schema.instance.registerListener(new TableStores());
        for (ColumnFamilyStore store : ColumnFamilyStore.all()) {
            configure(store.metadata());
            if (store.getCompactionStrategyManager().shouldBeEnabled()) {
                store.concatWithIndexes().forEach(ColumnFamilyStore::enableAutoCompaction);
            }
        }
    }

    public static void flush(ColumnFamilyStore store) {
        store.forceBlockingFlush(ColumnFamilyStore.FlushReason.USER_FORCED);
    }

    static Path directory(ColumnFamilyStore store) {
        return store.getDirectories().getCFDirectories().get(0).toPath();
    }

    static Path uploadDirectory(ColumnFamilyStore store) {
        return directory(store).resolve("upload");
    }

    private static void configure(TableMetadata table) {
        ColumnFamilyStore store = Keyspace.openAndGetStore(table);
        PathUtils.createDirectoriesIfNotExists(uploadDirectory(store));
        boolean keep = TombstoneGc.of(table).keepsTombstones();
        if (keep != store.getNeverPurgeTombstones()) {
            store.setNeverPurgeTombstones(keep);
        }
    }

    @Override
    public void onCreateTable(TableMetadata table) {
        configure(table);
    }

    @Override
    public void onAlterTable(TableMetadata before, TableMetadata after, boolean affectsStatements) {
        configure(after);
    }

    @Override
    public void onCreateView(ViewMetadata view) {
        configure(view.metadata);
    }

    @Override
    public void onAlterView(ViewMetadata before, ViewMetadata after, boolean affectsStatements) {
        configure(after.metadata);
    }
}
