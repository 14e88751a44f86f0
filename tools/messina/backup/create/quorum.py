"""Whether a backup that lacks nodes still holds a quorum of every range."""

from collections.abc import Collection, Mapping

from messina.backup.repository.catalog import Catalog


def short_keyspaces(catalog: Catalog, missing: Collection[str]) -> tuple[str, ...]:
    """Assume the worst placement that the replication allows, as tablets can be anywhere."""
    used = {table.ref.keyspace for table in catalog.tables.values()}
    return tuple(
        keyspace
        for keyspace in sorted(used if missing else ())
        if not _holds_quorums(catalog.replication[keyspace], catalog, missing)
    )


def _holds_quorums(options: Mapping[str, str], catalog: Catalog, missing: Collection[str]) -> bool:
    factors = {key: value for key, value in options.items() if key != "class"}
    if not (factors and all(map(str.isdigit, factors.values()))):
        return False
    if not catalog.nodes.keys() >= set(missing):
        return False
    if options["class"].endswith("SimpleStrategy"):
        factor = min(int(factors["replication_factor"]), len(catalog.nodes))
        return len(missing) * 2 < factor
    # In each datacenter, since a write may have been acknowledged at LOCAL_QUORUM.
    for datacenter, wanted in factors.items():
        racks = {h: node.rack for h, node in catalog.nodes.items() if node.datacenter == datacenter}
        lost = [racks[host] for host in missing if host in racks]
        factor = min(int(wanted), len(racks))
        one_to_a_rack = len(set(racks.values())) >= factor
        if factor and len(set(lost) if one_to_a_rack else lost) * 2 >= factor:
            return False
    return True
