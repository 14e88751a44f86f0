"""Messina's own replica, where the watermark tells lag from damage."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cdc import LEEWAY
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings
from messina.core.errors import InconclusiveError
from messina.model import clock
from messina.model.audit import Asked
from messina.model.names import TableName
from messina.pipeline import evolution
from messina.pipeline.compare import mirror as mirrors
from messina.pipeline.compare.cells import Row
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.compare.window import Window
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import audits, catalog, progress


@dataclass
class Replica(Copy):
    timeout: float
    """For each wait."""
    confidence: int
    """In microseconds."""
    first_watermark: int | None
    """None if it moves only with each load."""
    window: Window | None
    has_audit: bool
    _audit_is_stalled: bool = False

    @classmethod
    def open(
        cls, db: Connection, cql: Cql, settings: Settings, name: TableName, timeout: float
    ) -> "Replica":
        """Waits for a backfill, and for columns that the replica is about to get."""
        declared, entry = settings.table(name), catalog.read(db, name)
        table = evolution.read_source(cql, entry)
        moment = 0 if evolution.is_in_step(entry, table) else clock.now()
        found = _wait(db, name, moment, timeout)
        return cls(
            db,
            [mirrors.of_replica(db, shape) for shape in table.shapes],
            timeout,
            round(settings.capture.confidence_window * clock.SECOND),
            None if declared.is_compared else found.watermark,
            Window.of(declared, table),
            declared.is_archived,
        )

    def wait_past(self, moment: int) -> None:
        """A little further, since a writer's clock may run ahead, and for late writes too."""
        is_logged = self.first_watermark is not None
        moment += (LEEWAY if is_logged else 0) + progress.clock_lag(self.db)
        if audit := Asked(recent=moment) if self.has_audit and not self._audit_is_stalled else None:
            audits.ask(self.db, self.name, audit)
        _wait(self.db, self.name, moment, self.timeout)
        try:
            if audit:
                progress.wait(self.db, self.name, moment, self.timeout / 4, audit=audit)
        except InconclusiveError:  # which matters only if a row still differs
            self._audit_is_stalled = True

    def watermark(self) -> datetime | None:
        found = progress.read(self.db, self.name, 0).watermark
        return None if found is None else clock.as_datetime(found)

    def note_differences(self) -> None:
        if self._audit_is_stalled:
            raise InconclusiveError(
                f"Rows of {self.name} differ, but its audit has not ended, so late writes may"
                " explain them",
                "The audit needs every replica in ScyllaDB. Check that the nodes are up, or allow"
                " more time with --timeout.",
            )
        audits.note_unlogged_change(self.db, self.name)

    def wait_for_rechecks(self) -> None:
        _wait(self.db, self.name, 0, self.timeout)

    def prove_running(self) -> None:
        _wait(self.db, self.name, self.first_watermark or 0, self.timeout)

    def changed_since(
        self, mirror: Mirror, row_keys: list[bytes], moment: int
    ) -> Collection[bytes]:
        found = self.db.execute(
            f"""SELECT DISTINCT row_key FROM {Target(mirror.shape).journal}
            WHERE row_key = ANY ($1::bytea[]) AND ts >= $2 AND origin <> 'repair'""",
            [row_keys, moment - self.confidence],
            prepare=False,
        )
        return {row_key for (row_key,) in found}

    def should_hold(self, mirror: Mirror, row: Row) -> bool:
        return not self.window or mirror.shape.static or self.window.day(row) is not None


def _wait(db: Connection, name: TableName, moment: int, timeout: float) -> progress.Progress:
    found = progress.wait(db, name, moment, timeout)
    if found.blocked:
        raise InconclusiveError(found.blocked)
    return found
