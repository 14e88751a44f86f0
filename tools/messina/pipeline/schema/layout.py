"""The names of the PostgreSQL tables and columns that one source table gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import identifier, relation
from messina.model.event import Scope
from messina.model.names import TableName
from messina.model.table import Column, RowShape, Table

ENVELOPE = {
    "correlation_id": "text",
    "operation": "text",
    "scope": "text",
    "commit_timestamp": "bigint",
    "captured_at": "bigint",
    "format_version": "bigint",
    "touched": "text[]",
    "hidden_value": "boolean",
    "ttl": "bigint",
    "elements": "text",
    "clustering_range": "text",
    "row_key": "bytea",
    "row_key_end": "bytea",
    "arrived_at": "bigint",
    "kafka_topic": "text",
    "kafka_partition": "bigint",
    "kafka_offset": "bigint",
}
"""The event's fields that the stage keeps as they are, and where Kafka had it, with their types."""
VERSION = {
    "_valid_from": "timestamptz",
    "_valid_to": "timestamptz",
    "_deleted": "boolean",
    "_correlation_id": "uuid",
    "_origin": "text",
}
"""What history has besides the replica's columns."""


def work_schema(name: TableName) -> str:
    """Holds promote's own tables, wherever the inventory puts the stage."""
    return f"{name.keyspace}_stage"


def schemas(table: Table) -> set[str]:
    to = table.destination
    return {to.replica.keyspace, to.history.keyspace, to.stage.keyspace, work_schema(table.name)}


def stage_table(table: Table) -> str:
    return relation(table.destination.stage)


def staged_name(column: Column) -> str:
    return f"{'primary_key' if column.is_key else 'after'}_{column.field}"


def stage_columns(table: Table) -> dict[str, str]:
    """Each one's unquoted name, with its type."""
    named = {staged_name(column): column for column in (*table.primary_key, *table.cells)}
    return {"origin": "text", **ENVELOPE, **{n: wire_type(c) for n, c in named.items()}}


def as_of_function(history: TableName) -> TableName:
    return TableName(history.keyspace, f"{history.table}_as_of")


def changes_function(replica: TableName) -> TableName:
    return TableName(replica.keyspace, f"{replica.table}_changes")


def signature(function: TableName) -> str:
    """Of either kind."""
    return f"{relation(function)}(timestamptz)"


def static_view(replica: TableName) -> TableName:
    return TableName(replica.keyspace, f"{replica.table}_with_static")


def journal_table(name: TableName) -> str:
    """That of the ordinary rows."""
    return identifier(work_schema(name), f"{name.table}$journal")


def deletes_table(name: TableName) -> str:
    """Recent deletes of more than one row, which a late event may fall under."""
    return identifier(work_schema(name), f"{name.table}$deletes")


def staged_column(column: Column) -> str:
    return identifier(staged_name(column))


def any_ambiguous(wire_values: Mapping[Column, str]) -> str | None:
    tests = []
    for column, value in wire_values.items():
        natural = natural_type(column)
        tests += [test.format(value) for test in (natural.inexact, natural.equals_another) if test]
    return " OR ".join(tests) or None


@dataclass(frozen=True)
class Slot:
    """The journal's columns for something that is written, carried forward, and may expire."""

    field: str
    wire_type: str

    @classmethod
    def of(cls, column: Column) -> "Slot":
        return cls(column.field, "jsonb" if column.type.multi_cell else wire_type(column))

    @property
    def value(self) -> str:
        return identifier(f"value_{self.field}")

    @property
    def touched(self) -> str:
        return identifier(f"touched_{self.field}")

    @property
    def expiry(self) -> str:
        return identifier(f"expiry_{self.field}")

    @property
    def change(self) -> str:
        """For a non-frozen collection, in place of `touched` and `expiry`."""
        return identifier(f"change_{self.field}")


MARKER = Slot("$marker", "bigint")
"""When an INSERT last made the row live, which it then is even with every column null."""
SEEN = Slot("$seen", "bigint")
"""When the row was last known to live by something unseen: a marker, or an excluded column."""
HIDDEN_FOR_EVER = 2**63 - 1
"""In its place, for a value that no event shows."""


@dataclass(frozen=True, eq=False)
class Target:
    """Where one kind of row goes."""

    shape: RowShape

    @property
    def scope(self) -> Scope:
        return "STATIC" if self.shape.static else "ROW"

    @property
    def source(self) -> TableName:
        return self.shape.table.name

    def _of_this_kind(self, name: TableName) -> TableName:
        return TableName(name.keyspace, name.table + ("_static" if self.shape.static else ""))

    def _work_table(self, suffix: str) -> str:
        return identifier(work_schema(self.source), self._of_this_kind(self.source).table + suffix)

    @property
    def replica_name(self) -> TableName:
        return self._of_this_kind(self.shape.table.destination.replica)

    @property
    def history_name(self) -> TableName:
        return self._of_this_kind(self.shape.table.destination.history)

    @property
    def replica(self) -> str:
        return relation(self.replica_name)

    @property
    def history(self) -> str:
        return relation(self.history_name)

    @property
    def stage(self) -> str:
        return stage_table(self.shape.table)

    @property
    def journal(self) -> str:
        """Each row's recent events, each with the row's state after it. See `collection_state`."""
        return self._work_table("$journal")

    @property
    def expiries(self) -> str:
        """When something in a row next expires."""
        return self._work_table("$expiries")

    @property
    def rechecks(self) -> str:
        """Rows to be read from the source."""
        return self._work_table("$rechecks")

    @property
    def changes(self) -> str:
        """The keys that recent batches changed in the replica."""
        return self._work_table("$changes")

    @property
    def work_tables(self) -> list[str]:
        return [self.journal, self.expiries, self.rechecks, self.changes]

    @cached_property
    def keys(self) -> list[str]:
        """The key's wire values, named alike in the stage, the journal and the rechecks."""
        return [staged_column(column) for column in self.shape.key]

    @cached_property
    def scalars(self) -> list[Slot]:
        return [Slot.of(column) for column in self.shape.cells if not column.type.multi_cell]

    @cached_property
    def collections(self) -> list[Slot]:
        return [Slot.of(column) for column in self.shape.cells if column.type.multi_cell]

    @cached_property
    def current_cells(self) -> list[Slot]:
        return [Slot.of(column) for column in self.shape.cells if not column.retired]

    @cached_property
    def retired(self) -> list[Slot]:
        return [Slot.of(column) for column in self.shape.cells if column.retired]

    @cached_property
    def slots(self) -> list[Slot]:
        return [MARKER, SEEN, *self.scalars]

    @cached_property
    def ambiguous_key(self) -> str | None:
        """SQL that is true of a key which PostgreSQL could take for another, if any can be."""
        return any_ambiguous({column: staged_column(column) for column in self.shape.key})

    @cached_property
    def identity(self) -> list[str]:
        """The replica's primary key."""
        names = [identifier(column.name) for column in self.shape.key]
        return [*names, "_variant"] if self.ambiguous_key else names

    @cached_property
    def values(self) -> list[str]:
        """The replica's other columns."""
        return [*(identifier(column.name) for column in self.shape.cells), "_exact"]

    @cached_property
    def columns(self) -> dict[str, str]:
        """The replica's, each by its unquoted name, with its type."""
        columns = {c.name: natural_type(c).name for c in self.shape.key + self.shape.cells}
        return columns | {"_exact": "jsonb"} | ({"_variant": "bytea"} if self.ambiguous_key else {})


def targets(table: Table) -> list[Target]:
    return [Target(shape) for shape in table.shapes]


def shown_tables(table: Table) -> list[str]:
    """Replica and history, in the order in which to lock them."""
    return [name for target in targets(table) for name in (target.history, target.replica)]


def relations(table: Table) -> list[str]:
    """Those of its tables whose names another source table could also need."""
    return [*shown_tables(table), stage_table(table)]


def all_tables(table: Table) -> list[str]:
    work = [name for t in targets(table) for name in t.work_tables]
    return [*relations(table), *work, deletes_table(table.name)]
