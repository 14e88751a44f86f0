"""Loading a table that has no CDC log: compare it with its replica, and stage what differs."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from threading import Event as Flag
from typing import cast

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.raw import RawRow, RawSession, SharedSource
from messina.clients.scylla.rows import SourceRows
from messina.config.pipeline import TableSettings
from messina.config.services import PostgresSettings
from messina.core.errors import DataError
from messina.model.event import Event
from messina.model.table import RowShape, Table
from messina.pipeline import evolution
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Row
from messina.pipeline.compare.mirror import of_replica
from messina.pipeline.compare.window import Window, day_of
from messina.pipeline.scan import erased
from messina.pipeline.scan.backlog import Backlog
from messina.pipeline.scan.comparison import Changes, Day, LoadComparison
from messina.pipeline.scan.observation import Reading, absent, present
from messina.pipeline.scan.ranges import ScanPacing
from messina.pipeline.state import (
    backfills,
    catalog,
    control,
    event_log,
    history,
    loads,
    observations,
)
from messina.pipeline.state.loads import Load, LoadedDay

_TOO_FEW_TO_JUDGE = 10

_log = logging.getLogger(__name__)


class RowCountError(DataError):
    pass


def check_row_count(
    declared: TableSettings, what: str, *, found: int, held: int, known: int | None
) -> None:
    """Guard against a source that was emptied, or filled twice, by mistake.

    `held` is the replica's count, and `known` the source's when it was last complete.
    """
    if not found and held and declared.min_row_ratio:
        problem = f"is empty, and the replica has {held:,} rows"
    elif found < held * declared.min_row_ratio and held - found > _TOO_FEW_TO_JUDGE:
        problem = f"has shrunk from {held:,} rows to {found:,}, past min_row_ratio"
    elif known and found > known * declared.max_row_ratio and found - known > _TOO_FEW_TO_JUDGE:
        problem = f"has grown from {known:,} rows to {found:,}, past max_row_ratio"
    else:
        return
    raise RowCountError(
        f"{what} {problem}, so it was not loaded",
        f"If the source is right, run `messina load {declared.name} --accept-counts`.",
    )


class _InterruptedError(Exception):
    """The service stops, the table is paused or promote is stuck. It goes on from its last day."""


@dataclass(frozen=True)
class Loader:
    postgres: PostgresSettings
    source: SharedSource
    pacing: ScanPacing
    stop: Flag

    def load_if_due(self, db: Connection, declared: TableSettings) -> None:
        """Call in the table's turn."""
        name = declared.name
        loads.set_window(db, name, declared.window_column)
        if load := loads.begin_if_due(db, catalog.read(db, name).table, declared.compare_interval):
            try:
                session = self.source.session()
                table = evolution.follow(db, session.cql, name)
                backlog, backfill = Backlog(db, table), backfills.pending(db, name)
                _Load(self, db, session, declared, load, backlog, backfill).run(table)
            except (RowCountError, evolution.SchemaEvolutionError) as error:
                _log.error("%s", error)
                loads.end(db, name, load, str(error))
            except _InterruptedError:
                pass


@dataclass(frozen=True)
class _Load:
    loader: Loader
    db: Connection
    session: RawSession
    declared: TableSettings
    load: Load
    backlog: Backlog
    backfill: backfills.Range | None
    """Set if this load stands in for a first backfill, or a resync."""

    def run(self, table: Table) -> None:
        db, name = self.db, table.name
        if self.backfill and self.backfill.resync_at is None:
            # Its rows are dated now, which does not say that they were not there before.
            history.mark_unknown(db, name, until=self.load.observed_at)
        for shape in table.shapes:
            self._load(shape, None if shape.static else Window.of(self.declared, table))
        with db.transaction():
            loads.end(db, name, self.load, None)
            if self.backfill:
                backfills.advance_all(db, name, self.backfill, 1, 0)

    def _load(self, shape: RowShape, window: Window | None) -> None:
        db, name, loader = self.db, self.declared.name, self.loader
        resync_at = self.backfill.resync_at if self.backfill else None
        loaded = loads.loaded_days(db, name)
        days = wanted_days(
            window.days if window else (),
            loaded,
            lookback=self.declared.lookback_days,
            started_at=self.load.started_at,
            resync_at=resync_at,
        )
        if window and not days:
            return
        comparison = LoadComparison(db, of_replica(db, shape), window, days, self._rest)
        held, source = comparison.count_replica(), SourceRows(self.session, shape, with_times=False)
        compared = comparison.run(
            self.session.cql, loader.postgres, loader.pacing, every_row=resync_at is not None
        )
        for day, changes in compared:
            found = held.get(day, 0) + changes.growth(day)
            self._check_count(shape, day, found, held.get(day, 0) - changes.moved_out(day), loaded)
            changed = self._stage(source, changes, day)
            if not shape.static:
                loads.record(db, name, self.load, day, rows=found, changed=changed)
            if self.backfill and window and day:
                done = (day - window.first).days / len(window.days)
                backfills.advance_all(db, name, self.backfill, done, found)
        if comparison.undated:
            message = "%s: %d rows have no day from first_load_date to today, and are not loaded"
            _log.warning(message, name, comparison.undated)

    def _check_count(
        self, shape: RowShape, day: Day, found: int, held: int, loaded: Mapping[date, LoadedDay]
    ) -> None:
        name = self.declared.name
        what, known = str(name), self.load.known_rows
        if shape.static:
            what, known = f"The static part of {name}", None
        elif day:
            what, known = f"The day {day} of {name}", _known_rows(day, loaded)
        if not self.load.accepts_any_count:
            check_row_count(self.declared, what, found=found, held=held, known=known)

    def _stage(self, source: SourceRows, changes: Changes, day: Day) -> int:
        reading, changed = Reading(self.load.observed_at, self.load.observed_at), 0
        for chunk in changes.fresh(day):
            rows = {row_key: cast(RawRow, row) for row_key, row in chunk}
            for row_key in erased.rows(self.db, source, rows):
                del rows[row_key]
            events = (e for k, row in rows.items() for e in present(source, row, k, reading))
            changed += self._write(source, day, len(rows), events)
        for keys in changes.unseen(day):
            changed += self._write(source, day, len(keys), _ask_again(source, keys, reading))
        return changed

    def _write(self, source: SourceRows, day: Day, rows: int, events: Iterable[Event]) -> int:
        self._rest(0)
        if not self.backlog.await_room(self.loader.stop):
            raise _InterruptedError
        with event_log.batch(self.db, self.declared.name, "load") as batch:
            batch.total.rows, batch.total.details = rows, {"day": str(day)} if day else {}
            observations.write(self.db, source.shape.table, "compare", events)
        return rows

    def _rest(self, seconds: float) -> None:
        if self.loader.stop.wait(seconds) or control.is_paused(self.db, self.declared.name):
            raise _InterruptedError


def _ask_again(
    source: SourceRows, unseen: Iterable[tuple[bytes, Row]], reading: Reading
) -> Iterator[Event]:
    """A row that the scan did not show may only have moved to another day."""
    keys = list(filter(None, (cells.askable(source.shape, key) for _, key in unseen)))
    for key, row in zip(keys, source.fetch_encoded(keys), strict=True):
        if row is None:
            yield absent(source, source.wire_values(tuple(key)), reading)
        else:
            yield from present(source, row, source.row_key(row), reading)


def wanted_days(
    days: Sequence[date],
    loaded: Mapping[date, LoadedDay],
    *,
    lookback: int,
    started_at: int,
    resync_at: int | None,
) -> list[date]:
    """A day is final once it has been read more than `lookback` days after it.

    That one rule fills gaps, and finishes the days on which loading had stopped.
    """

    def is_wanted(day: date) -> bool:
        if day not in loaded or loaded[day].at < (resync_at or 0):
            return True
        return loaded[day].at < started_at and (day_of(loaded[day].at) - day).days <= lookback

    return list(filter(is_wanted, days))


def _known_rows(day: date, loaded: Mapping[date, LoadedDay]) -> int | None:
    """A day that was still under way when it was counted may have grown by any ratio."""
    return loaded[day].rows if day in loaded and day_of(loaded[day].at) > day else None
