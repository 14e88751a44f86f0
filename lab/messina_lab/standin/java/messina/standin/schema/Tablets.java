package messina.standin.schema;

import java.util.Optional;
import org.apache.cassandra.exceptions.ConfigurationException;
import org.apache.cassandra.exceptions.InvalidRequestException;
import org.apache.cassandra.locator.TokenMetadata;
import org.apache.cassandra.schema.KeyspaceMetadata;
import org.apache.cassandra.schema.Keyspaces;
import org.apache.cassandra.service.StorageService;

/** Which keyspaces use tablets, and the rules that follow. Their data is still placed by vnodes. */
public final class Tablets {
    private static final String STATE = "standin_tablet_keyspaces";
    private static final int AUTOMATIC_COUNT = 16;

    /** No tablet ever moves, so the switch is only remembered, and by each node for itself. */
    public static volatile boolean balancing = true;

    private Tablets() {}

    /** The keyspace's initial tablet count, 0 for automatic; empty if it uses vnodes. */
    public static Optional<Integer> initial(String keyspace) {
        return Optional.ofNullable(Extensions.read(ClusterState.holder(), STATE).get(keyspace)).map(Integer::valueOf);
    }

    /** How many tablets a new table has: a power of two. */
    public static Optional<Integer> count(String keyspace) {
        return initial(keyspace)
                .map(initial -> initial == 0 ? AUTOMATIC_COUNT : Integer.highestOneBit(2 * initial - 1));
    }

    public static boolean usedBy(String keyspace) {
        return initial(keyspace).isPresent();
    }

    static Keyspaces set(Keyspaces schema, String keyspace, Optional<Integer> initial) {
        return ClusterState.update(schema, STATE, keyspaces -> initial.ifPresentOrElse(
                count -> keyspaces.put(keyspace, count.toString()), () -> keyspaces.remove(keyspace)));
    }

    static void checkEnoughNodes(KeyspaceMetadata keyspace) {
        keyspace.params.replication.options.forEach((datacenter, factor) -> {
            if (Integer.parseInt(factor) > topology().getDatacenterEndpoints().get(datacenter).size()) {
                throw new ConfigurationException(String.format(
                        "Datacenter %s doesn't have enough token-owning nodes for replication_factor=%s",
                        datacenter, factor));
            }
        });
    }

    static void checkRackValid(KeyspaceMetadata keyspace, String whoNeeds) {
        keyspace.params.replication.options.forEach((datacenter, written) -> {
            int factor = Integer.parseInt(written);
            if (factor > 1 && factor != topology().getDatacenterRacks().get(datacenter).keySet().size()) {
                throw new InvalidRequestException(
                        whoNeeds + " an RF-rack-valid keyspace: " + keyspace.name + " is not");
            }
        });
    }

    private static TokenMetadata.Topology topology() {
        return StorageService.instance.getTokenMetadata().cloneOnlyTokenMap().getTopology();
    }
}
