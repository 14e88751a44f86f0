"""The names of the PostgreSQL tables and columns that one source table gets."""

from dataclasses import dataclass
from functools import cached_property

from messina.model.event import Scope
from messina.model.names import TableName
from messina.model.table import Column, RowShape, Table
from messina.postgres.natural_types import natural_type, wire_type
from messina.postgres.sql import identifier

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
    "kafka_topic": "text",
    "kafka_partition": "bigint",
    "kafka_offset": "bigint",
}
"""The event's fields that the stage keeps as they are, and where Kafka had it, with their types."""


def stage_schema(name: TableName) -> str:
    return f"{name.keyspace}_stage"


def history_schema(name: TableName) -> str:
    return f"{name.keyspace}_history"


def stage_table(name: TableName) -> str:
    return identifier(stage_schema(name), name.table)


def journal_table(name: TableName) -> str:
    """That of the ordinary rows."""
    return identifier(stage_schema(name), f"{name.table}$journal")


def deletes_table(name: TableName) -> str:
    """Recent deletes of more than one row, which a late event may fall under."""
    return identifier(stage_schema(name), f"{name.table}$deletes")


def staged_key(column: Column) -> str:
    return identifier(f"primary_key_{column.field}")


def staged_cell(column: Column) -> str:
    return identifier(f"after_{column.field}")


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

    @property
    def name(self) -> str:
        """The replica's and the history's, unquoted and without a schema."""
        return self.source.table + ("_static" if self.shape.static else "")

    def _table(self, schema: str, suffix: str = "") -> str:
        return identifier(schema, self.name + suffix)

    @property
    def replica(self) -> str:
        return self._table(self.source.keyspace)

    @property
    def history(self) -> str:
        return self._table(history_schema(self.source))

    @property
    def journal(self) -> str:
        """Each row's recent events, each with the row's whole state after it."""
        return self._table(stage_schema(self.source), "$journal")

    @property
    def expiries(self) -> str:
        """When something in a row next expires."""
        return self._table(stage_schema(self.source), "$expiries")

    @property
    def rechecks(self) -> str:
        """Rows to be read from the source."""
        return self._table(stage_schema(self.source), "$rechecks")

    @cached_property
    def keys(self) -> list[str]:
        """The key's wire values, named alike in the stage, the journal and the rechecks."""
        return [staged_key(column) for column in self.shape.key]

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
        tests = []
        for column in self.shape.key:
            natural = natural_type(column)
            found = (natural.inexact, natural.equals_another)
            tests += [test.format(staged_key(column)) for test in found if test]
        return " OR ".join(tests) or None

    @cached_property
    def identity(self) -> list[str]:
        """The replica's primary key."""
        names = [identifier(column.name) for column in self.shape.key]
        return [*names, "_variant"] if self.ambiguous_key else names


def targets(table: Table) -> list[Target]:
    return [Target(shape) for shape in table.shapes]


def relations(table: Table) -> list[str]:
    """Those of its tables whose names another source table could also need."""
    shown = (name for target in targets(table) for name in (target.replica, target.history))
    return [*shown, stage_table(table.name)]
