"""Who undid what: in PostgreSQL, where history is marked by it, and in the repository's log."""

from collections.abc import Sequence
from datetime import timedelta

from messina.backup.cluster import run_log
from messina.backup.cluster.run_record import LEASE_SECONDS, Holder, RunRecord
from messina.backup.repository.documents import new_unique_id, now
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.pipeline.state import undos
from messina.recovery.undo.cells import Timeline
from messina.recovery.undo.request import UndoRequest
from messina.recovery.undo.result import UndoResult


class Record:
    def __init__(self, settings: Settings, db: Connection, request: UndoRequest) -> None:
        self._settings, self._db, self._request = settings, db, request
        self.id, self._holder, self._started_at = new_unique_id(), Holder.this_process(), now()
        undos.begin(db, self.id, request.table, str(request), self._holder.user, self._holder.host)

    def claim(self, stamp: int, rows: Sequence[Timeline]) -> None:
        undos.claim(self._db, self.id, self._request.table, stamp, [row.row_key for row in rows])

    def finish(self, result: UndoResult) -> list[str]:
        """Return warnings."""
        undos.finish(self._db, self.id, result.mistakes, len(result.rows), len(result.conflicts))
        if not self._settings.backup:
            return []
        run = RunRecord(
            id=self.id,
            purpose=str(self._request),
            holder=self._holder,
            started_at=self._started_at,
            deadline=now() + timedelta(seconds=LEASE_SECONDS),
            state="done",
            summary=(f"Wrote {len(result.rows):,} row(s), and left {len(result.conflicts):,}.",),
        )
        try:
            run_log.append(Repository.open(self._settings), run)
        except MessinaError as error:
            return [f"Only PostgreSQL has the record of this undo. {error.cause}"]
        return []
