"""Taking a node out of the ring, and tidying up after one has joined."""

import re
import socket
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.rest import Rest
from messina.clients.scylla.schema import read_replication
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts

_CONNECT_SECONDS = 5
_LONGEST_SECONDS = 7 * 24 * 3600
_SCYLLAS_OWN = re.compile(
    r"audit|system(_(auth|distributed(_everywhere)?|replicated_keys|traces))?"
)


def check_removable(rest: Rest, login: ScyllaSettings, address: str, *, dead: bool) -> str | None:
    """Ask a peer. Return the node's host id, or None if it has left already."""
    if (member := rest.member_at(address)) is None:
        _refuse_if_serving(address, login.port)
        return None
    host_id, address = member
    down = rest.down_members()
    if others := [other for other in down if other != address]:
        raise MessinaError(f"{', '.join(others)} is down", "Bring every other node back first.")
    if dead != (address in down):
        raise MessinaError(
            f"Its peers see {address} as {'up' if dead else 'down'}",
            "Pass -e leaving_is_dead=true only for a node that will never run again.",
        )
    with Cql(login) as cql:
        places = cql.read_system("SELECT host_id, data_center FROM system.peers")
        places += cql.read_system("SELECT host_id, data_center FROM system.local")
        keyspaces = read_replication(cql)
    staying = Counter(datacenter for found, datacenter in places if str(found) != host_id)
    refuse_too_few_nodes(keyspaces, staying)
    return host_id


def _refuse_if_serving(address: str, port: int) -> None:
    """Or a node that the ring knows by another address would be stopped with its rows."""
    with suppress(OSError), socket.create_connection((address, port), _CONNECT_SECONDS):
        raise MessinaError(
            f"{address} serves CQL, but the ring has no member at that address",
            "Set its messina_address to the one that `nodetool status` shows.",
        )


def refuse_too_few_nodes(keyspaces: Mapping[str, Mapping[str, str]], staying: Counter[str]) -> None:
    """`staying` counts the nodes of each datacenter."""
    room = {"replication_factor": staying.total()}
    short = sorted(
        keyspace
        for keyspace, options in keyspaces.items()
        if not _SCYLLAS_OWN.fullmatch(keyspace)
        and any(n.isdigit() and int(n) > room.get(at, staying[at]) for at, n in options.items())
    )
    if short:
        raise MessinaError(
            f"Too few nodes would be left for the replicas of {', '.join(short)}",
            "Add a node first, or lower their replication factor.",
        )


def decommission(rest: Rest) -> None:
    """On the node itself. It joins a decommission that an earlier run began."""
    if rest.operation_mode() == "NORMAL":
        rest.decommission(_LONGEST_SECONDS)
    for _ in attempts(_LONGEST_SECONDS, 5):
        if (mode := rest.operation_mode()) != "LEAVING":
            break
    if mode != "DECOMMISSIONED":
        raise UnavailableError(
            f"The node has not left: it is {mode}",
            "See `journalctl -u scylla-server` on that node.",
        )


def remove_dead(rest: Rest, host_id: str) -> None:
    rest.remove_dead_node(host_id, _LONGEST_SECONDS)


def clean_up(rest: Rest) -> None:
    """Rows that a node no longer owns miss their deletes, and would return if it did again."""
    for keyspace in rest.vnode_keyspaces():
        rest.clean_up(keyspace, _LONGEST_SECONDS)
