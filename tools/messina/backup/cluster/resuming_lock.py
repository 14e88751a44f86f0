"""The drill's hold on the cluster, which can last days, and so pauses for each backup."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from messina.backup.cluster.leader import Tell
from messina.backup.cluster.lock import DisplacedError, Lock
from messina.backup.cluster.run_record import BACKUPS, DRILL
from messina.backup.repository.repository import Repository

_LONGEST_WAIT_SECONDS = 7 * 24 * 3600
_BACKUPS_IN_A_STEP = 2
_MOST_STARTS = 20

_T = TypeVar("_T")


class ResumingLock(Lock):
    """Once displaced, `update` waits for the lock and goes on, as a new run.

    It raises `DisplacedError` only if a run in between may have touched the tables or the
    downloads. A node begins its step again after each pause, so a step that is longer than the
    time between backups would never end: after a few, the next backup waits for it.
    """

    paused_seconds = 0.0
    _backups = 0
    _is_over = False

    @classmethod
    def for_drill(cls, repository: Repository) -> "ResumingLock":
        taken = Lock.take(repository, DRILL, gives_way=True, wait=_LONGEST_WAIT_SECONDS)
        return cls(repository, taken.record, taken._version)

    def update(self, **changes: Any) -> None:
        while not self._is_over:
            if "step" in changes:
                self._backups = self._backups if changes["step"] else 0
                changes["insists"] = self._backups >= _BACKUPS_IN_A_STEP
            try:
                return super().update(**changes)
            except DisplacedError:
                self._is_over = True  # also if the wait fails, or is interrupted
                self._is_over = not self._resume()
        raise DisplacedError("Another run has used the cluster's tables during this drill")

    def check(self) -> None:
        if self._lost or self._is_over:
            self.update()

    def _resume(self) -> bool:
        """Return whether all is as it was left."""
        began, left = time.monotonic(), self.record
        self._backups += left.displaced_by in BACKUPS
        self._release("displaced", "")
        taken = self.for_drill(self.repository)
        with self._writing:
            kept = {"progress": left.progress, "events_wanted": left.events_wanted}
            self.record = taken.record.model_copy(update=kept)
            self._version, self._lost = taken._version, None
        self.paused_seconds += time.monotonic() - began
        return self.record.tables_last_used_by == left.id


def drill_turn(repository: Repository, work: Callable[[ResumingLock], _T], tell: Tell) -> _T:
    """Do one table's work under the lock, and begin it again if a recovery comes in between."""

    def attempt() -> _T:
        with (lock := ResumingLock.for_drill(repository)).held():
            return work(lock)

    for _ in range(_MOST_STARTS - 1):
        try:
            return attempt()
        except DisplacedError:
            tell(
                "Another run took the cluster's lock meanwhile, so the drill of this table starts"
                " again"
            )
    return attempt()
