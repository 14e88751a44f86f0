package messina.standin.rest;

import java.net.UnknownHostException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.cassandra.config.DatabaseDescriptor;
import org.apache.cassandra.gms.Gossiper;
import org.apache.cassandra.locator.IEndpointSnitch;
import org.apache.cassandra.locator.InetAddressAndPort;
import org.apache.cassandra.service.StorageProxy;
import org.apache.cassandra.service.StorageService;
import org.apache.cassandra.service.TokenRange;
import org.apache.cassandra.utils.FBUtilities;

/** The cluster's members and their tokens. Cassandra's deprecated getters give addresses without ports. */
@SuppressWarnings("deprecation")
final class RingApi {
    private RingApi() {}

    static void addTo(Routes routes) {
        StorageService node = StorageService.instance;
        IEndpointSnitch snitch = DatabaseDescriptor.getEndpointSnitch();
        routes.get("/storage_service/host_id", request -> Routes.pairs(node.getEndpointToHostId()));
        routes.get("/storage_service/nodes/joining", request -> node.getJoiningNodes());
        routes.get("/storage_service/nodes/leaving", request -> node.getLeavingNodes());
        routes.get("/storage_service/nodes/moving", request -> node.getMovingNodes());
        routes.get("/storage_service/tokens_endpoint", RingApi::tokens);
        routes.get("/storage_service/describe_ring/{keyspace}", RingApi::ranges);
        routes.get("/storage_proxy/schema_versions",
                request -> Routes.pairs(StorageProxy.describeSchemaVersions(false)));
        routes.get("/gossiper/endpoint/live/", request -> addresses(Gossiper.instance.getLiveMembers()));
        routes.get("/gossiper/endpoint/down/", request -> addresses(Gossiper.instance.getUnreachableMembers()));
        routes.get("/snitch/datacenter", request -> snitch.getDatacenter(host(request)));
        routes.get("/snitch/rack", request -> snitch.getRack(host(request)));
    }

    private static Object tokens(Request request) {
        if (request.text("keyspace").isEmpty() != request.text("cf").isEmpty()) {
            throw ApiError.badRequest(
                    "Either provide both keyspace and table (for tablet table) or neither (for vnodes)");
        }
        if (!request.text("cf").isEmpty()) {
            request.table(request.keyspace(), "cf");
        }
        return Routes.pairs(StorageService.instance.getTokenToEndpointMap());
    }

    private static Object ranges(Request request) {
        if (!request.text("table").isEmpty()) {
            request.table(request.keyspace(), "table");
        }
        return StorageService.instance.describeRing(request.keyspace().getName()).stream().map(RingApi::range).toList();
    }

    private static Map<String, Object> range(TokenRange range) {
        return Map.of(
                "start_token", range.range.left.toString(),
                "end_token", range.range.right.toString(),
                "endpoints", addresses(range.endpoints.stream().map(replica -> replica.host).toList()),
                "rpc_endpoints", range.endpoints.stream().map(replica -> replica.nativeAddress).toList(),
                "endpoint_details", range.endpoints.stream()
                        .map(replica -> Map.of(
                                "host", replica.host.getHostAddress(false),
                                "datacenter", replica.datacenter,
                                "rack", replica.rack))
                        .toList());
    }

    private static InetAddressAndPort host(Request request) throws UnknownHostException {
        return request.text("host").isEmpty()
                ? FBUtilities.getBroadcastAddressAndPort()
                : InetAddressAndPort.getByName(request.text("host"));
    }

    private static List<String> addresses(Collection<InetAddressAndPort> nodes) {
        return nodes.stream().map(node -> node.getHostAddress(false)).toList();
    }
}
