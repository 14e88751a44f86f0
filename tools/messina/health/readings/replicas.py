"""What PostgreSQL knows of each table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import psycopg

from messina.clients.postgres.connection import Connection, reason, value
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.model.patterns import Patterns
from messina.model.verification import Verification
from messina.pipeline.commands import TableStatus, status_of
from messina.pipeline.state import catalog, promotion, unlisted, verifications
from messina.pipeline.state.gaps import Gap, recent_faults
from messina.pipeline.state.migrate import database

# Of runs over the whole table, or over each of its shards. It is as old as the oldest shard.
_RECONCILED = """
    SELECT max(ended) FROM (
        SELECT min(last_completed_at) AS ended, count(*) AS parts, shards
        FROM cdc_metadata.reconciliation_checkpoints,
            coalesce(substring(table_name FROM '/(\\d+)$')::integer, 1) AS shards
        WHERE source_table = $1 AND target = '' AND last_completed_at IS NOT NULL
            AND table_name NOT LIKE '% in part%'
        GROUP BY shards
    ) AS runs WHERE parts = shards"""
_DEAD_LETTERS = """SELECT queue, count(*) FROM cdc_metadata.quarantine
    WHERE table_name = $1 AND resolution IS NULL GROUP BY queue"""
_DIFFERENCES = """SELECT discrepancy_type, count(*) FROM cdc_metadata.reconciliation_log
    WHERE table_name = $1 AND target = '' AND NOT resolved GROUP BY discrepancy_type"""
_REPAIRS = """SELECT CASE WHEN success THEN 'success' ELSE 'failure' END, count(*)
    FROM cdc_metadata.reconciliation_repairs
    WHERE table_name = $1 AND executed_at > cdc_metadata.local_now() - interval '1 day'
        AND repair_action <> 'skip'
    GROUP BY success"""
# Without an error, a repair is still being verified.
_UNREPAIRED = """SELECT count(*) FROM cdc_metadata.reconciliation_log AS entry
    WHERE table_name = $1 AND NOT resolved AND EXISTS (
        SELECT FROM cdc_metadata.reconciliation_repairs
        WHERE reconciliation_log_id = entry.id AND error_message IS NOT NULL
    )"""
_WAL_IS_STUCK = """SELECT last_failed_time > coalesce(last_archived_time, '-infinity')
    FROM pg_stat_archiver"""


@dataclass(frozen=True)
class ReplicaState(TableStatus):
    replicated_since: datetime
    events_promoted: int
    dead_letters: dict[str, int]
    """Those that are open, by queue."""
    reconciled_at: datetime | None
    differences: dict[str, int]
    repairs_today: dict[str, int]
    """In the last 24 hours, by result."""
    failed_repairs: int
    """Rows that still differ after a repair."""
    recent_gaps: int
    gaps: list[Gap]
    verification: Verification | None
    """The latest of its history."""
    unverified_since: datetime

    @property
    def behind_seconds(self) -> float:
        """Unlike the lag, also for a table that has never had a watermark."""
        waited = clock.as_datetime(clock.now()) - self.replicated_since
        return waited.total_seconds() if self.lag_seconds is None else self.lag_seconds


@dataclass(frozen=True)
class Replicas:
    wal_is_stuck: bool
    tables: dict[TableName, ReplicaState] = field(default_factory=dict)
    unreadable: dict[TableName, MessinaError] = field(default_factory=dict)
    stopped: list[unlisted.StoppedTable] = field(default_factory=list)


def read(
    settings: Settings, names: Sequence[TableName], stopped: Patterns | None = None
) -> Replicas:
    """One table that is broken does not hide the others."""
    with database(settings) as db:
        found = Replicas(bool(value(db, _WAL_IS_STUCK)))
        if stopped:
            left = unlisted.read(db, [table.name for table in settings.tables])
            found.stopped.extend(left[name] for name in left if stopped.chooses(name.dotted))
        for name in names:
            try:
                found.tables[name] = _replica(settings, db, name)
            except MessinaError as error:
                found.unreadable[name] = error
            except psycopg.ProgrammingError as error:
                hint = f"Run `messina doctor {name}`."
                found.unreadable[name] = MessinaError(f"{name}: {reason(error)}", hint)
        return found


def _replica(settings: Settings, db: Connection, name: TableName) -> ReplicaState:
    def rows(query: str) -> list[Any]:
        return db.execute(query, [name.dotted]).fetchall()

    status, gaps = status_of(settings, db, name), recent_faults(db, name)
    since = clock.as_datetime(catalog.read(db, name).capture_from)
    verified = verifications.latest_of_history(db, name)
    return ReplicaState(
        **vars(status),
        replicated_since=since,
        events_promoted=promotion.events_promoted(db, name),
        dead_letters=dict(rows(_DEAD_LETTERS)),
        reconciled_at=value(db, _RECONCILED, name.dotted),
        differences=dict(rows(_DIFFERENCES)),
        repairs_today=dict(rows(_REPAIRS)),
        failed_repairs=value(db, _UNREPAIRED, name.dotted),
        recent_gaps=len(gaps),
        gaps=gaps,
        verification=verified,
        unverified_since=(
            verified.started_at if verified else max(since, verifications.recorded_since(db))
        ),
    )
