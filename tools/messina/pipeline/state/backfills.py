"""Requests to read a whole table from the source, and how far each has come."""

from dataclasses import dataclass

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.locks import AdvisoryLock
from messina.model import clock
from messina.model.names import TableName
from messina.model.row_keys import split_ring
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import row

_RANGES = 16
LAST_RESYNC = """coalesce(
    (SELECT resync_requested_at FROM cdc_metadata.tables WHERE table_name = $1), '-infinity'
)"""
"""SQL for when a resync was last asked for. $1 is the table's name."""


@dataclass(frozen=True)
class Range:
    first_token: int
    last_token: int
    next_token: int
    resync_at: int | None
    """None in a table's first backfill."""


def request_first(db: Connection, name: TableName) -> None:
    _request(db, name, None)


def request_resync(db: Connection, name: TableName, reason: str) -> None:
    """For a source that may have changed without its log showing it."""
    with db.transaction():
        row.update(db, name, "resync_requested_at = now()")
        request_reading(db, name, reason)


def request_reading(db: Connection, name: TableName, reason: str) -> None:
    """Have every row read again, replacing any backfill that is under way."""
    with db.transaction():
        row.update(db, name, "resync_reason = $2", reason)
        _request(db, name, clock.now())


def _request(db: Connection, name: TableName, resync_at: int | None) -> None:
    firsts, lasts = zip(*split_ring(_RANGES), strict=True)
    db.execute(
        """INSERT INTO cdc_metadata.backfill_ranges
        SELECT $1, first, last, first, $2::bigint
        FROM unnest($3::bigint[], $4::bigint[]) AS ranges(first, last)
        ON CONFLICT (table_name, first_token) DO UPDATE
        SET next_token = excluded.next_token, resync_at = excluded.resync_at, rows_read = 0""",
        [name.dotted, resync_at, list(firsts), list(lasts)],
    )


def none_under_way(table: Table, name: str = "$1") -> str:
    """SQL that is true once every range is read and promoted. `name` is SQL for the table's."""
    return f"""NOT EXISTS (SELECT FROM {layout.stage_table(table)} WHERE origin <> 'stream')
        AND NOT EXISTS (
            SELECT FROM cdc_metadata.backfill_ranges
            WHERE table_name = {name} AND next_token IS NOT NULL
        )"""


def ended_at(db: Connection, name: TableName) -> int:
    """When the last row was read, in the first backfill or in a later one."""
    query = "SELECT max(read_at) FROM cdc_metadata.backfill_ranges WHERE table_name = $1"
    return clock.from_datetime(value(db, query, name.dotted))


def claim(db: Connection, name: TableName) -> Range | None:
    """Take an unfinished range that no other session has. Closing `db` gives it up.

    A resync waits for the watermark: it must know every row that the replica will have.
    """
    ready = """SELECT first_token, last_token, next_token, resync_at
        FROM cdc_metadata.backfill_ranges JOIN cdc_metadata.tables USING (table_name)
        WHERE table_name = $1 AND next_token IS NOT NULL AND paused_at IS NULL AND blocked IS NULL
            AND (resync_at IS NULL OR watermark >= resync_at)"""
    for first_token, *_ in db.execute(ready, [name.dotted]).fetchall():
        if _lock(db, name, first_token).try_take():
            again = db.execute(f"{ready} AND first_token = $2", [name.dotted, first_token])
            if found := again.fetchone():
                return Range(*found)
            release(db, name, first_token)
    return None


def pending(db: Connection, name: TableName) -> Range | None:
    """Any unfinished range, for a reader that takes them all at once."""
    found = db.execute(
        """SELECT first_token, last_token, next_token, resync_at FROM cdc_metadata.backfill_ranges
        WHERE table_name = $1 AND next_token IS NOT NULL LIMIT 1""",
        [name.dotted],
    ).fetchone()
    return Range(*found) if found else None


def advance_all(db: Connection, name: TableName, pending: Range, done: float, rows: int) -> None:
    """Record that a share of the request is done, unless a newer one has replaced it."""
    db.execute(
        """UPDATE cdc_metadata.backfill_ranges
        SET read_at = now(), rows_read = rows_read + CASE WHEN first_token = $2 THEN $5 ELSE 0 END,
        next_token = CASE
            WHEN $4::numeric < 1 THEN first_token + floor((last_token - first_token) * $4::numeric)
        END WHERE table_name = $1 AND resync_at IS NOT DISTINCT FROM $3""",
        [name.dotted, pending.first_token, pending.resync_at, done, rows],
    )


def release(db: Connection, name: TableName, first_token: int) -> None:
    _lock(db, name, first_token).release()


def _lock(db: Connection, name: TableName, first_token: int) -> AdvisoryLock:
    return AdvisoryLock(db, f"backfill {name.dotted}", first_token)


def advance(
    db: Connection, name: TableName, part: Range, next_token: int | None, rows: int
) -> bool:
    """Record progress. False if the table is paused, or a newer request has replaced this one."""
    statement = """
        UPDATE cdc_metadata.backfill_ranges
        SET read_at = now(), next_token = $4, rows_read = rows_read + $5
        WHERE table_name = $1 AND first_token = $2 AND resync_at IS NOT DISTINCT FROM $3
        RETURNING (SELECT paused_at IS NULL FROM cdc_metadata.tables WHERE table_name = $1)"""
    wanted = value(db, statement, name.dotted, part.first_token, part.resync_at, next_token, rows)
    return bool(wanted)
