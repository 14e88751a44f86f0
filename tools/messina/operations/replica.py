"""What operators and other procedures ask of a running pipeline."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from time import monotonic

from messina.config.settings import Settings, need
from messina.errors import InconclusiveError, UnavailableError
from messina.model import clock
from messina.model.names import TableName
from messina.postgres.connection import Connection, connect
from messina.stage import backfills, catalog, migrate, problems, progress
from messina.stage.progress import Progress
from messina.waiting import attempts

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


def status(settings: Settings, tables: list[TableName]) -> list[TableStatus]:
    with connect(need(settings.postgres, "postgres")) as db:
        migrate.require_current(db)
        return [_status(db, table) for table in tables]


def wait(
    settings: Settings, tables: list[TableName], timeout: float, watch: Watcher | None = None
) -> list[TableStatus]:
    """Return once each table's backfill, and every write before this call, is in the replica."""
    moment, deadline = clock.now(), monotonic() + timeout
    outage = None
    for _ in attempts(timeout, interval=1):
        try:
            with connect(need(settings.postgres, "postgres")) as db:
                migrate.require_current(db)
                for table in tables:
                    progress.wait(db, table, moment, max(deadline - monotonic(), 0), watch)
                return [_status(db, table) for table in tables]
        except UnavailableError as error:
            if outage is None:
                _log.warning("%s Waiting for it.", error)
            outage = error
    raise InconclusiveError(f"Time ran out. {outage}")


def request_backfill(settings: Settings, table: TableName) -> None:
    """Have the table read again, unless that is under way: then the caller can rejoin it."""
    with connect(need(settings.postgres, "postgres")) as db:
        migrate.require_current(db)
        if not progress.read(db, table, 0).backfilling:
            backfills.request_resync(db, table)


def drain(settings: Settings, table: TableName, timeout: float) -> bool:
    """Let the replica's history record all that happened up to now. False if time ran out."""
    try:
        wait(settings, [table], timeout)
    except InconclusiveError:
        return False
    return True


def realign(settings: Settings, table: TableName, timeout: float) -> None:
    """Make the replica equal to a source that changed without its log showing it."""
    with connect(need(settings.postgres, "postgres")) as db:
        catalog.read(db, table)
        backfills.request_resync(db, table)
    wait(settings, [table], timeout)


def _status(db: Connection, table: TableName) -> TableStatus:
    now = clock.now()
    found = progress.read(db, table, now)
    watermark = found.watermark
    return TableStatus(
        table=str(table),
        watermark=None if watermark is None else clock.as_datetime(watermark),
        lag_seconds=None if watermark is None else round((now - watermark) / clock.SECOND, 1),
        backfill_done=round(found.backfill_done, 3),
        backfill_rows=found.backfill_rows,
        set_aside=found.set_aside,
        problems=problems.of(db, table),
    )
