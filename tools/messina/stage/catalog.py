"""PostgreSQL's record of each replicated table, kept in step with the source."""

import logging
from dataclasses import asdict, dataclass, replace

from psycopg.errors import DuplicateTable
from psycopg.types.json import Jsonb

from messina.errors import MessinaError
from messina.model.names import TableName, spell
from messina.model.table import Column, Kind, Table
from messina.model.types import CqlType
from messina.postgres.connection import Connection, reason, value
from messina.postgres.sql import identifier
from messina.stage import backfills, ddl, layout

_log = logging.getLogger(__name__)


class SchemaEvolutionError(MessinaError):
    """The source changed in a way that the replica cannot follow."""

    def __init__(self, name: TableName, change: str) -> None:
        super().__init__(
            f"{name} changed in a way that its replica cannot follow: {change}",
            "Undo the change. Other tables go on meanwhile.",
        )


@dataclass(frozen=True)
class Entry:
    table: Table
    """With every column that it has ever had."""
    dropped: frozenset[str]
    revision: int
    capture_from: int

    @property
    def current_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.table.columns if column.name not in self.dropped)


def find(db: Connection, name: TableName) -> Entry | None:
    rows = db.execute(
        """SELECT source_id, revision, capture_from,
            column_name, cql_type, kind, descending, last_dropped, dropped_at
        FROM cdc_metadata.tables JOIN cdc_metadata.columns USING (table_name)
        WHERE table_name = $1 ORDER BY ordinal""",
        [name.dotted],
    ).fetchall()
    if not rows:
        return None
    source_id, revision, capture_from = rows[0][:3]
    columns = tuple(Column(r[3], CqlType.from_dict(r[4]), Kind(r[5]), r[6], r[7]) for r in rows)
    dropped = frozenset(row[3] for row in rows if row[8])
    return Entry(Table(name, source_id, columns), dropped, revision, capture_from)


def read(db: Connection, name: TableName) -> Entry:
    if entry := find(db, name):
        return entry
    raise MessinaError(f"PostgreSQL has no replica of {name} yet", "Run site.yml --tags tables.")


def lock(db: Connection, name: TableName) -> int | None:
    """Become the table's one writer until the transaction ends, and return its revision."""
    statement = "SELECT revision FROM cdc_metadata.tables WHERE table_name = $1 FOR NO KEY UPDATE"
    revision: int | None = value(db, statement, name.dotted)
    return revision


def register(db: Connection, table: Table, capture_from: int) -> None:
    """Make the tables and ask for the first backfill. CDC must be on already."""
    layout.check_replicable(table)
    with db.transaction():
        db.execute(
            "INSERT INTO cdc_metadata.tables (table_name, source_id, capture_from)"
            " VALUES ($1, $2, $3)",
            [table.name.dotted, table.id, capture_from],
        )
        _run(db, table.name, list(ddl.create(table)))
        _save_columns(db, table, table)
        backfills.request_first(db, table.name)


def check_can_follow(entry: Entry, source: Table) -> None:
    layout.check_replicable(source)
    known = {column.name: column for column in entry.table.columns}
    if [c.name for c in source.primary_key] != [c.name for c in entry.table.primary_key]:
        raise SchemaEvolutionError(source.name, "it has another primary key")
    for column in source.columns:
        old = known.get(column.name, column)
        if not column.type.can_read(old.type):
            change = f"{spell(column.name)} was {old.type} and is now {column.type}"
            raise SchemaEvolutionError(source.name, change)
        if (column.kind, column.descending) != (old.kind, old.descending):
            raise SchemaEvolutionError(source.name, f"{spell(column.name)} has another role")


def follow(db: Connection, source: Table) -> None:
    """Take on the source's changes. Columns are added, and never dropped."""
    entry = read(db, source.name)
    if entry.table.id == source.id and set(entry.current_columns) == set(source.columns):
        return
    with db.transaction():
        lock(db, source.name)
        entry = read(db, source.name)
        check_can_follow(entry, source)
        now = {column.name: column for column in source.columns}
        table = replace(source, columns=tuple(now.pop(c.name, c) for c in entry.table.columns))
        for column in now.values():
            table = replace(table, columns=(*table.columns, column))
            layout.check_replicable(table)
            _run(db, table.name, list(ddl.add_column(table, column)))
        _save_columns(db, table, source)
        db.execute(
            "UPDATE cdc_metadata.tables SET source_id = $2, revision = revision + 1"
            " WHERE table_name = $1",
            [source.name.dotted, source.id],
        )
        names = {column.name for column in source.columns}
        for column in entry.current_columns:
            if column.name not in names:
                _log.warning("%s dropped %s; the replica keeps it", source.name, spell(column.name))
        pairs = zip(entry.table.columns, table.columns, strict=False)
        if entry.table.id != source.id or any(a.last_dropped != b.last_dropped for a, b in pairs):
            _log.warning("%s or a column of it was made anew; reading it again", source.name)
            backfills.request_resync(db, source.name)


def sink_may_write(db: Connection, name: TableName, user: str) -> bool:
    statement = (
        "SELECT has_schema_privilege($1, $2, 'USAGE') AND has_table_privilege($1, $3, 'INSERT')"
    )
    return bool(value(db, statement, user, layout.stage_schema(name), layout.stage_table(name)))


def let_sink_write(db: Connection, name: TableName, user: str) -> None:
    db.execute(f"""
        GRANT USAGE ON SCHEMA {identifier(layout.stage_schema(name))} TO {identifier(user)};
        GRANT INSERT ON {layout.stage_table(name)} TO {identifier(user)}
    """)


def _run(db: Connection, name: TableName, statements: list[str]) -> None:
    try:
        db.execute(";".join(statements))
    except DuplicateTable as error:
        raise MessinaError(
            f"{name} needs a PostgreSQL name that is taken: {reason(error)}",
            "Rename or move that table; Messina never adopts one that it did not make.",
        ) from error


def _save_columns(db: Connection, table: Table, source: Table) -> None:
    db.cursor().executemany(
        """INSERT INTO cdc_metadata.columns AS saved
        VALUES ($1, $2, $3, $4, $5, $6, $7, CASE WHEN $8 THEN now() END)
        ON CONFLICT (table_name, column_name) DO UPDATE SET cql_type = excluded.cql_type,
            last_dropped = excluded.last_dropped,
            dropped_at = CASE WHEN $8 THEN coalesce(saved.dropped_at, now()) END""",
        [
            (
                table.name.dotted,
                column.name,
                ordinal,
                column.kind.value,
                column.descending,
                Jsonb(asdict(column.type)),
                column.last_dropped,
                column not in source.columns,
            )
            for ordinal, column in enumerate(table.columns)
        ],
    )
