"""The schema and topology that a backup keeps beside its files."""

from collections.abc import Sequence
from typing import Literal, get_args
from uuid import UUID

from pydantic import Field

from messina.backup.repository.documents import Document, Part
from messina.clients.scylla.release import Release
from messina.model import cql_text
from messina.model.names import TableName
from messina.model.types import CqlType, UserTypes, parse_type

SCRATCH_KEYSPACE = "messina_scratch"
"""Holds copies for a drill or for an undo, and the self-test's tables."""
ScratchTable = Literal["messina_scratch_drill", "messina_scratch_undone"]
"""The names of those copies. One that has a user type must be in its table's own keyspace."""


def is_scratch(name: TableName) -> bool:
    """Such a table is never backed up, and the next run drops it."""
    return name.keyspace == SCRATCH_KEYSPACE or name.table in get_args(ScratchTable)


class TableRef(Part):
    """A table, and the id that tells its directory from those of dropped namesakes."""

    keyspace: str
    table: str
    id: UUID

    @property
    def name(self) -> TableName:
        return TableName(self.keyspace, self.table)

    @property
    def directory(self) -> str:
        return f"{self.keyspace}/{self.table}-{self.id.hex}"


class Statement(Part):
    """A row of DESCRIBE SCHEMA WITH INTERNALS. `cql` may hold several statements."""

    keyspace: str | None
    type: str
    name: str
    cql: str


class CatalogColumn(Part):
    type: str
    kind: str
    position: int
    order: str

    @property
    def in_key(self) -> bool:
        return self.kind in ("partition_key", "clustering")

    @property
    def place(self) -> tuple[str, int, str]:
        return self.kind, self.position, self.order


class CatalogTable(Part):
    ref: TableRef
    columns: dict[str, CatalogColumn]
    dropped_columns: tuple[str, ...] = ()
    cdc: dict[str, str] | None = None
    """None while CDC is off."""
    tombstone_gc: dict[str, str] | None = None
    rate_limit: dict[str, str] | None = None
    """Its `per_partition_rate_limit`."""
    derived: tuple[Statement, ...] = ()
    """Its views and indexes."""

    @property
    def views(self) -> tuple[TableName, ...]:
        """These include the views behind its indexes."""
        names = (f"{row.name}_index" if row.type == "index" else row.name for row in self.derived)
        return tuple(TableName(self.ref.keyspace, name) for name in names)

    @property
    def partition_key(self) -> list[str]:
        return self._of_kind("partition_key")

    @property
    def primary_key(self) -> list[str]:
        return self.partition_key + self._of_kind("clustering")

    def _of_kind(self, kind: str) -> list[str]:
        names = (name for name, column in self.columns.items() if column.kind == kind)
        return sorted(names, key=lambda name: self.columns[name].position)


class Definition(Part):
    """All that it takes to make one table again."""

    table: CatalogTable
    cql: str
    """Its CREATE TABLE, and the ALTER TABLE statements that tell of dropped columns."""
    types: tuple[Statement, ...]
    """The user types that it needs, each after those that it uses."""

    @property
    def user_types(self) -> UserTypes:
        return {row.name: cql_text.type_fields(row.cql) for row in self.types}

    @property
    def drop_times(self) -> dict[str, int]:
        """By column. A cell that is stamped no later went with it."""
        return cql_text.drop_times(self.cql)

    @property
    def options(self) -> dict[str, str]:
        """Each clause of its CREATE TABLE, by the option's name."""
        creation = cql_text.split_statements(self.cql)[:1]
        return dict(pair for text in creation for pair in cql_text.split_options(text)[1])

    def type_of(self, column: str) -> CqlType:
        return parse_type(self.table.columns[column].type, self.user_types)


class Node(Part):
    address: str
    datacenter: str | None
    rack: str | None
    tokens: tuple[int, ...]


class Catalog(Document):
    statements: tuple[Statement, ...]
    replication: dict[str, dict[str, str]]
    """By keyspace."""
    tables: dict[str, CatalogTable]
    """The users' base tables, by `keyspace.table`."""
    skipped: tuple[str, ...]
    nodes: dict[str, Node]
    """By host id."""
    witnesses: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    """For each table, tokens of partitions that a restore must bring back."""
    scylla_version: str = ""
    """Of the node that described it. Each share of a backup has its own node's."""
    tablet_keyspaces: tuple[str, ...] | None = None

    @property
    def release(self) -> Release:
        return Release.parse(self.scylla_version)

    def uses_tablets(self, keyspace: str) -> bool:
        if self.tablet_keyspaces is None:  # stored without it, from a release that always says
            return not any("'enabled': false" in row.cql for row in self.find(keyspace, "keyspace"))
        return keyspace in self.tablet_keyspaces

    def without_scratch(self) -> "Catalog":
        kept = {
            "statements": tuple(
                row
                for row in self.statements
                if not is_scratch(TableName(row.keyspace or "", row.name))
            ),
            "replication": {k: v for k, v in self.replication.items() if k != SCRATCH_KEYSPACE},
            "tables": {n: t for n, t in self.tables.items() if not is_scratch(t.ref.name)},
        }
        return self.model_copy(update=kept)

    def find(self, keyspace: str, kind: str) -> list[Statement]:
        return [row for row in self.statements if (row.keyspace, row.type) == (keyspace, kind)]

    def definition(self, name: TableName) -> Definition | None:
        if (table := self.tables.get(name.dotted)) is None:
            return None
        return definition_among(self.statements, table)

    def type_names(self, keyspace: str) -> list[str]:
        """Each user type comes after those that it uses."""
        return [row.name for row in self.find(keyspace, "type")]


def definition_among(statements: Sequence[Statement], table: CatalogTable) -> Definition:
    name = table.ref.name
    near = [row for row in statements if row.keyspace == name.keyspace]
    cql = "".join(row.cql for row in near if (row.type, row.name) == ("table", name.table))
    types, needed = [row for row in near if row.type == "type"], cql_text.names_in(cql)
    for row in reversed(types):
        if row.name in needed:
            needed |= cql_text.names_in(row.cql)
    return Definition(table=table, cql=cql, types=tuple(r for r in types if r.name in needed))
