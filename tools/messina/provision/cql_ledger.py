"""The record, kept in the cluster, of which statements of which CQL files have been applied."""

from collections import Counter
from typing import NamedTuple

from messina.scylla.cql import Cql

_KEYSPACE = "messina_provision"
_TABLE = "statements_v1"
_NAME = f"{_KEYSPACE}.{_TABLE}"
_MOST_REPLICAS = 3


class Entry(NamedTuple):
    file: str
    """The name alone, since each controller keeps its files in another place."""
    digest: str
    occurrence: int
    """Tells apart the repeats of one statement."""


class Ledger:
    def __init__(self, cql: Cql) -> None:
        self._cql = cql

    def read(self) -> dict[Entry, bool]:
        """Return each statement that was begun, and whether it is known to have been applied."""
        if not self._exists():
            return {}
        rows = self._cql.execute(f"SELECT file, digest, occurrence, applied_at FROM {_NAME}")
        return {Entry(*key): applied_at is not None for *key, applied_at in rows}

    def create(self) -> None:
        if self._exists():
            return
        nodes = Counter(host.datacenter for host in self._cql.cluster.metadata.all_hosts())
        replication = {"class": "NetworkTopologyStrategy"} | {
            datacenter: str(min(count, _MOST_REPLICAS)) for datacenter, count in nodes.items()
        }
        self._cql.execute(
            f"CREATE KEYSPACE IF NOT EXISTS {_KEYSPACE} WITH replication = %s", [replication]
        )
        self._cql.execute(
            f"CREATE TABLE IF NOT EXISTS {_NAME} (file text, digest text, occurrence int,"
            " applied_at timestamp, PRIMARY KEY (file, digest, occurrence))"
        )

    def begin(self, entry: Entry) -> None:
        self._cql.execute(
            f"INSERT INTO {_NAME} (file, digest, occurrence) VALUES (%s, %s, %s)", entry
        )

    def finish(self, entry: Entry) -> None:
        self._cql.execute(
            f"UPDATE {_NAME} SET applied_at = toTimestamp(now())"
            " WHERE file = %s AND digest = %s AND occurrence = %s",
            entry,
        )

    def forget(self, entry: Entry) -> None:
        self._cql.execute(
            f"DELETE FROM {_NAME} WHERE file = %s AND digest = %s AND occurrence = %s", entry
        )

    def _exists(self) -> bool:
        query = (
            "SELECT table_name FROM system_schema.tables"
            " WHERE keyspace_name = %s AND table_name = %s"
        )
        return bool(self._cql.read_system(query, [_KEYSPACE, _TABLE]))
