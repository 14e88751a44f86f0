"""A table that another tool fills, where a settle time tells lag from damage."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import psycopg

from messina.clients.postgres.connection import Connection, value
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_table
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName, spell
from messina.model.table import Column, RowShape, Table
from messina.pipeline.compare.mirror import pair_up, postgres_columns
from messina.pipeline.compare.stored import PostgresColumn
from messina.pipeline.reconcile import checkpoint
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.state import catalog, migrate

ColumnMap = Mapping[str, str | None]
"""From the source's name to PostgreSQL's, or to None for a column that is not compared."""


@dataclass(frozen=True)
class Against:
    """What the user says of such a table."""

    relation: str
    settle: float = 30
    column_map: ColumnMap = field(default_factory=dict)


@dataclass
class Foreign(Copy):
    settle: float

    @classmethod
    def open(
        cls, db: Connection, cql: Cql, name: TableName, against: Against, *, as_last_mapped: bool
    ) -> "Foreign":
        relation, table = _resolve(db, against.relation), read_table(cql, name)
        present = postgres_columns(db, relation)
        _make_audit_tables(db, relation)
        given = against.column_map
        if as_last_mapped and not given:
            given = checkpoint.last_column_map(db, name, relation)
        places = _match(table, relation, present, given)
        # Other tools repeat a static value in each row, as a SELECT does.
        compared = tuple(column for column in table.cells if column in places)
        ignored = (c for c in table.cells if c not in places and c.type.kind != "counter")
        shape = RowShape(
            replace(table, excluded=tuple(ignored)), False, table.primary_key, compared
        )
        mirror = pair_up(shape, relation, [places[c] for c in shape.columns], in_replica=False)
        return cls(db, [mirror], against.settle, target=relation, column_map=dict(given))

    def wait_past(self, moment: int) -> None:
        time.sleep(max((moment - clock.now()) / clock.SECOND + self.settle, 0))


def _resolve(db: Connection, spelling: str) -> str:
    try:
        found = value(
            db,
            """SELECT format('%I.%I', nspname, relname) FROM pg_class
            JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE pg_class.oid = to_regclass($1)""",
            spelling,
        )
    except (psycopg.errors.InvalidName, psycopg.errors.SyntaxError, psycopg.NotSupportedError):
        found = None
    if not found:
        raise MessinaError(
            f"PostgreSQL has no table {spelling}",
            'Write schema.table, and quote a mixed-case part: shop."UserEvents".',
        )
    return str(found)


def _make_audit_tables(db: Connection, relation: str) -> None:
    """Not under a running pipeline, whose services may be of an older version."""
    if not migrate.is_current(db):
        if migrate.stored_version(db) and catalog.has_any_table(db):
            migrate.require_current(db)
        migrate.migrate(db)
    ours = """SELECT table_name FROM cdc_metadata.layer_columns
        WHERE to_regclass(relation) = $1::regclass"""
    if owner := value(db, ours, relation):
        raise MessinaError(f"{relation} is filled by Messina, from {owner}", "Leave out --against.")


def _match(
    table: Table, relation: str, present: Mapping[str, PostgresColumn], given: ColumnMap
) -> dict[Column, PostgresColumn]:
    named = {_find(table, name): wanted for name, wanted in given.items()}
    places: dict[Column, PostgresColumn] = {}
    for column in table.columns:
        wanted = named.get(column, column.name)
        _check(table, column, ignored=wanted is None)
        if wanted is not None:
            if (found := _by_name(present, wanted)) is None:
                raise MessinaError(
                    f"{relation} has no column {spell(wanted)}",
                    f"Name the right one with --map {column.name}=NAME"
                    + ("." if column.is_key else f", or add --ignore {column.name}."),
                )
            if present[found] in places.values():
                raise MessinaError(f"Two columns are mapped to {spell(found)}", "Correct --map.")
            places[column] = present[found]
    return places


def _check(table: Table, column: Column, *, ignored: bool) -> None:
    if ignored and column.is_key:
        raise MessinaError(
            f"{spell(column.name)} is in the primary key, so it cannot be ignored",
            "If PostgreSQL has another name for it, use --map.",
        )
    if column.type.kind == "counter" and not ignored:
        raise MessinaError(
            f"{spell(column.name)} is a counter, which Messina does not compare",
            f"Add --ignore {column.name} to compare the keys alone.",
        )
    if column in table.partition_key and column.type.kind == "decimal":
        raise MessinaError(
            f"{table.name} cannot be compared with another tool's table: its partition key has a"
            " decimal, so 1.0 and 1.00 are two partitions, and one number to PostgreSQL"
        )


def _find(table: Table, name: str) -> Column:
    columns = {column.name: column for column in table.columns}
    if (found := _by_name(columns, name)) is None:
        raise MessinaError(f"{table.name} has no column {name}", "Correct --map or --ignore.")
    return columns[found]


def _by_name(known: Mapping[str, object], name: str) -> str | None:
    """The name itself, or else the only one that differs from it in case or quotes."""
    for spelling in (name, name.strip('"')):
        if spelling in known:
            return spelling
    alike = [other for other in known if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None
