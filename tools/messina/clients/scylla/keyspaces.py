"""Which keyspaces have tablets, and making a keyspace for Messina's own tables."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Literal

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.schema import read_tablet_keyspaces

Layout = Literal["vnodes", "tablets"]

_MOST_REPLICAS = 3


def uses_tablets(cql: Cql, keyspace: str) -> bool:
    return keyspace in read_tablet_keyspaces(cql)


def create_own_keyspace(cql: Cql, name: str, layouts: Sequence[Layout]) -> None:
    """With the first layout, and the first number of replicas, that the cluster's rules allow.

    A cluster may enforce tablets, and may demand one replica of each tablet in each rack.
    """
    places = [(host.datacenter, host.rack) for host in cql.cluster.metadata.all_hosts()]
    nodes = Counter(datacenter for datacenter, _ in places)
    usual = {datacenter: min(count, _MOST_REPLICAS) for datacenter, count in nodes.items()}
    one_in_each_rack = Counter(datacenter for datacenter, _ in set(places))
    refusals = []
    for layout, factors in product(layouts, (usual, one_in_each_rack)):
        replication = {"class": "NetworkTopologyStrategy", **factors}
        try:
            cql.execute(
                f"CREATE KEYSPACE IF NOT EXISTS {name} WITH replication = %s AND tablets = %s",
                [replication, {"enabled": "true" if layout == "tablets" else "false"}],
            )
        except CqlRefusedError as error:
            refusals.append(error)
        else:
            return
    raise refusals[0]
