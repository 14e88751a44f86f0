"""A peer's steps in the replacement of a node."""

from messina.backup.cluster import following
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.lock import look
from messina.clients.scylla.rest import Rest
from messina.config.settings import Settings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.recovery.connection import connect
from messina.recovery.node_preparation import refuse_only_copies
from messina.recovery.table import filling, preparation

_NOTICE_SECONDS = 180


def check_replaceable(settings: Settings, address: str) -> str:
    """Return its host id."""
    with connect(settings) as cluster:
        member, down = _rest(cluster).member_at(address), _rest(cluster).down_members()
        refuse_only_copies(read_catalog(cluster.cql))
        run = look(cluster.repository).live
    if run and run.purpose != _purpose(address):
        raise MessinaError(f"The cluster is busy with a {run}", "Wait for it to end.")
    if others := sorted(set(down) - set(member or ())):
        raise MessinaError(
            f"{', '.join(others)} is down too, so some rows may have no quorum left",
            "Bring it back first. If it is lost as well, use cluster.yml.",
        )
    if member is None:
        raise MessinaError(
            f"The cluster has no node at {address}",
            "A new machine must take the address of the one that it replaces.",
        )
    return member[0]


def await_state(settings: Settings, address: str, *, down: bool) -> None:
    with connect(settings) as cluster:
        for _ in attempts(_NOTICE_SECONDS, 1):
            known_as = (_rest(cluster).member_at(address) or [address])[-1]
            if (known_as in _rest(cluster).down_addresses()) == down:
                return
    raise UnavailableError(
        f"Its peers still see {address} as {'up' if down else 'down'}", "Run this again."
    )


def repair_after(settings: Settings, address: str) -> list[str]:
    """A replacement copies each row from one peer, which may have missed a write."""
    await_state(settings, address, down=False)
    with connect(settings) as cluster:
        if run := following.join(cluster.repository, _purpose(address), quiet):
            return list(run.summary)
        with cluster.leading(_purpose(address), quiet) as leader:
            live = read_catalog(cluster.cql)
            preparation.require_every_node(leader, live)
            for table in live.tables.values():
                filling.repair(leader, sorted(live.nodes), table)
            summary = (
                f"Replaced {address} from its peers, and repaired {len(live.tables)} table(s)."
            )
            leader.lock.note(summary=(summary,))
    return [summary]


def _purpose(address: str) -> str:
    return f"repair after the replacement of {address}"


def _rest(cluster: Cluster) -> Rest:
    if cluster.worker is None:
        raise MessinaError("This step needs a node's REST API", "Run it on a ScyllaDB node.")
    return cluster.worker.rest
