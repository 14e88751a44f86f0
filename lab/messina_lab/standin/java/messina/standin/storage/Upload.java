package messina.standin.storage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import messina.standin.config.Release;
import messina.standin.schema.Tablets;
import org.apache.cassandra.db.ColumnFamilyStore;
import org.apache.cassandra.db.DecoratedKey;
import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.filter.ColumnFilter;
import org.apache.cassandra.db.marshal.AbstractType;
import org.apache.cassandra.db.marshal.UserType;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.db.rows.ThrottledUnfilteredIterator;
import org.apache.cassandra.db.rows.UnfilteredRowIterator;
import org.apache.cassandra.io.sstable.Descriptor;
import org.apache.cassandra.io.sstable.format.SSTableFormat.Components;
import org.apache.cassandra.io.sstable.format.SSTableReader;
import org.apache.cassandra.io.sstable.format.StatsComponent;
import org.apache.cassandra.io.sstable.metadata.MetadataType;
import org.apache.cassandra.io.util.File;
import org.apache.cassandra.locator.InetAddressAndPort;
import org.apache.cassandra.net.Message;
import org.apache.cassandra.net.MessagingService;
import org.apache.cassandra.net.Verb;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.utils.FBUtilities;

/**
 * Loads the SSTables in a table's upload directory. Their rows go through the replicas' write path, which
 * keeps timestamps and updates views, and not through a coordinator's, so that CDC sees nothing.
 */
public final class Upload {
    private static final int ROWS_PER_MUTATION = 100;
    private static final int MUTATIONS_IN_FLIGHT = 64;
    private static final AtomicBoolean BUSY = new AtomicBoolean();

    private final ColumnFamilyStore store;
    private final UnaryOperator<List<InetAddressAndPort>> recipients;
    private final List<Future<?>> sent = new ArrayList<>();

    /** The recipients of a partition are chosen from its replicas, which come primary first. */
    public Upload(ColumnFamilyStore store, UnaryOperator<List<InetAddressAndPort>> recipients) {
        this.store = store;
        this.recipients = recipients;
    }

    public void load() throws IOException, ExecutionException, InterruptedException {
        if (!BUSY.compareAndSet(false, true)) {
            throw new IllegalStateException("Already loading SSTables. Try again later");
        }
        try {
            Map<Descriptor, List<Path>> sstables = findSstables();
            if (store.metadata().isView() && !sstables.isEmpty()) {
                throw new IllegalStateException("Loading Materialized View SSTables is not supported."
                        + " Re-create the view instead.");
            }
            for (Descriptor sstable : sstables.keySet()) {
                replay(sstable);
            }
            awaitSent();
            TableStores.flush(store);
            store.viewManager.allViewsCfs().forEach(TableStores::flush);
            for (Path file : sstables.values().stream().flatMap(List::stream).toList()) {
                Files.delete(file);
            }
        } finally {
            BUSY.set(false);
        }
    }

    private Map<Descriptor, List<Path>> findSstables() throws IOException {
        Map<Descriptor, List<Path>> sstables = new LinkedHashMap<>();
        String user = System.getProperty("user.name");
        for (Path file : Listing.of(TableStores.uploadDirectory(store))) {
            if (!user.equals("root") && !Files.getOwner(file).getName().equals(user)) {
                throw new IllegalStateException(file + ": File not owned by current euid");
            }
            if (Files.isRegularFile(file) && !Snapshot.isMetadata(file)) {
                Descriptor sstable =
                        Descriptor.fromFileWithComponent(new File(file), store.getKeyspaceName(), store.name).left;
                sstables.computeIfAbsent(sstable, key -> new ArrayList<>()).add(file);
            }
        }
        // ScyllaDB passes over these without an error.
        sstables.keySet().removeIf(sstable -> !sstable.fileFor(Components.TOC).exists());
        for (Descriptor sstable : sstables.keySet()) {
            checkComplete(sstable);
        }
        return sstables;
    }

    private static void checkComplete(Descriptor sstable) throws IOException {
        for (String component : Files.readAllLines(sstable.fileFor(Components.TOC).toPath())) {
            if (!Files.exists(Path.of(sstable.baseFile() + "-" + component))) {
                throw new IllegalStateException("SSTable " + sstable + " lacks its " + component);
            }
        }
    }

    private void replay(Descriptor sstable) throws IOException, ExecutionException, InterruptedException {
        checkTypes(sstable);
        SSTableReader reader = SSTableReader.openNoValidation(store, sstable, store.metadata);
        ColumnFilter everything = ColumnFilter.all(store.metadata());
        boolean skipsLaterTablets = Tablets.usedBy(store.getKeyspaceName()) && !Release.loadsEveryTablet();
        try (var scanner = reader.getScanner();
                var pieces = ThrottledUnfilteredIterator.throttle(scanner, ROWS_PER_MUTATION)) {
            while (pieces.hasNext()) {
                try (UnfilteredRowIterator piece = pieces.next()) {
                    if (!skipsLaterTablets || tabletOf(piece.partitionKey()) == tabletOf(reader.getFirst())) {
                        send(new Mutation(PartitionUpdate.fromIterator(piece, everything)));
                    }
                }
            }
        } finally {
            reader.selfRef().release();
        }
    }

    /** A file names each column's type, and each user type with its keyspace. */
    private void checkTypes(Descriptor sstable) throws IOException {
        var header = StatsComponent.load(sstable, MetadataType.HEADER).serializationHeader();
        for (var columns : List.of(header.getStaticColumns(), header.getRegularColumns())) {
            columns.forEach((name, written) -> {
                ColumnMetadata column = store.metadata().getColumn(name);
                if (column != null && (column.type.isMultiCell() != written.isMultiCell()
                        || !holds(column.type, written) || hasForeignUserType(written))) {
                    throw new IllegalStateException(
                            column.name + " definition in serialization header does not match schema");
                }
            });
        }
    }

    /** Cassandra's own test fails where a header leaves "frozen" off a part of a frozen type. */
    private static boolean holds(AbstractType<?> type, AbstractType<?> written) {
        var parts = written.subTypes();
        if (parts.isEmpty()) {
            return type.isValueCompatibleWith(written);
        }
        return type.getClass() == written.getClass() && type.subTypes().size() >= parts.size()
                && IntStream.range(0, parts.size()).allMatch(i -> holds(type.subTypes().get(i), parts.get(i)));
    }

    private boolean hasForeignUserType(AbstractType<?> type) {
        return type instanceof UserType user && !user.keyspace.equals(store.getKeyspaceName())
                || type.subTypes().stream().anyMatch(this::hasForeignUserType);
    }

    private long tabletOf(DecoratedKey key) {
        int bits = Integer.numberOfTrailingZeros(Tablets.count(store.getKeyspaceName()).orElseThrow());
        return bits == 0 ? 0 : key.getToken().getLongValue() >> (Long.SIZE - bits);
    }

    private void send(Mutation mutation) throws ExecutionException, InterruptedException {
        var replicas = store.keyspace.getReplicationStrategy().getNaturalReplicasForToken(mutation.key());
        for (InetAddressAndPort node : recipients.apply(replicas.endpointList())) {
            if (node.equals(FBUtilities.getBroadcastAddressAndPort())) {
                store.keyspace.apply(mutation, true, true, false);
            } else {
                // This verb applies a mutation and acknowledges it, with no hints.
                sent.add(MessagingService.instance().sendWithResult(Message.out(Verb.READ_REPAIR_REQ, mutation), node));
            }
        }
        if (sent.size() >= MUTATIONS_IN_FLIGHT) {
            awaitSent();
        }
    }

    /** Each message expires by itself at the write timeout. */
    private void awaitSent() throws ExecutionException, InterruptedException {
        for (Future<?> reply : sent) {
            reply.get();
        }
        sent.clear();
    }
}
