"""Reading one token range of a table into the stage, a transaction to a page."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event as Flag

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.clients.scylla.pages import Page, PageQuery
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.rows import PAGE_ROWS, SourceRows, range_statement, token_values
from messina.clients.scylla.source_clock import SourceClock
from messina.config.settings import Settings
from messina.core.waiting import Throttle, page_rows
from messina.model import clock
from messina.model.row_keys import AFTER_ALL, token_of, token_prefix
from messina.model.table import Table
from messina.pipeline.scan import pages
from messina.pipeline.scan.backlog import Backlog
from messina.pipeline.scan.observation import Reading
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import backfills, catalog, event_log
from messina.pipeline.state.backfills import Range


class ScanPacing:
    """What all of a process's backfills share."""

    def __init__(self, settings: Settings) -> None:
        rate = settings.backfill.max_rows_per_second
        self.confidence = settings.capture.confidence_window
        self.throttle = Throttle(rate)
        self.page_rows = page_rows(rate, PAGE_ROWS)


def read_range(
    db: Connection,
    session: RawSession,
    table: Table,
    part: Range,
    pacing: ScanPacing,
    stop: Flag,
) -> bool:
    """Read until it is done, paused or asked for anew. False if it must wait for promote."""
    backlog = Backlog(db, table)
    # A resync ends the rows that it does not find, and knows only of those that are promoted.
    if backlog.is_full() or (part.resync_at and backlog.has_rows_before(part.resync_at)):
        return False
    first_backfill = part.resync_at is None
    logged_from = catalog.read(db, table.name).capture_from if first_backfill else None
    # Static rows first: progress counts ordinary rows, and must not pass a static one unread.
    for shape in reversed(table.shapes):
        source = SourceRows(session, shape, with_times=True)
        query = session.unparsed.prepare(range_statement(shape, source.timed), pacing.page_rows)
        after = token_prefix(part.next_token)
        for began, page in _timed(query, part, session.cql.clock):
            reading = Reading(began, began - round(pacing.confidence * clock.SECOND), logged_from)
            with event_log.batch(db, table.name, "backfill") as batch:
                rows = pages.stage(db, source, page, reading)
                batch.total.rows, through = len(rows), max(rows, default=after)
                if not first_backfill:
                    _recheck_unseen(db, Target(shape), after, through, rows)
                reached = part.next_token if shape.static else token_of(through)
                wanted = backfills.advance(db, table.name, part, reached, len(rows))
            if not wanted:
                return True
            if stop.wait(pacing.throttle.book(len(rows))) or not backlog.await_room(stop):
                return False
            after = through
        if not first_backfill:
            _recheck_unseen(
                db, Target(shape), after, token_prefix(part.last_token) + AFTER_ALL * 32, []
            )
    backfills.advance(db, table.name, part, None, 0)
    return True


def _timed(query: PageQuery, part: Range, source_clock: SourceClock) -> Iterator[tuple[int, Page]]:
    """Give each page a time from just before it was asked for, and ask for the next meanwhile."""

    def fetch(cursor: bytes | None) -> tuple[int, Page]:
        # No retry: TTLs are counted from that time.
        return source_clock.now(), query.page_at_once(
            token_values(part.next_token, part.last_token), cursor
        )

    with ThreadPoolExecutor(1) as thread:
        began, page = fetch(None)
        while page.cursor:
            coming = thread.submit(fetch, page.cursor)
            yield began, page
            began, page = coming.result()
        yield began, page


def _recheck_unseen(
    db: Connection, target: Target, after: bytes, through: bytes, seen: list[bytes]
) -> None:
    """Ask about each row that the replica has here and the scan did not return."""
    keys = commas(target.keys)
    db.execute(
        f"""INSERT INTO {target.rechecks} (due, {keys})
        SELECT 0, {keys} FROM (
            SELECT DISTINCT ON (row_key) row_key, alive, {keys} FROM {target.journal}
            WHERE row_key > $1 AND row_key <= $2 ORDER BY row_key DESC, ts DESC
        ) AS known WHERE alive AND row_key <> ALL ($3::bytea[])""",
        [after, through, seen],
        prepare=False,
    )
