"""One writer's turn at a table: promote a batch, move the watermark, and tidy up."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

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
from messina.pipeline.state import audits, catalog, history, loads, migrate, offsets
from messina.pipeline.state.run_lock import TableBusyError

_JOURNAL_KEEPS = 24 * 3600 * clock.SECOND
_PRUNE_SECONDS = 60.0
_STILL_SECONDS = 10.0
_LOCK_SECONDS = 5


class Sessions(threading.local):
    """A connection for each thread, with a promoter for each table that it has served."""

    def __init__(self, postgres: PostgresSettings) -> None:
        self._postgres = Reconnecting(postgres)
        self._db: Connection | None = None
        self.promoters: dict[TableName, Promoter] = {}

    @contextmanager
    def use(self, name: TableName) -> Iterator[Connection]:
        """A table that someone has locked soon gives the thread back to the others."""
        with self._postgres.use() as db:
            if db is not self._db:
                migrate.require_current(db)
                # The kernel answers keepalives for a frozen process, which may hold a table's lock.
                db.execute("SET idle_session_timeout = '5min'")
                db.execute(f"SET lock_timeout = '{_LOCK_SECONDS}s'")
                self._db, self.promoters = db, {}
            try:
                yield db
            except LockNotAvailable as error:
                if holder := name_holder(db, layout.all_tables(catalog.read(db, name).table)):
                    raise UnavailableError(
                        f"It cannot write, since {holder}",
                        "It goes on once that transaction has ended.",
                    ) from error
                raise


@dataclass(eq=False)
class TableWorker:
    """What this process's writers of one table share."""

    settings: Settings
    table: TableSettings
    sessions: Sessions
    pending: PendingCheckpoints
    continuity: Continuity
    _is_behind: bool = False
    _audited: Audited | None = None
    _pruning_to: int | None = None
    _prune_due: float = 0.0
    _retention_due: float = 0.0

    def turn(self) -> bool:
        """Return whether more work is waiting."""
        try:
            with self.sessions.use(self.table.name) as db:
                return self._work(db)
        except Exception:
            self._is_behind = False
            raise

    def extra_turn(self) -> bool:
        """That of each writer but the first, which have nothing to do while one keeps up."""
        return self._is_behind and self.turn()

    def _work(self, db: Connection) -> bool:
        name, promoters = self.table.name, self.sessions.promoters
        try:
            if name not in promoters:
                self.continuity.rewind_sink_if_needed(db, name)
                promoters[name], self._audited = Promoter(db, name), None
            promoters[name].promote_batch()
        except TableBusyError:
            return False
        is_behind = promoters[name].is_behind
        with suppress(TableBusyError):
            self._move_watermark(db, promoters[name])
        with suppress(TableBusyError):
            is_behind |= self._tidy(db)
        self._is_behind = is_behind
        return is_behind

    def _tidy(self, db: Connection) -> bool:
        name = self.table.name
        if time.monotonic() > self._prune_due:
            history.set_usual_lag(db, name, usual_lag(self.settings, self.table))
            self._pruning_to = offsets.read(db, name).watermark - _JOURNAL_KEEPS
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
