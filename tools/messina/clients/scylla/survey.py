"""What each node knows only for itself: its schema, and when it last emptied each table."""

import time
from collections import Counter, defaultdict
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple
from uuid import UUID

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import SCHEMA_VERSION
from messina.core.errors import UnavailableError
from messina.model import clock

# A dropped table is recorded as emptied in the year 9999, which toUnixTimestamp refuses.
TRUNCATIONS = (
    "SELECT table_uuid, blobAsBigint(timestampAsBlob(truncated_at)) FROM system.truncated"
    " PER PARTITION LIMIT 1"
)
_DROPPED_MILLISECONDS = 253_402_214_400_000
_ONE_TRUNCATION = 60 * clock.SECOND
_FRESH_SECONDS = _ANSWER_SECONDS = 1.0


class NodeState(NamedTuple):
    schema_version: UUID
    truncated_at: dict[UUID, int]
    """By table id."""


def ask_nodes(cql: Cql, seconds: float) -> dict[Any, NodeState]:
    """Of those in the local datacenter that answer in time."""
    asked = {
        host: [cql.ask_node(host, query, seconds) for query in (SCHEMA_VERSION, TRUNCATIONS)]
        for host in cql.cluster.metadata.all_hosts()
        if host.is_up
    }
    found = {}
    for host, (version, truncations) in asked.items():
        with suppress(UnavailableError):
            found[host] = NodeState(version()[0][0], _by_table(truncations()))
    return found


def _by_table(rows: list[Any]) -> dict[UUID, int]:
    milliseconds = clock.SECOND // 1000
    return {table: at * milliseconds for table, at in rows if at and at < _DROPPED_MILLISECONDS}


def _note(truncations: list[dict[Any, int]], node: Any, at: int) -> None:
    """A node keeps only its last time, and the nodes' times of one TRUNCATE differ a little."""
    last = truncations[-1] if truncations else {}
    if any(known.get(node) == at for known in reversed(truncations)):
        return
    if not last or node in last or at > max(last.values()) + _ONE_TRUNCATION:
        truncations.append({node: at})
    else:
        last[node] = at


class Survey:
    """Safe between threads."""

    def __init__(self, cql: Cql) -> None:
        self._cql = cql
        self._lock = Lock()
        self._fresh_until = 0.0
        self._truncations: defaultdict[UUID, list[dict[Any, int]]] = defaultdict(list)
        """By table, each TRUNCATE's time on each node."""
        self._version: UUID | None = None
        self._outdated: set[UUID | None] = set()
        self._was_outvoted = False

    def truncations(self, table: UUID) -> list[int]:
        """When the last node emptied it, for each time that this process knows of."""
        with self._lock:
            return [max(by_node.values()) for by_node in self._truncations[table]]

    def refresh(self) -> None:
        with self._lock:
            if time.monotonic() < self._fresh_until:
                return
            nodes = ask_nodes(self._cql, _ANSWER_SECONDS)
            for node, state in nodes.items():
                for table, at in state.truncated_at.items():
                    _note(self._truncations[table], node, at)
            if nodes:
                self._leave_a_lagging_node({h: state.schema_version for h, state in nodes.items()})
            self._fresh_until = time.monotonic() + _FRESH_SECONDS

    def _leave_a_lagging_node(self, versions: dict[Any, UUID]) -> None:
        """Versions have no order. A node lags if it stands still while most have an unseen one."""
        votes, own = Counter(versions.values()), versions.get(self._cql.system_node)
        ((common, most),) = votes.most_common(1)
        stands_still = self._was_outvoted and own == self._version
        if own not in (None, self._version):
            self._outdated.add(self._version)
            self._version = own
        self._was_outvoted = most > (votes[own] if own else 0)
        if self._was_outvoted and (stands_still or own is None) and common not in self._outdated:
            self._cql.chosen_node = next(host for host in versions if versions[host] == common)
