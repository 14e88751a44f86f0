"""When a table with `capture: compare` is loaded, and how far each load has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.locks import AdvisoryLock
from messina.model import clock
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import row

_CONSENT_LASTS = 3600 * clock.SECOND


@dataclass(frozen=True)
class Load:
    started_at: int
    observed_at: int
    """The time that its rows are dated at. Later than its start if it was resumed."""
    accepts_any_count: bool
    known_rows: int | None
    """What the load before found, in a table that is compared whole."""


@dataclass(frozen=True)
class LoadedDay:
    rows: int
    at: int


def is_compared(db: Connection, name: TableName) -> bool:
    return bool(value(db, "SELECT true FROM cdc_metadata.loads WHERE table_name = $1", name.dotted))


def set_compared(db: Connection, name: TableName, *, compared: bool) -> None:
    add = "INSERT INTO cdc_metadata.loads VALUES ($1) ON CONFLICT DO NOTHING"
    remove = "DELETE FROM cdc_metadata.loads WHERE table_name = $1"
    db.execute(add if compared else remove, [name.dotted])


@contextmanager
def turn(db: Connection, name: TableName) -> Iterator[bool]:
    """Yield whether this session alone may read the table.

    A load dates all its rows at its start, so a recheck in the middle would outrank newer ones.
    """
    if not (lock := AdvisoryLock(db, f"load {name.dotted}")).try_take():
        yield False
        return
    with lock.released_afterwards():
        yield True


def request(db: Connection, name: TableName, moment: int) -> None:
    """Ask for a load that starts after `moment`. It does nothing for a table with a log."""
    statement = """UPDATE cdc_metadata.loads SET requested_at = $2
        WHERE table_name = $1 AND requested_at < $2"""
    db.execute(statement, [name.dotted, moment])


def forget_days(db: Connection, name: TableName) -> None:
    db.execute("DELETE FROM cdc_metadata.load_days WHERE table_name = $1", [name.dotted])
    _set(db, name, "rows = NULL")


def set_window(db: Connection, name: TableName, column: str | None) -> None:
    """Another column has other days."""
    statement = """UPDATE cdc_metadata.loads SET window_column = $2
        WHERE table_name = $1 AND window_column IS DISTINCT FROM $2 RETURNING true"""
    with db.transaction():
        if value(db, statement, name.dotted, column):
            forget_days(db, name)


def accept_counts(db: Connection, name: TableName) -> None:
    _set(db, name, "counts_accepted_at = $2", clock.now())


def begin_if_due(db: Connection, table: Table, interval: float) -> Load | None:
    """Not while rows are staged: the replica that it is compared with must stand still."""
    found = db.execute(
        f"""UPDATE cdc_metadata.loads SET unfinished = true,
            observed_at = greatest($2, observed_at + 1),
            started_at = CASE WHEN unfinished THEN started_at ELSE greatest($2, observed_at + 1) END
        FROM cdc_metadata.tables
        WHERE loads.table_name = $1 AND tables.table_name = $1
            AND paused_at IS NULL AND drift IS NULL
            AND NOT EXISTS (SELECT FROM {layout.stage_table(table)})
            AND (unfinished OR started_at <= greatest(requested_at, $3, (
                SELECT max(resync_at) FROM cdc_metadata.backfill_ranges WHERE table_name = $1
            )))
        RETURNING started_at, observed_at,
            (started_at - counts_accepted_at BETWEEN 0 AND {_CONSENT_LASTS}) IS TRUE, rows""",
        [table.name.dotted, clock.now(), clock.ago(interval)],
    ).fetchone()
    return Load(*found) if found else None


def loaded_days(db: Connection, name: TableName) -> dict[date, LoadedDay]:
    found = db.execute(
        "SELECT day, rows, loaded_at FROM cdc_metadata.load_days WHERE table_name = $1",
        [name.dotted],
    )
    return {day: LoadedDay(rows, clock.from_datetime(at)) for day, rows, at in found}


def record(
    db: Connection, name: TableName, load: Load, day: date | None, *, rows: int, changed: int
) -> None:
    """Call once all that differed in the day, or in the whole table, is staged."""
    if day is None:
        _set(db, name, "rows = $2", rows)
        return
    db.execute(
        """INSERT INTO cdc_metadata.load_days VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (table_name, day) DO UPDATE SET (rows, changed, loaded_at) = ($3, $4, $5)""",
        [name.dotted, day, rows, changed, clock.as_datetime(load.observed_at)],
    )


def end(db: Connection, name: TableName, load: Load, refusal: str | None) -> None:
    """A refusal blocks the table until a later load gets through."""
    with db.transaction():
        block = "blocked = $2, diverted_until = CASE WHEN $2::text IS NOT NULL THEN $3::bigint END"
        row.update(db, name, block, refusal and refusal.replace("\0", ""), load.started_at)
        _set(
            db,
            name,
            """unfinished = false,
            staged_through = CASE WHEN $2 THEN started_at ELSE staged_through END,
            counts_accepted_at = CASE WHEN counts_accepted_at > started_at
                THEN counts_accepted_at END""",
            refusal is None,
        )


def promoted_through(db: Connection, table: Table) -> int:
    """The time that the watermark may move to."""
    statement = f"""SELECT staged_through FROM cdc_metadata.loads
        WHERE table_name = $1 AND NOT EXISTS (SELECT FROM {layout.stage_table(table)})"""
    return value(db, statement, table.name.dotted) or 0


def _set(db: Connection, name: TableName, changes: str, *values: object) -> None:
    statement = f"UPDATE cdc_metadata.loads SET {changes} WHERE table_name = $1"
    db.execute(statement, [name.dotted, *values])
