"""What operators and other procedures ask of a running pipeline."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from time import monotonic

from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cdc import LEEWAY, after_every_write
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings
from messina.core.errors import InconclusiveError, MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.audit import Asked
from messina.model.names import TableName
from messina.pipeline.state import (
    audits,
    backfills,
    catalog,
    control,
    gaps,
    loads,
    problems,
    progress,
    unlisted,
)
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
    audited_until: datetime | None
    """The replica also has the writes that landed late before then, up to minutes late."""
    fully_audited_until: datetime | None
    """The same, however late they were."""


def status(settings: Settings, tables: list[TableName]) -> list[TableStatus]:
    with database(settings) as db:
        return [status_of(settings, db, table) for table in tables]


def find_stopped(settings: Settings, spelling: str | None) -> TableName | None:
    """The table that a command line names, if that has left the list and PostgreSQL still has it.

    Otherwise the list has the better answer, or the better complaint.
    """
    with suppress(MessinaError):
        if spelling and not settings.find_table(name := TableName.parse(spelling)):
            with database(settings) as db:
                return name if name in unlisted.read(db, ()) else None
    return None


def wait(
    settings: Settings,
    tables: list[TableName],
    timeout: float,
    watch: Watcher | None = None,
    *,
    audited: bool = False,
) -> list[TableStatus]:
    """Return once each table's backfill, and every write before this call, is in the replica.

    Unless it is to be `audited`, a write that landed late may follow.
    """
    called, deadline = clock.now(), monotonic() + timeout
    logged = [table for table in tables if not settings.table(table).is_compared]
    stamped = _after_every_write(settings, logged) if logged else called
    outage = None
    for _ in attempts(timeout, interval=1):
        try:
            with database(settings) as db:
                moment = called + progress.clock_lag(db)
                until = {t: max(moment, stamped) if t in logged else moment for t in tables}
                asked = {
                    table: Asked(full=until[table])
                    for table in tables
                    if audited and settings.table(table).is_archived
                }
                for table, request in asked.items():
                    audits.ask(db, table, request)
                for table in tables:
                    left, audit = max(deadline - monotonic(), 0), asked.get(table, Asked())
                    progress.wait(db, table, until[table], left, watch, audit)
                return [status_of(settings, db, table) for table in tables]
        except UnavailableError as error:
            if outage is None:
                _log.warning("%s Waiting for it.", error)
            outage = error
    raise InconclusiveError(f"Time ran out. {outage}")


def _after_every_write(settings: Settings, tables: list[TableName]) -> int:
    latest = clock.now() + LEEWAY
    if settings.scylla:
        with suppress(MessinaError), Cql(settings.scylla) as cql:
            return after_every_write(cql, tables)
    return latest


def ask_for_audit(settings: Settings, tables: list[TableName], until: int) -> None:
    """Have capture publish every write that landed before that time, however late it was."""
    with database(settings) as db:
        for table in tables:
            audits.ask(db, table, Asked(full=until))


def set_paused(settings: Settings, table: TableName, *, paused: bool) -> TableStatus:
    with database(settings) as db:
        control.set_paused(db, table, paused=paused)
        return status_of(settings, db, table)


def request_resync(settings: Settings, table: TableName) -> None:
    with database(settings) as db:
        catalog.read(db, table)
        backfills.request_resync(db, table, "an operator asked")


def prepare_loads(settings: Settings, spelling: str, *, accept_counts: bool) -> list[TableName]:
    """Return the chosen tables that have no log. Waiting for one is what has it loaded."""
    chosen = (settings.one_table(spelling),) if accept_counts else settings.select_tables(spelling)
    if not (names := [table.name for table in chosen if table.is_compared]):
        raise MessinaError(
            f"{chosen[0].name} follows its CDC log, and is not loaded by comparison",
            "`messina wait` waits for the table's replica, and `messina resync` reads the table"
            " again.",
        )
    if accept_counts:
        with database(settings) as db:
            loads.accept_counts(db, names[0])
    return names


def announce_restore(settings: Settings, table: TableName) -> None:
    """The rows that it loads are in no log."""
    with database(settings) as db:
        gaps.record_unlogged(db, table, gaps.RESTORED)


def drain(settings: Settings, table: TableName, timeout: float) -> bool:
    """Let the replica's history record all that happened up to now. False if time ran out."""
    try:
        wait(settings, [table], timeout)
    except InconclusiveError:
        return False
    return True


def realign(settings: Settings, table: TableName, timeout: float) -> None:
    """Make the replica equal to a source that changed without its log showing it."""
    announce_restore(settings, table)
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
        audited_until=clock.as_datetime(at) if (at := found.audited.recent) else None,
        fully_audited_until=clock.as_datetime(at) if (at := found.audited.full) else None,
    )
