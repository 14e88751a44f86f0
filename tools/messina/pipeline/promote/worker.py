"""One writer's turn at a table: promote a batch, move the watermark, and tidy up."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from psycopg.errors import LockNotAvailable

from messina.clients.postgres.connection import Connection, Reconnecting
from messina.clients.postgres.locks import name_holder
from messina.config.pipeline import TableSettings
from messina.config.services import PostgresSettings
from messina.config.settings import Settings
from messina.core.errors import UnavailableError
from messina.model import clock
from messina.model.audit import Audited
from messina.model.names import TableName
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.continuity import Continuity, make_up_for_deleted_events
from messina.pipeline.promote.retention import prune_journal, remove_expired_versions
from messina.pipeline.promote.watermark import PendingCheckpoints, usual_lag
from messina.pipeline.schema import layout
from messina.pipeline.state import audits, catalog, history, loads, migrate, offsets, run_lock
from messina.pipeline.state.run_lock import TableBusyError

_PRUNE_SECONDS = 60.0
_STILL_SECONDS = 10.0
_LOCK_SECONDS, _BUSY_SECONDS, _IDLE_SESSION_SECONDS = 5, 30, 300


class Sessions(threading.local):
    """A connection for each thread, with a promoter for each table that it has served."""

    def __init__(self, postgres: PostgresSettings) -> None:
        self._postgres = Reconnecting(postgres)
        self._db: Connection | None = None
        self._used_at = 0.0
        self.promoters: WeakKeyDictionary[TableWorker, Promoter] = WeakKeyDictionary()
        """Not by name: a table that leaves the list may come back as another."""

    @contextmanager
    def use(self, name: TableName) -> Iterator[Connection]:
        """A table that someone has locked soon gives the thread back to the others."""
        if time.monotonic() > self._used_at + _IDLE_SESSION_SECONDS / 2:
            self._postgres.close()  # PostgreSQL may have ended it
        self._used_at = time.monotonic()
        with self._postgres.use() as db:
            if db is not self._db:
                migrate.require_current(db)
                # The kernel answers keepalives for a frozen process, which may hold a table's lock.
                db.execute(f"SET idle_session_timeout = '{_IDLE_SESSION_SECONDS}s'")
                db.execute(f"SET lock_timeout = '{_LOCK_SECONDS}s'")
                self._db = db
                self.promoters.clear()
            try:
                yield db
            except LockNotAvailable as error:
                if holder := name_holder(db, layout.all_tables(catalog.read(db, name).table)):
                    raise _HeldUpError(holder) from error
                raise


class _HeldUpError(UnavailableError):
    def __init__(self, holder: str) -> None:
        super().__init__(
            f"Promote cannot write, since {holder}",
            "Wait for that session, or end it with `SELECT pg_terminate_backend(NUMBER)` as"
            " postgres. Promote then continues by itself, and loses nothing.",
        )
        self.holder = holder


@dataclass(eq=False)
class TableWorker:
    """What this process's writers of one table share."""

    settings: Settings
    table: TableSettings
    sessions: Sessions
    pending: PendingCheckpoints
    continuity: Continuity
    _is_behind: bool = False
    _held_up: str | None = None
    _busy_since: float | None = None
    _audited: Audited | None = None
    _pruning_to: int | None = None
    _prune_due: float = 0.0
    _retention_due: float = 0.0

    def turn(self) -> bool:
        """Return whether more work is waiting."""
        try:
            with self.sessions.use(self.table.name) as db:
                return self._work(db)
        except Exception as error:
            self._is_behind = False
            self._held_up = error.holder if isinstance(error, _HeldUpError) else None
            raise

    def extra_turn(self) -> bool:
        """That of each writer but the first, which have nothing to do while one keeps up."""
        return self._is_behind and self.turn()

    def _work(self, db: Connection) -> bool:
        name, promoters, promoted = self.table.name, self.sessions.promoters, 0
        try:
            if self not in promoters:
                self.continuity.rewind_sink_if_needed(db, name)
                promoters[self], self._audited = Promoter(db, name), None
            promoted = promoters[self].promote_batch()
            self._move_watermark(db, promoters[self])
        except TableBusyError:
            if not promoted:
                self._raise_if_held_up(db)
                return False
        self._held_up, self._busy_since, is_behind = None, None, promoters[self].is_behind
        with suppress(TableBusyError):
            is_behind |= self._tidy(db)
        self._is_behind = is_behind
        return is_behind

    def _raise_if_held_up(self, db: Connection) -> None:
        """The writer that has the table may itself be waiting for what stopped this one."""
        if self._held_up:
            raise _HeldUpError(self._held_up)
        since = self._busy_since = self._busy_since or time.monotonic()
        is_long = time.monotonic() > since + _BUSY_SECONDS
        if is_long and (holder := run_lock.name_holder(db, self.table.name)):
            raise _HeldUpError(f"{holder} is at work on the table")

    def _tidy(self, db: Connection) -> bool:
        name = self.table.name
        if time.monotonic() > self._prune_due:
            history.set_usual_lag(db, name, usual_lag(self.settings, self.table))
            kept = round(self.settings.bookkeeping.journal_retention * clock.SECOND)
            self._pruning_to = offsets.read(db, name).watermark - kept
            self._prune_due = time.monotonic() + _PRUNE_SECONDS
        if (horizon := self._pruning_to) is None:
            return False
        if prune_journal(db, name, horizon) or remove_expired_versions(db, name):
            return True
        self._pruning_to = None
        return False

    def _move_watermark(self, db: Connection, promoter: Promoter) -> None:
        name = self.table.name
        at = offsets.read(db, name)
        if self.table.is_compared:
            reached = loads.promoted_through(db, catalog.read(db, name).table)
        else:
            reached = self._find_watermark(db, at)
        if reached > at.watermark:
            promoter.reach(reached)

    def _find_watermark(self, db: Connection, at: offsets.TopicPosition) -> int:
        name, version = self.table.name, at.topic_version
        found = self.pending.watermark(self.table.all_slices, version, at.complete)
        reached = found[0] if found else 0
        # Also while it stands still: it may be waiting for an event that no longer exists.
        if reached > at.watermark or time.monotonic() > self._retention_due:
            self.continuity.require_same_topic(db, name, version)
            if at.watermark < clock.ago(self.settings.capture.confidence_window + _STILL_SECONDS):
                admin, names = self.continuity.admin, self.continuity.names
                make_up_for_deleted_events(db, admin, names, name, version)
            self._retention_due = time.monotonic() + _STILL_SECONDS
        if found and found[1] != self._audited:
            audits.publish(db, name, found[1])
            self._audited = found[1]
        return reached
