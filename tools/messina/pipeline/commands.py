"""What operators and other procedures ask of a running pipeline."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from time import monotonic

from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.core.errors import InconclusiveError, MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.state import backfills, catalog, control, loads, problems, progress
from messina.pipeline.state.migrate import database
from messina.pipeline.state.progress import Progress

Watcher = Callable[[TableName, Progress], None]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableStatus:
    table: str
    watermark: datetime | None
    lag_seconds: float | None
    backfill_done: float
    backfill_rows: int
    set_aside: int
    problems: list[str]
    topic: str | None
    """None for a table that is loaded by comparison."""
    paused_at: datetime | None
    blocked: str | None
    log_seconds_left: int | None
    """Until the log drops a write that the replica lacks, if nothing moves. None is never."""
    resync_requested_at: datetime | None
    resync_reason: str | None


def status(settings: Settings, tables: list[TableName]) -> list[TableStatus]:
    with database(settings) as db:
        return [status_of(settings, db, table) for table in tables]


def wait(
    settings: Settings, tables: list[TableName], timeout: float, watch: Watcher | None = None
) -> list[TableStatus]:
    """Return once each table's backfill, and every write before this call, is in the replica."""
    moment, deadline = clock.now(), monotonic() + timeout
    outage = None
    for _ in attempts(timeout, interval=1):
        try:
            with database(settings) as db:
                called = moment + progress.clock_lag(db)
                for table in tables:
                    progress.wait(db, table, called, max(deadline - monotonic(), 0), watch)
                return [status_of(settings, db, table) for table in tables]
        except UnavailableError as error:
            if outage is None:
                _log.warning("%s Waiting for it.", error)
            outage = error
    raise InconclusiveError(f"Time ran out. {outage}")


def set_paused(settings: Settings, table: TableName, *, paused: bool) -> TableStatus:
    with database(settings) as db:
        control.set_paused(db, table, paused=paused)
        return status_of(settings, db, table)


def request_resync(settings: Settings, table: TableName) -> None:
    with database(settings) as db:
        catalog.read(db, table)
        backfills.request_resync(db, table, "an operator asked")


def prepare_load(settings: Settings, table: TableName, *, accept_counts: bool) -> None:
    """Waiting for a table without a log is what has it loaded."""
    if not settings.table(table).is_compared:
        raise MessinaError(
            f"{table} follows its CDC log, and is not loaded by comparison",
            "`messina wait` waits for it, and `messina resync` reads it again.",
        )
    if accept_counts:
        with database(settings) as db:
            loads.accept_counts(db, table)


def announce_truncation(settings: Settings, table: TableName) -> None:
    """Have a TRUNCATE event published. The resync is for rows loaded with older timestamps."""
    with database(settings) as db, db.transaction():
        control.record_truncation(db, table, clock.now())
        backfills.request_resync(db, table, "it was restored")


def drain(settings: Settings, table: TableName, timeout: float) -> bool:
    """Let the replica's history record all that happened up to now. False if time ran out."""
    try:
        wait(settings, [table], timeout)
    except InconclusiveError:
        return False
    return True


def realign(settings: Settings, table: TableName, timeout: float) -> None:
    """Make the replica equal to a source that changed without its log showing it."""
    with database(settings) as db:
        catalog.read(db, table)
        backfills.request_resync(db, table, "it was restored")
    wait(settings, [table], timeout)


def status_of(settings: Settings, db: Connection, table: TableName) -> TableStatus:
    now = clock.now()
    found = progress.read(db, table, now)
    entry, watermark = catalog.read(db, table), found.watermark
    topic = names.of(settings.kafka).topic(table, entry.topic_version)
    unread_seconds = (now - entry.complete_until) // clock.SECOND
    return TableStatus(
        table=str(table),
        watermark=None if watermark is None else clock.as_datetime(watermark),
        lag_seconds=None if watermark is None else round((now - watermark) / clock.SECOND, 1),
        backfill_done=round(found.backfill_done, 3),
        backfill_rows=found.backfill_rows,
        set_aside=found.set_aside,
        problems=problems.of(db, table),
        topic=None if loads.is_compared(db, table) else topic,
        paused_at=entry.paused_at,
        blocked=found.blocked,
        log_seconds_left=entry.log_ttl - unread_seconds if entry.log_ttl else None,
        resync_requested_at=entry.resync_requested_at,
        resync_reason=entry.resync_reason,
    )
