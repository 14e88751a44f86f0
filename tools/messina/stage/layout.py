"""The names of the PostgreSQL tables and columns that one source table gets."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from messina.errors import MessinaError
from messina.model.event import Scope
from messina.model.names import TableName, spell
from messina.model.table import Column, RowShape, Table
from messina.postgres.natural_types import natural_type, wire_type
from messina.postgres.sql import MAX_NAME_BYTES, identifier

MAX_COLUMNS = 300
_MAX_TABLE_NAME = 46  # leaves room for `_static$rechecks`
_OURS = {"_exact", "_variant", "_valid_from", "_valid_to", "_deleted", "_correlation_id", "_origin"}
_POSTGRESQLS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

ENVELOPE = {
    "correlation_id": "text",
    "operation": "text",
    "scope": "text",
    "commit_timestamp": "bigint",
    "captured_at": "bigint",
    "format_version": "bigint",
    "touched": "text[]",
    "ttl": "bigint",
    "elements": "text",
    "clustering_range": "text",
    "row_key": "bytea",
    "row_key_end": "bytea",
}
"""The event's fields that the stage keeps as they are, with their types."""


def stage_schema(name: TableName) -> str:
    return f"{name.keyspace}_stage"


def history_schema(name: TableName) -> str:
    return f"{name.keyspace}_history"


def stage_table(name: TableName) -> str:
    return identifier(stage_schema(name), name.table)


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
"""When a SELECT last showed the row, which cannot tell whether it has a marker."""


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

    def _table(self, schema: str, suffix: str = "") -> str:
        static = "_static" if self.shape.static else ""
        return identifier(schema, self.source.table + static + suffix)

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


def check_replicable(table: Table) -> None:
    """Refuse, with the reason, a table that this layout cannot hold."""
    name = table.name
    problems = [problem for column in table.columns if (problem := _column_problem(column))]
    if name.is_cdc_log:
        problems = ["it is a CDC log"]
    if len(table.columns) > MAX_COLUMNS:
        problems.append(f"it has {len(table.columns)} columns, and the limit is {MAX_COLUMNS}")
    if len(name.table) > _MAX_TABLE_NAME:
        problems.append(f"its name is longer than {_MAX_TABLE_NAME} characters")
    if name.keyspace.startswith("pg_") or name.keyspace in ("cdc_metadata", "information_schema"):
        problems.append(f"the schema name {name.keyspace} is reserved in PostgreSQL")
    fields = Counter(column.field.lower() for column in table.columns)
    if alike := [spell(c.name) for c in table.columns if fields[c.field.lower()] > 1]:
        problems.append(f"the JDBC sink cannot tell the columns {' and '.join(alike)} apart")
    if problems:
        raise MessinaError(
            f"{name} cannot be replicated: {'; '.join(problems)}",
            "Change the table, or take it out of messina_tables.",
        )


def _column_problem(column: Column) -> str | None:
    name = spell(column.name)
    if column.type.kind == "counter":
        return f"{name} is a counter, which ScyllaDB cannot log"
    if column.name in _OURS | _POSTGRESQLS:
        return f"the column name {name} is reserved in PostgreSQL"
    if len(column.name.encode()) > MAX_NAME_BYTES or "\0" in column.name:
        return f"PostgreSQL cannot hold the column name {name}: {MAX_NAME_BYTES} bytes, no U+0000"
    return None
