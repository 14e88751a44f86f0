"""The record, kept in the cluster, of which statements of which CQL files have been applied."""

from typing import NamedTuple

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.keyspaces import create_own_keyspace
from messina.clients.scylla.schema import read_table_ids
from messina.model.names import TableName

_KEYSPACE = "messina_provision"
_TABLE = "statements_v1"
_NAME = f"{_KEYSPACE}.{_TABLE}"
LEDGER = TableName(_KEYSPACE, _TABLE)


class AppliedStatement(NamedTuple):
    file: str
    """The name alone, since each controller keeps its files in another place."""
    digest: str
    occurrence: int
    """Tells apart the repeats of one statement."""


class Ledger:
    def __init__(self, cql: Cql) -> None:
        self._cql = cql

    def read(self) -> dict[AppliedStatement, bool]:
        """Return each statement that was begun, and whether it is known to have been applied."""
        if not self._exists():
            return {}
        rows = self._cql.execute(f"SELECT file, digest, occurrence, applied_at FROM {_NAME}")
        return {AppliedStatement(*key): applied_at is not None for *key, applied_at in rows}

    def create(self) -> None:
        if self._exists():
            return
        # Every release can restore into vnodes.
        create_own_keyspace(self._cql, _KEYSPACE, ["vnodes", "tablets"])
        self._cql.execute(
            f"CREATE TABLE IF NOT EXISTS {_NAME} (file text, digest text, occurrence int,"
            " applied_at timestamp, PRIMARY KEY (file, digest, occurrence))"
        )

    def begin(self, entry: AppliedStatement) -> None:
        self._cql.execute(
            f"INSERT INTO {_NAME} (file, digest, occurrence) VALUES (%s, %s, %s)", entry
        )

    def finish(self, entry: AppliedStatement) -> None:
        self._cql.execute(
            f"UPDATE {_NAME} SET applied_at = toTimestamp(now())"
            " WHERE file = %s AND digest = %s AND occurrence = %s",
            entry,
        )

    def forget(self, entry: AppliedStatement) -> None:
        self._cql.execute(
            f"DELETE FROM {_NAME} WHERE file = %s AND digest = %s AND occurrence = %s", entry
        )

    def _exists(self) -> bool:
        return _TABLE in read_table_ids(self._cql, _KEYSPACE)
