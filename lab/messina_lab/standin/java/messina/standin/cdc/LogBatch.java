package messina.standin.cdc;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import messina.standin.schema.CdcOptions;
import org.apache.cassandra.cql3.statements.SelectStatement;
import org.apache.cassandra.db.Clustering;
import org.apache.cassandra.db.DecoratedKey;
import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.marshal.BooleanType;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.db.rows.BTreeRow;
import org.apache.cassandra.db.rows.BufferCell;
import org.apache.cassandra.db.rows.Row;
import org.apache.cassandra.schema.ColumnMetadata;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.utils.ByteBufferUtil;
import org.apache.cassandra.utils.FBUtilities;
import org.apache.cassandra.utils.TimeUUID;

/** Builds the log rows that share one cdc$time. */
final class LogBatch {
    private static final ByteBuffer TRUE = BooleanType.instance.decompose(true);

    private final TableMetadata base;
    private final TableMetadata log;
    private final DecoratedKey key;
    private final long timestamp;
    private final int logTtl;
    private final boolean keysOnly;
    private final long now = FBUtilities.nowInSeconds();
    private final Row.Builder builder = BTreeRow.unsortedBuilder();

    LogBatch(TableMetadata base, TableMetadata log, CdcOptions options, DecoratedKey key, long timestamp) {
        this.base = base;
        this.log = log;
        this.key = key;
        this.timestamp = timestamp;
        logTtl = options.ttl();
        keysOnly = options.keysOnly();
    }

    Mutation toMutation(List<LogRow> rows) {
        ByteBuffer stream = Generations.streamFor(log, key.getToken().getLongValue(), timestamp);
        ByteBuffer time = TimeUUID.atUnixMicrosWithLsb(timestamp, ThreadLocalRandom.current().nextLong()).toBytes();
        var update = new PartitionUpdate.Builder(log, stream, log.regularAndStaticColumns(), rows.size());
        for (int sequence = 0; sequence < rows.size(); sequence++) {
            builder.newRow(Clustering.make(time, ByteBufferUtil.bytes(sequence)));
            putKeys(rows.get(sequence));
            putValues(rows.get(sequence));
            put(LogSchema.END_OF_BATCH, sequence == rows.size() - 1 ? TRUE : null);
            update.add(builder.build());
        }
        return new Mutation(update.build());
    }

    private void putKeys(LogRow row) {
        put(LogSchema.OPERATION, ByteBuffer.wrap(new byte[] {row.operation().code}));
        put(LogSchema.TTL, row.ttl() == 0 ? null : ByteBufferUtil.bytes((long) row.ttl()));
        ByteBuffer[] partitionKey = SelectStatement.getComponents(base, key);
        for (int i = 0; i < partitionKey.length; i++) {
            put(base.partitionKeyColumns().get(i).name.toString(), partitionKey[i]);
        }
        for (int i = 0; i < row.clustering().size(); i++) {
            put(base.clusteringColumns().get(i).name.toString(), row.clustering().bufferAt(i));
        }
    }

    private void putValues(LogRow row) {
        if (keysOnly && row.operation() != Operation.PREIMAGE && row.operation() != Operation.POSTIMAGE) {
            return;
        }
        row.columns().forEach((column, change) -> {
            put(column.name.toString(), change.value());
            if (change.deleted()) {
                put(LogSchema.DELETED + column.name, TRUE);
            }
            if (column.isComplex()) {
                put(LogSchema.DELETED_ELEMENTS + column.name, change.removedKeys());
            }
        });
    }

    private void put(String name, ByteBuffer value) {
        ColumnMetadata column = value == null ? null : log.getColumn(ByteBufferUtil.bytes(name));
        if (column != null) { // a write can race with the DROP of its column
            builder.addCell(logTtl == 0
                    ? BufferCell.live(column, timestamp, value)
                    : BufferCell.expiring(column, timestamp, logTtl, now, value));
        }
    }
}
