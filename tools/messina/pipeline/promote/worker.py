"""One turn at a table: promote a batch, move the watermark, and tidy up."""

import time
from collections.abc import Sequence

from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection, Reconnecting
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.model import clock
from messina.model.audit import Audited
from messina.model.names import TableName
from messina.pipeline.promote.batch import BATCH_ROWS, Promoter
from messina.pipeline.promote.continuity import Continuity, make_up_for_deleted_events
from messina.pipeline.promote.retention import prune_journal, remove_expired_versions
from messina.pipeline.promote.watermark import PendingCheckpoints, usual_lag
from messina.pipeline.state import audits, catalog, history, loads, migrate, offsets
from messina.pipeline.state.run_lock import TableBusyError

_JOURNAL_KEEPS = 24 * 3600 * clock.SECOND
_PRUNE_SECONDS = 60.0
_STILL_SECONDS = 10.0


class TableWorker:
    _continuity: Continuity

    def __init__(
        self, settings: Settings, tables: Sequence[TableSettings], pending: PendingCheckpoints
    ) -> None:
        self.slices = {table.name: table.all_slices for table in tables}
        self._postgres = Reconnecting(need(settings.postgres, "postgres"))
        self._settings = settings
        self._late_seconds = settings.capture.confidence_window + _STILL_SECONDS
        self._pending = pending
        self._db: Connection | None = None
        self._promoters: dict[TableName, Promoter] = {}
        self._audited: dict[TableName, Audited] = {}
        self._prune_due = dict.fromkeys(self.slices, 0.0)
        self._retention_due = dict.fromkeys(self.slices, 0.0)

    def turn(self, name: TableName) -> bool:
        """Return whether more work is waiting."""
        with self._postgres.use() as db:
            if db is not self._db:
                migrate.require_current(db)
                # The kernel answers keepalives for a frozen process, which may hold a table's lock.
                db.execute("SET idle_session_timeout = '5min'")
                self._db, self._promoters = db, {t: Promoter(db, t) for t in self.slices}
                self._audited.clear()
                self._continuity = Continuity(self._settings, db)
            try:
                return self._work(db, name)
            except TableBusyError:
                return False

    def _work(self, db: Connection, name: TableName) -> bool:
        self._continuity.rewind_sink_if_needed(name)
        if self._promoters[name].promote_batch() == BATCH_ROWS:
            return True
        watermark = self._move_watermark(db, name)
        if time.monotonic() > self._prune_due[name]:
            history.set_usual_lag(db, name, usual_lag(self._settings, self._settings.table(name)))
            if prune_journal(db, name, watermark - _JOURNAL_KEEPS) or remove_expired_versions(
                db, name
            ):
                return True
            self._prune_due[name] = time.monotonic() + _PRUNE_SECONDS
        return False

    def _move_watermark(self, db: Connection, name: TableName) -> int:
        at = offsets.read(db, name)
        watermark, version, promoted = at.watermark, at.topic_version, at.complete
        if not self.slices[name]:
            loaded = loads.promoted_through(db, catalog.read(db, name).table)
            return self._reach(name, watermark, loaded)
        found = self._pending.watermark(self.slices[name], version, promoted)
        reached = max(found[0] if found else 0, watermark)
        # Also while it stands still: it may be waiting for an event that no longer exists.
        if reached > watermark or time.monotonic() > self._retention_due[name]:
            self._continuity.require_same_topic(name, version)
            if watermark < clock.ago(self._late_seconds):
                named = names.of(self._settings.kafka)
                make_up_for_deleted_events(db, self._continuity.admin, named, name, version)
            self._retention_due[name] = time.monotonic() + _STILL_SECONDS
        if found and found[1] != self._audited.get(name):
            audits.publish(db, name, found[1])
            self._audited[name] = found[1]
        return self._reach(name, watermark, reached)

    def _reach(self, name: TableName, watermark: int, reached: int) -> int:
        if reached > watermark:
            self._promoters[name].reach(reached)
        return max(reached, watermark)
