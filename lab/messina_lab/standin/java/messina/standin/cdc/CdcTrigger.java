package messina.standin.cdc;

import java.util.Collection;
import java.util.List;
import messina.standin.schema.RateLimit;
import org.apache.cassandra.db.Mutation;
import org.apache.cassandra.db.partitions.Partition;
import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.schema.TableMetadata;
import org.apache.cassandra.schema.TriggerMetadata;
import org.apache.cassandra.schema.Triggers;
import org.apache.cassandra.triggers.ITrigger;

/** Shows each client write, fully resolved, to the rate limit and the CDC log before Cassandra applies it. */
public final class CdcTrigger implements ITrigger {
    /** Every table gets it, because a statement prepared before CDC was enabled keeps its old triggers. */
    public static TableMetadata attachTo(TableMetadata table) {
        return table.withSwapped(Triggers.of(TriggerMetadata.create("standin_cdc", CdcTrigger.class.getName())));
    }

    @Override
    public Collection<Mutation> augment(Partition update) {
        RateLimit.admit((PartitionUpdate) update);
        LoggedWrite.observe((PartitionUpdate) update);
        return List.of();
    }
}
