"""PostgreSQL's record of each replicated table."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from psycopg.errors import (
    DeadlockDetected,
    DuplicateFunction,
    DuplicateObject,
    DuplicateTable,
    LockNotAvailable,
)
from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection, reason, value
from messina.clients.postgres.sql import commas, identifier, relation
from messina.core.errors import MessinaError, UnavailableError
from messina.model.checkpoint import Checkpoint
from messina.model.column_filter import ColumnFilter
from messina.model.destination import Destination
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import CqlType
from messina.pipeline.schema import column_list, ddl, layout, static_view, widening
from messina.pipeline.schema.limits import check_replicable
from messina.pipeline.state import backfills, changed_keys, reading, row, run_lock, seals

_NAMES = "replica_table, history_table, stage_table"
READERS_SECONDS = 3


class TableInUseError(UnavailableError):
    pass


@dataclass(frozen=True)
class ReplicatedTable:
    """The first migration explains these fields, as columns of `cdc_metadata.tables`."""

    table: Table
    """With every column that it has ever had."""
    column_filter: ColumnFilter
    blocked_slices: dict[str, Checkpoint]
    capture_from: int
    watermark: int | None
    topic_version: int
    left_out: dict[str, int]
    log_ttl: int
    paused_at: datetime | None
    blocked: str | None
    resync_requested_at: datetime | None
    resync_reason: str | None
    keeps_history: bool
    history_retention: int | None
    kept_tables: list[str]

    @property
    def current_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.table.columns if not column.retired)

    @property
    def complete_until(self) -> int:
        """The log is not needed for any write stamped earlier."""
        return self.watermark or self.capture_from

    @property
    def starting_checkpoint(self) -> Checkpoint:
        """Where a slice begins when Kafka cannot say."""
        start = self.complete_until
        return Checkpoint(
            start,
            topic_version=self.topic_version,
            truncated_at=start - 1,
            log_ttl=self.log_ttl,
            whole_from=start,
        )


def find(db: Connection, name: TableName) -> ReplicatedTable | None:
    rows = db.execute(
        """SELECT column_name, cql_type, kind, descending, last_dropped, dropped_at IS NOT NULL,
            source_id, ARRAY[replica_table, history_table, stage_table], allowed_columns,
            excluded_columns, required_columns, blocked_slices, capture_from, watermark,
            topic_version, left_out, log_ttl, paused_at, blocked, resync_requested_at,
            resync_reason, keeps_history, history_retention, kept_tables
        FROM cdc_metadata.tables JOIN cdc_metadata.columns USING (table_name)
        WHERE table_name = $1 ORDER BY ordinal""",
        [name.dotted],
    ).fetchall()
    if not rows:
        return None
    columns = tuple(Column(r[0], CqlType.from_dict(r[1]), Kind(r[2]), *r[3:6]) for r in rows)
    source_id, names, allowed, excluded, required, blocked_slices, *state = rows[0][6:]
    checkpoints = {
        part: Checkpoint(at["time"], at["offsets"]) for part, at in blocked_slices.items()
    }
    destination = Destination(*(TableName(*parts) for parts in names))
    table = Table(name, source_id, columns, chosen_destination=destination)
    return ReplicatedTable(table, ColumnFilter(allowed, excluded, required), checkpoints, *state)


def read(db: Connection, name: TableName) -> ReplicatedTable:
    if entry := find(db, name):
        return entry
    raise row.NotRegisteredError(name)


def read_all(db: Connection) -> list[ReplicatedTable]:
    """Also those that have left the list."""
    names = db.execute("SELECT table_name FROM cdc_metadata.tables ORDER BY 1").fetchall()
    return list(filter(None, (find(db, TableName(*name.split("."))) for (name,) in names)))


def has_any_table(db: Connection) -> bool:
    return bool(value(db, "SELECT true FROM cdc_metadata.tables"))


def is_followed_by_name(db: Connection) -> dict[TableName, bool]:
    """Every table that has an entry, and whether it is still in the list."""
    rows = db.execute("SELECT table_name, followed FROM cdc_metadata.tables")
    return {TableName(*dotted.split(".")): followed for dotted, followed in rows}


def lock(db: Connection, name: TableName) -> None:
    """Become the table's one writer until the transaction ends. Call before any other write."""
    run_lock.exclude_runs(db, name)
    lock_entry(db, name)


def lock_entry(db: Connection, name: TableName) -> None:
    """The writers of a table's shards take turns at its bookkeeping, from here to their commits."""
    statement = "SELECT FROM cdc_metadata.tables WHERE table_name = $1 FOR NO KEY UPDATE"
    db.execute(statement, [name.dotted])


def lock_out_readers(db: Connection, table: Table) -> None:
    """Call before altering replica or history. It gives up soon: new readers queue behind it."""
    usual = value(db, "SHOW lock_timeout")
    db.execute(f"SET LOCAL lock_timeout = '{READERS_SECONDS}s'")
    # The view first, as a query of it takes them.
    views = [relation(view)] if (view := static_view.find(db, table.destination.replica)) else []
    try:
        db.execute(f"LOCK {commas([*views, *layout.shown_tables(table)])}")
    except (LockNotAvailable, DeadlockDetected) as error:
        raise TableInUseError(
            f"The replica and history of {table.name} must be altered, and a long query holds a"
            " lock on them",
            "Try again when that query has ended. pg_stat_activity shows the query.",
        ) from error
    db.execute("SELECT set_config('lock_timeout', $1, true)", [usual])


def register(db: Connection, table: Table, capture_from: int) -> None:
    """Make the tables and ask for the first backfill. CDC must be on already."""
    with db.transaction():
        db.execute(
            f"INSERT INTO cdc_metadata.tables (table_name, source_id, capture_from, {_NAMES})"
            " VALUES ($1, $2, $3, $4, $5, $6)",
            [table.name.dotted, table.id, capture_from, *_names(table.destination)],
        )
        create_tables(db, table)


def create_tables(db: Connection, table: Table) -> None:
    check_replicable(table)
    run_ddl(db, table.name, ddl.create(table))
    save(db, table)
    seals.begin(db, table.name, "empty", seals.Days())
    backfills.request_first(db, table.name)


def note_new_tables(db: Connection, entry: ReplicatedTable, kept: list[str]) -> None:
    """For a table whose replica and history start again. `kept` names the old ones, quoted."""
    changes = """capture_from = $2, known_from = NULL, horizon = 0, versions = 0,
        kept_tables = kept_tables || $3::text[]"""
    row.update(db, entry.table.name, changes, entry.complete_until, kept)
    changed_keys.forget(db, entry.table.name)


def widen_column(db: Connection, table: Table, old: Column, new: Column) -> None:
    """Call with its readers locked out."""
    is_shown = widening.changes_the_replica(old, new)
    with static_view.made_anew(db, table) if is_shown else nullcontext():
        run_ddl(db, table.name, ddl.widen_column(table, old, new))
    if is_shown:
        changed_keys.forget(db, table.name)


def move_tables(db: Connection, name: TableName, destination: Destination) -> None:
    """Rename them, so that users' indexes, views and grants go along."""
    with db.transaction():
        lock(db, name)
        old = read(db, name).table
        if old.destination == destination:
            return
        lock_out_readers(db, old)
        new = replace(old, chosen_destination=destination)
        statements = [*ddl.create_schemas(new), *ddl.move(old.destination.stage, destination.stage)]
        statements += reading.move_view(db, old.destination.replica, destination.replica)
        for before, after in zip(layout.targets(old), layout.targets(new), strict=True):
            statements += reading.move_function(db, before.replica_name, after.replica_name)
            statements += ddl.move(before.replica_name, after.replica_name)
            statements += ddl.move_history(name, before.history_name, after.history_name)
        run_ddl(db, name, statements)
        changes = f"({_NAMES}) = ($2, $3, $4), revision = revision + 1"
        row.update(db, name, changes, *_names(destination))
        column_list.save(db, new)
        reading.provide(db, new)


def _names(to: Destination) -> list[list[str]]:
    return [[name.keyspace, name.table] for name in (to.replica, to.history, to.stage)]


def save(db: Connection, table: Table) -> None:
    """Record the shape that the table's PostgreSQL tables now have."""
    name = table.name.dotted
    changes = "source_id = $2, left_out = $3, revision = revision + 1"
    row.update(db, table.name, changes, table.id, Jsonb(left_out(table)))
    db.execute(
        "DELETE FROM cdc_metadata.columns WHERE table_name = $1 AND column_name <> ALL ($2)",
        [name, [column.name for column in table.columns]],
    )
    db.cursor().executemany(
        """INSERT INTO cdc_metadata.columns AS saved
        VALUES ($1, $2, $3, $4, $5, $6, $7, CASE WHEN $8 THEN now() END)
        ON CONFLICT (table_name, column_name) DO UPDATE
        SET (ordinal, kind, descending, cql_type, last_dropped) = ($3, $4, $5, $6, $7),
            dropped_at = CASE WHEN $8 THEN coalesce(saved.dropped_at, now()) END""",
        [
            (
                name,
                column.name,
                ordinal,
                column.kind.value,
                column.descending,
                Jsonb(asdict(column.type)),
                column.last_dropped,
                column.retired,
            )
            for ordinal, column in enumerate(table.columns)
        ],
    )
    column_list.save(db, table)
    reading.provide(db, table)


def await_columns(db: Connection, name: TableName, columns: Iterable[Column]) -> None:
    """Promise to add them, whatever becomes of them at the source. No reader can hold this up."""
    db.cursor().executemany(
        """INSERT INTO cdc_metadata.awaited_columns VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT DO NOTHING""",
        [
            (name.dotted, c.name, c.kind.value, Jsonb(asdict(c.type)), c.last_dropped)
            for c in columns
        ],
    )


def awaited_columns(db: Connection, name: TableName) -> list[Column]:
    rows = db.execute(
        """SELECT column_name, cql_type, kind, last_dropped FROM cdc_metadata.awaited_columns
        WHERE table_name = $1 ORDER BY column_name""",
        [name.dotted],
    )
    return [Column(n, CqlType.from_dict(of), Kind(kind), False, at) for n, of, kind, at in rows]


def stop_awaiting(db: Connection, name: TableName, columns: Iterable[Column]) -> None:
    db.execute(
        "DELETE FROM cdc_metadata.awaited_columns WHERE table_name = $1 AND column_name = ANY ($2)",
        [name.dotted, [column.name for column in columns]],
    )


def left_out(table: Table) -> dict[str, int]:
    return {column.name: column.last_dropped for column in table.excluded}


def sink_may_write(db: Connection, table: Table, user: str) -> bool:
    statement = (
        "SELECT has_schema_privilege($1, $2, 'USAGE') AND has_table_privilege($1, $3, 'INSERT')"
    )
    schema = table.destination.stage.keyspace
    return bool(value(db, statement, user, schema, layout.stage_table(table)))


def let_sink_write(db: Connection, table: Table, user: str) -> None:
    db.execute(f"""
        GRANT USAGE ON SCHEMA {identifier(table.destination.stage.keyspace)} TO {identifier(user)};
        GRANT INSERT ON {layout.stage_table(table)} TO {identifier(user)}
    """)


def run_ddl(db: Connection, name: TableName, statements: Iterable[str]) -> None:
    try:
        if script := ";".join(statements):
            db.execute(script)
    except (DuplicateTable, DuplicateFunction, DuplicateObject) as error:
        raise NameTakenError(name, reason(error)) from error


class NameTakenError(MessinaError):
    def __init__(self, name: TableName, which: str) -> None:
        super().__init__(
            f"{name} needs a PostgreSQL name that is taken: {which}",
            "Rename that table, or choose another name in messina_tables. Messina never adopts a"
            " table that it did not make.",
        )
