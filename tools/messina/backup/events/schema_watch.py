"""Noting each change to the definitions of the archived tables, as it happens."""

from collections.abc import Callable, Sequence
from threading import Event as Flag
from threading import Lock

from messina.backup.cluster.describe import read_definitions
from messina.backup.repository.catalog import Definition
from messina.backup.repository.schema_history import SchemaVersion
from messina.clients.scylla import schema
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import SharedSource
from messina.config.services import ScyllaSettings
from messina.core.service import Job
from messina.model import clock
from messina.model.names import TableName

_LOOK_SECONDS = 0.2


class SchemaWatch:
    """One thread watches, and another takes what it saw to the archive."""

    def __init__(self, tables: Callable[[], Sequence[TableName]]) -> None:
        self._tables = tables
        self._seen: dict[TableName, list[SchemaVersion]] = {}
        self._changed: set[str] = set()
        self._schema_version: object = None
        self._lock = Lock()

    def watch(self, settings: ScyllaSettings, stop: Flag) -> None:
        with SharedSource(settings) as source:
            job = Job("watching the schema", retry_seconds=1)
            job.repeat(lambda: self.look(source.session().cql), stop)

    def look(self, cql: Cql) -> float:
        self._follow_the_list()
        began, version = clock.now(), schema.read_schema_version(cql)
        found: dict[TableName, SchemaVersion] = {}
        if version != self._schema_version:
            definitions = read_definitions(cql, list(self._seen))
            found = {name: _version(cql, definitions.get(name)) for name in self._seen}
            if schema.read_schema_version(cql) != version:
                return 0  # what was read may be of two schemas
        with self._lock:
            for name, seen in self._seen.items():
                if name in found and not (seen and seen[-1].is_like(found[name])):
                    seen.append(found[name])
                    self._changed.add(name.dotted)
                else:
                    seen[-1] = seen[-1].model_copy(update={"seen_until": began})
        self._schema_version = version
        return _LOOK_SECONDS

    def _follow_the_list(self) -> None:
        if self._seen.keys() != set(tables := self._tables()):
            with self._lock:
                self._seen = {table: self._seen.get(table, []) for table in tables}
            self._schema_version = None

    def seen(self, table: TableName) -> list[SchemaVersion]:
        with self._lock:
            return list(self._seen.get(table, ()))

    def forget(self, table: TableName, count: int) -> None:
        """Those that are archived. The last stays, to be compared with."""
        with self._lock:
            del self._seen.get(table, [])[: max(count - 1, 0)]

    def take_changed(self) -> set[str]:
        with self._lock:
            changed, self._changed = self._changed, set()
        return changed


def _version(cql: Cql, definition: Definition | None) -> SchemaVersion:
    written: list[int] = []
    if definition:
        table, types = definition.table, [row.name for row in definition.types]
        written = schema.read_write_times(cql, table.ref.name, table.views, types)
    at = clock.now()
    return SchemaVersion(since=at, seen_until=at, definition=definition, written=tuple(written))
