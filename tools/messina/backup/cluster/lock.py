"""The cluster-wide lock: one record, won and kept by conditional writes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from messina.backup.cluster import run_log
from messina.backup.cluster.heartbeat import beating
from messina.backup.cluster.run_record import LEASE_SECONDS, RUN_KEY, Holder, RunRecord
from messina.backup.repository.documents import new_unique_id, now
from messina.backup.repository.repository import Repository
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_UNASKED_SECONDS = 600

_log = logging.getLogger(__name__)


class BusyError(MessinaError):
    """Another run has the lock."""


class LockLostError(MessinaError):
    """The holder was silent past its deadline, and another run took over."""


class DisplacedError(LockLostError):
    """A more urgent run has ended one that gives way. Nothing has failed."""


@dataclass(frozen=True)
class LockState:
    """The lock as it was read. Only an unchanged one can be taken."""

    record: RunRecord | None = None
    version: str | None = None

    @property
    def live(self) -> RunRecord | None:
        return self.record if self.record and self.record.is_live() else None


def read_lock(repository: Repository) -> LockState:
    return LockState(*repository.read_versioned(RunRecord, RUN_KEY))


class Lock:
    def __init__(self, repository: Repository, record: RunRecord, version: str) -> None:
        self.repository = repository
        self.record = record
        self._version = version
        self._writing = threading.Lock()

    @classmethod
    def try_take(
        cls,
        repository: Repository,
        seen: LockState,
        purpose: str,
        *,
        scheduled: bool = False,
        unasked: bool = False,
        gives_way: bool = False,
    ) -> "Lock | None":
        if seen.live:
            return None
        record = RunRecord(
            id=new_unique_id(),
            purpose=purpose,
            scheduled=scheduled,
            unasked=unasked,
            gives_way=gives_way,
            holder=Holder.this_process(),
            started_at=now(),
            deadline=_next_deadline(),
            **(seen.record.handed_on() if seen.record else {}),
        )
        version = repository.write_if(RUN_KEY, record, seen.version)
        if version and seen.record and not run_log.entry(repository, seen.record.id):
            run_log.append(repository, seen.record)  # it died
        return cls(repository, record, version) if version else None

    @classmethod
    def take(cls, repository: Repository, purpose: str, *, gives_way: bool = False) -> "Lock":
        """Outwait a holder that has died, and refuse as soon as one proves to be alive.

        A backup that nobody asked for is waited for, unless it is a long one.
        """
        for earlier, _ in enumerate(attempts(_UNASKED_SECONDS, 0.5)):
            first = read_lock(repository)
            if not (first.live and first.live.unasked):
                break
            if not earlier:
                _log.warning("Waiting for the %s.", first.live)
        for _ in attempts(2 * LEASE_SECONDS, 0.5):
            seen = read_lock(repository)
            if lock := cls.try_take(repository, seen, purpose, gives_way=gives_way):
                return lock
            if seen.live and seen.version != first.version:
                break
        raise BusyError(
            f"The cluster {repository.cluster} is busy with {seen.record or 'another run'}",
            "Wait for it to end. If its process is killed, the lock frees itself "
            f"within {LEASE_SECONDS:.0f} seconds.",
        )

    def update(self, **changes: Any) -> None:
        """Extend the deadline. Returning proves that the lock is still ours."""
        with self._writing:
            record = self.record.model_copy(update={**changes, "deadline": _next_deadline()})
            version = self.repository.write_if(RUN_KEY, record, self._version)
            if version is None:
                # A write of ours that seemed to fail may have landed.
                seen = read_lock(self.repository)
                if seen.record and seen.record.id == record.id:
                    version = self.repository.write_if(RUN_KEY, record, seen.version)
            if version is None:
                raise LockLostError(
                    f"This {record.purpose} was silent for too long, and lost the cluster's lock",
                    "Run it again.",
                )
            self.record, self._version = record, version

    def note(self, **changes: Any) -> None:
        """Change the record with its next beat."""
        with self._writing:
            self.record = self.record.model_copy(update=changes)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the lock during the block, then record how the run ended."""
        try:
            with beating(self.update):
                yield
        except BaseException as error:
            with suppress(MessinaError):  # the first failure is the one to report
                self._release("failed", str(error) or type(error).__name__)
            raise
        self._release("done", "")

    def _release(self, state: str, error: str) -> None:
        if self.record.step:
            self.update(step=None)
        self.repository.delete_folder("reports")  # also those that a killed run left
        self.update(state=state, error=error)
        run_log.append(self.repository, self.record)


def _next_deadline() -> datetime:
    return now() + timedelta(seconds=LEASE_SECONDS)
