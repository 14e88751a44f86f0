"""Whether the nodes that gave their share hold every write that a quorum acknowledged."""

from collections.abc import Collection

from messina.backup.repository.catalog import Catalog


def holds_quorums(
    catalog: Catalog, keyspace: str, missing: Collection[str], left_out: Collection[str] = ()
) -> bool:
    """`missing` are hosts, and `left_out` datacenters.

    Assume the worst placement that the replication allows, as tablets can be anywhere.
    """
    absent = {*missing, *(h for h, node in catalog.nodes.items() if node.datacenter in left_out)}
    if not absent:
        return True
    options = catalog.replication[keyspace]
    factors = {key: value for key, value in options.items() if key != "class"}
    if not (factors and catalog.nodes.keys() >= absent):
        return False
    if options["class"].endswith("SimpleStrategy"):
        return len(absent) * 2 < min(int(factors["replication_factor"]), len(catalog.nodes))
    # In each datacenter, since a write may have been acknowledged at LOCAL_QUORUM.
    for datacenter, wanted in factors.items():
        racks = {h: node.rack for h, node in catalog.nodes.items() if node.datacenter == datacenter}
        if datacenter in left_out or not (lost := [racks[h] for h in absent if h in racks]):
            continue
        if not wanted.isdigit():
            return False
        factor = min(int(wanted), len(racks))
        one_to_a_rack = len(set(racks.values())) >= factor
        if factor and len(set(lost) if one_to_a_rack else lost) * 2 >= factor:
            return False
    return True


def has_replicas_in(catalog: Catalog, keyspace: str, datacenters: Collection[str]) -> bool:
    options = catalog.replication[keyspace]
    if not options["class"].endswith("NetworkTopologyStrategy"):
        return True
    return any(options.get(datacenter, "0") != "0" for datacenter in datacenters)
