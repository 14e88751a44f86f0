"""What capture is told about each table, and what it tells of one."""

from dataclasses import dataclass

from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection
from messina.model.audit import Asked
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.column_filter import ColumnFilter
from messina.model.names import TableName
from messina.pipeline.state import offsets, row


@dataclass(frozen=True)
class TableControl:
    paused: bool
    topic_version: int
    truncations: list[int]
    incarnation: str
    asked: Asked
    unlogged_at: int


def read_controls(db: Connection) -> dict[str, TableControl]:
    """By each table's dotted name."""
    incarnation = offsets.incarnation(db)
    rows = db.execute(
        """SELECT table_name, paused_at IS NOT NULL, topic_version, truncations,
            unlogged_at, audit_asked_until, full_audit_asked_until
        FROM cdc_metadata.tables"""
    )
    return {
        name: TableControl(paused, version, truncations, incarnation, Asked(*asked), unlogged_at)
        for name, paused, version, truncations, unlogged_at, *asked in rows
    }


def is_paused(db: Connection, name: TableName) -> bool:
    return bool(row.select(db, name, "paused_at")[0])


def set_paused(db: Connection, name: TableName, *, paused: bool) -> None:
    row.update(db, name, "paused_at = CASE WHEN $2 THEN coalesce(paused_at, now()) END", paused)


def record_truncation(db: Connection, name: TableName, at: int) -> None:
    """Have capture publish that every row written up to `at` is gone."""
    row.update(db, name, "truncations = truncations || $2::bigint", at)


def record_log_ttl(db: Connection, name: TableName, seconds: int) -> None:
    row.update(db, name, "log_ttl = $2", seconds)


def set_column_filter(db: Connection, name: TableName, columns: ColumnFilter) -> None:
    changes = "allowed_columns = $2, excluded_columns = $3, required_columns = $4"
    row.update(db, name, changes, columns.allowed, list(columns.excluded), list(columns.required))


def record_drift(db: Connection, name: TableName, drift: str | None) -> None:
    row.update(db, name, "drift = $2", drift)


def record_migration(db: Connection, name: TableName) -> None:
    row.update(db, name, "migrated = true")


def block(db: Connection, part: Slice, why: str, held: Checkpoint, diverted_until: int) -> None:
    """Unless the table has moved on to its next topic meanwhile. It is as far as its last slice."""
    stands = {"time": held.time, "offsets": held.offsets, "diverted_until": diverted_until}
    row.update(
        db,
        part.table,
        """blocked = $3, blocked_slices = blocked_slices || $4, diverted_until = (
            SELECT min(coalesce(((blocked_slices || $4) -> part ->> 'diverted_until')::bigint, 0))
            FROM unnest($5::text[]) AS part
        )""",
        held.topic_version,
        why.replace("\0", ""),
        Jsonb({str(part): stands}),
        [str(Slice(part.table, index, part.count)) for index in range(part.count)],
        only_if="topic_version = $2",
    )


def unblock(db: Connection, name: TableName) -> None:
    row.update(db, name, "blocked = NULL, blocked_slices = '{}', diverted_until = NULL")


def start_over(db: Connection, name: TableName, *, capture_from: int) -> None:
    """For a table that changes how it is captured. Whatever blocked it is found again."""
    unblock(db, name)
    changes = "capture_from = $2, truncations = '{}', audited_until = 0, fully_audited_until = 0"
    row.update(db, name, changes, capture_from)
