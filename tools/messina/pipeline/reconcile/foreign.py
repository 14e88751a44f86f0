"""A table that another tool fills, where a settle time tells lag from damage."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import psycopg

from messina.clients.postgres.connection import Connection, reason, value
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import spell
from messina.model.table import Column, RowShape, Table
from messina.pipeline.compare.columns import (
    PostgresColumn,
    has_pages,
    postgres_columns,
    require_readable,
)
from messina.pipeline.compare.documents import by_name
from messina.pipeline.compare.mirror import pair_up
from messina.pipeline.reconcile import checkpoint, soft_delete
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.obstacles import Obstacles, Survey, filled_from
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.reconcile.soft_delete import SoftDelete
from messina.pipeline.state import catalog, migrate

ColumnMap = Mapping[str, str | None]
"""From the source's name to PostgreSQL's, or to None for a column that is not compared."""
_SOFT_DELETE = ""
"""A run's stored column map has what --soft-delete said under this name, which no column has."""


@dataclass(frozen=True)
class Against:
    """What the user says of such a table."""

    relation: str
    settle: float = 30
    column_map: ColumnMap = field(default_factory=dict)
    soft_delete: str | None = None


@dataclass
class Foreign(Copy):
    settle: float
    mark: SoftDelete | None = None

    @classmethod
    def open(
        cls, db: Connection, table: Table, against: Against, *, as_last_mapped: bool
    ) -> "Foreign":
        relation = _resolve(db, against.relation)
        present = postgres_columns(db, relation)
        _make_audit_tables(db, relation)
        last = checkpoint.last_column_map(db, table.name, relation)
        # Every command remembers this: one that forgot it would delete rows for good.
        remembered = last.pop(_SOFT_DELETE, None)
        said = against.soft_delete or remembered
        given = dict(last if as_last_mapped and not against.column_map else against.column_map)
        places = _match(table, relation, present, given)
        mark = soft_delete.choose(relation, _unmapped(table, present, places, said), said)
        # Other tools repeat a static value in each row, as a SELECT does.
        compared = tuple(column for column in table.cells if column in places)
        ignored = (c for c in table.cells if c not in places and c.type.kind != "counter")
        shape = RowShape(
            replace(table, excluded=tuple(ignored)), False, table.primary_key, compared
        )
        mirror = pair_up(shape, relation, [places[c] for c in shape.columns], in_replica=False)
        mirror = replace(mirror, has_pages=has_pages(db, relation))
        require_readable(db, relation, mirror.returned)
        if mark:
            _check_mark(db, relation, mark)
            mirror = replace(mirror, condition=f"NOT {mark.is_set}")
        if said:
            given[_SOFT_DELETE] = said
        return cls(
            db,
            [mirror],
            against.settle,
            mark,
            target=relation,
            column_map=given,
            soft_delete=str(mark or ""),
        )

    def wait_past(self, moment: int) -> None:
        time.sleep(max((moment - clock.now()) / clock.SECOND + self.settle, 0))

    @cached_property
    def obstacles(self) -> Obstacles:
        has_none = (self.column_map or {}).get(_SOFT_DELETE) == soft_delete.NONE
        return Survey(self.db, self.mirrors[0], self.mark, not has_none).find()

    def foresee_obstacles(self, scope: Scope) -> list[str]:
        (mirror,) = self.mirrors
        findings, places = Log(self, mirror).open_kinds(scope.unsampled(mirror.shape))
        if self.mark and "missing" in findings:
            findings.add("extra")  # taking a mark away is the same write as setting it
        return self.obstacles.ahead_of(findings, places) if findings else []


def _unmapped(
    table: Table,
    present: Mapping[str, PostgresColumn],
    places: Mapping[Column, PostgresColumn],
    said: str | None,
) -> dict[str, PostgresColumn]:
    """An ignored column of the source's is no mark, unless the user says so."""
    ignored = {by_name(present, c.name) for c in table.columns if c not in places and not said}
    return {n: p for n, p in present.items() if p not in places.values() and n not in ignored}


def _check_mark(db: Connection, relation: str, mark: SoftDelete) -> None:
    try:
        require_readable(db, relation, f"{mark.is_set}, {mark.live}")
    except (psycopg.DataError, psycopg.errors.UndefinedFunction) as error:
        raise MessinaError(
            f"--soft-delete {mark} does not suit {relation}: {reason(error)}",
            "Give two values of that column's type, as COLUMN=DELETED,LIVE.",
        ) from error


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
    except psycopg.errors.InsufficientPrivilege as error:
        raise MessinaError(
            f"Cannot look for {spelling}: {reason(error)}", "Grant this login USAGE on that schema."
        ) from error
    if not found:
        raise MessinaError(
            f"PostgreSQL has no table {spelling}",
            'Write schema.table, and quote a mixed-case part: shop."UserEvents".',
        )
    return str(found)


def _make_audit_tables(db: Connection, relation: str) -> None:
    """Not under a running pipeline, whose services may be of an older version."""
    try:
        if not migrate.is_current(db):
            if migrate.stored_version(db) and catalog.has_any_table(db):
                migrate.require_current(db)
            migrate.migrate(db)
        owner = filled_from(db, relation)
    except psycopg.errors.InsufficientPrivilege as error:
        raise MessinaError(
            f"Cannot keep the audit tables in the schema cdc_metadata: {reason(error)}",
            "The first run needs CREATE on the database. Later runs need the login of the first"
            " run, or a member of that role.",
        ) from error
    if owner:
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
            if (found := by_name(present, wanted)) is None:
                raise MessinaError(
                    f"{relation} has no column {spell(wanted)}",
                    f"Name the right column with --map {column.name}=NAME"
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
    if column in table.partition_key and column.type.kind == "decimal":
        raise MessinaError(
            f"{table.name} cannot be compared with another tool's table: its partition key has a"
            " decimal, so 1.0 and 1.00 are two partitions, and one number to PostgreSQL"
        )


def _find(table: Table, name: str) -> Column:
    columns = {column.name: column for column in table.columns}
    if (found := by_name(columns, name)) is None:
        raise MessinaError(f"{table.name} has no column {name}", "Correct --map or --ignore.")
    return columns[found]
