"""Which replicas the snapshots may have missed, since their tablets moved meanwhile."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple
from uuid import UUID

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.orders import Health
from messina.backup.create.pausing import tablets_held
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.drafts import Moves
from messina.clients.scylla.cql import Cql
from messina.core.errors import MessinaError

_TABLETS = "SELECT table_id, last_token, replicas, new_replicas FROM system.tablets"
_BALANCING = "SELECT tablet_balancing_enabled FROM system.topology WHERE key = 'topology' LIMIT 1"


class _Tablet(NamedTuple):
    """A replica is a host and a shard."""

    last_token: int
    replicas: frozenset[tuple[UUID, int]]
    staying: frozenset[tuple[UUID, int]]
    """Less one that is on its way elsewhere, whose files may be gone already."""


@contextmanager
def tablets_watched(
    leader: Leader, cql: Cql, nodes: Mapping[str, Health], catalog: Catalog
) -> Iterator[dict[str, Moves]]:
    """Hold the tablets if they will be held. The end fills in, by table, those that moved.

    They are compared even so, since the pause does not stop a node from being drained.
    """
    moved: dict[str, Moves] = {}
    ids = {n: t.ref.id for n, t in catalog.tables.items() if catalog.uses_tablets(t.ref.keyspace)}
    if not ids:
        yield moved
        return
    with tablets_held(leader, nodes, lambda: _is_balancing(cql)) as is_held:
        before = _read(cql)
        yield moved
        after = _read(cql)
    if before is not None and after is not None:
        found = {name: _moves(before[table], after[table]) for name, table in ids.items()}
        moved |= {name: moves for name, moves in found.items() if moves}
    elif not is_held:
        moved |= dict.fromkeys(ids, ((),))


def _is_balancing(cql: Cql) -> bool | None:
    with suppress(MessinaError):
        return all(enabled is not False for (enabled,) in cql.read_system(_BALANCING))
    return None


def _read(cql: Cql) -> dict[UUID, list[_Tablet]] | None:
    """Each table's, in the order of their tokens."""
    try:
        rows = cql.read_system(_TABLETS)
    except MessinaError:
        return None
    tablets = defaultdict(list)
    for table, last_token, replicas, new_replicas in rows:
        if replicas:  # a table that shares another's tablets has none
            now = frozenset(replicas)
            tablets[table].append(_Tablet(last_token, now, now.intersection(new_replicas or now)))
    return tablets


def _moves(before: list[_Tablet], after: list[_Tablet]) -> Moves:
    """By token, as tablets may have been split or merged."""
    found = set()
    ends = [[tablet.last_token for tablet in tablets] for tablets in (before, after)]
    for token in {*ends[0], *ends[1]} if before and after else ():
        old, new = before[bisect_left(ends[0], token)], after[bisect_left(ends[1], token)]
        if left := old.replicas - new.staying:
            found.add(tuple(sorted(str(host) for host, _ in left)))
    return tuple(sorted(found))
