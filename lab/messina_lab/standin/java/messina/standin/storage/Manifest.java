package messina.standin.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import messina.standin.schema.Tablets;
import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.io.sstable.Descriptor;
import org.apache.cassandra.io.sstable.format.StatsComponent;
import org.apache.cassandra.io.sstable.metadata.MetadataType;
import org.apache.cassandra.io.sstable.metadata.StatsMetadata;
import org.apache.cassandra.io.util.File;
import org.apache.cassandra.io.util.PathUtils;
import org.apache.cassandra.service.StorageService;
import org.apache.cassandra.utils.ByteBufferUtil;
import org.apache.cassandra.utils.JsonUtils;

/** A snapshot's manifest.json, in the form of ScyllaDB 2026.1. */
final class Manifest {
    private static final String TOC = "TOC.txt";

    private Manifest() {}

    static void write(Snapshot snapshot) throws IOException {
        List<Map<String, Object>> sstables = new ArrayList<>();
        for (Path file : snapshot.components()) {
            if (file.toString().endsWith(TOC)) {
                sstables.add(sstable(snapshot, file));
            }
        }
        Map<String, Object> manifest = Map.of(
                "manifest", Map.of("version", "1.0", "scope", "node"),
                "node", Map.of(
                        "host_id", StorageService.instance.getLocalHostId(),
                        "datacenter", DatabaseDescriptor.getEndpointSnitch().getLocalDatacenter(),
                        "rack", DatabaseDescriptor.getEndpointSnitch().getLocalRack()),
                "snapshot", Map.of("name", snapshot.tag(), "created_at", Instant.now().getEpochSecond()),
                "table", Map.of(
                        "keyspace_name", snapshot.keyspace(),
                        "table_name", snapshot.table(),
                        "table_id", snapshot.tableId(),
                        "tablets_type", Tablets.usedBy(snapshot.keyspace()) ? "powof2" : "none",
                        "tablet_count", Tablets.count(snapshot.keyspace()).orElse(0)),
                "sstables", sstables);
        Files.write(snapshot.directory().resolve(Snapshot.MANIFEST), JsonUtils.writeAsJsonBytes(manifest));
    }

    private static Map<String, Object> sstable(Snapshot snapshot, Path toc) throws IOException {
        Descriptor descriptor =
                Descriptor.fromFileWithComponent(new File(toc), snapshot.keyspace(), snapshot.table()).left;
        StatsMetadata stats = StatsComponent.load(descriptor, MetadataType.STATS).statsMetadata();
        String name = toc.getFileName().toString();
        return Map.of(
                "id", UUID.nameUUIDFromBytes(ByteBufferUtil.getArray(descriptor.id.asBytes())),
                "toc_name", name,
                "data_size", PathUtils.tryGetLength(toc.resolveSibling(name.replace(TOC, "Data.db"))),
                "index_size", PathUtils.tryGetLength(toc.resolveSibling(name.replace(TOC, "Index.db"))),
                "first_token", token(stats.firstKey),
                "last_token", token(stats.lastKey));
    }

    private static long token(ByteBuffer key) {
        return DatabaseDescriptor.getPartitioner().getToken(key).getLongValue();
    }
}
