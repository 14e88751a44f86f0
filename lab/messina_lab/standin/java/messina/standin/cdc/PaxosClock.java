package messina.standin.cdc;

import org.apache.cassandra.db.partitions.PartitionUpdate;
import org.apache.cassandra.service.paxos.Ballot;
import org.apache.cassandra.service.paxos.BallotGenerator;

/**
 * A conditional write takes its timestamp from its Paxos ballot, but only after triggers have run.
 * This notes each thread's latest ballot, so that cdc$time can equal WRITETIME().
 */
public final class PaxosClock extends BallotGenerator.Default {
    private static final ThreadLocal<Ballot> LATEST = new ThreadLocal<>();

    private PaxosClock() {}

    public static void install() {
        BallotGenerator.Global.unsafeSet(new PaxosClock());
    }

    static PartitionUpdate stamp(PartitionUpdate update) {
        return new PartitionUpdate.Builder(update, 0).updateAllTimestamp(LATEST.get().unixMicros()).build();
    }

    @Override
    public Ballot next(long minimumMicros, Ballot.Flag flag) {
        LATEST.set(super.next(minimumMicros, flag));
        return LATEST.get();
    }
}
