"""The cluster-wide lock: one record, won and kept by conditional writes."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from messina.backup.cluster import run_log
from messina.backup.cluster.heartbeat import beating
from messina.backup.cluster.run_record import DRILL, LEASE_SECONDS, RUN_KEY, Holder, RunRecord
from messina.backup.repository.documents import new_unique_id, now
from messina.backup.repository.repository import Repository
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_UNASKED_SECONDS = 600
_PATIENT_POLL_SECONDS = 2.0
_TRIES_TO_TELL = 3
_RESUMPTION = timedelta(seconds=15)
NOTICE_SECONDS = 10.0
"""What a displaced run has to end in. It hears within a beat, and what it had begun can land."""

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


def displace(
    repository: Repository, seen: LockState, purpose: str, *, gives_way: bool = False
) -> bool:
    """Tell the live run to end, if it gives way to this one. Return whether it does."""
    for _ in range(_TRIES_TO_TELL):
        if not ((run := seen.live) and run.yields_to(purpose, gives_way=gives_way)):
            return False
        if run.displaced_by:
            break
        deadline = min(run.deadline, now() + timedelta(seconds=NOTICE_SECONDS))
        told = run.model_copy(update={"displaced_by": purpose, "deadline": deadline})
        if repository.write_if(RUN_KEY, told, seen.version):
            _log.warning("The %s gives way to this %s.", run, purpose)
            break
        # At once: in a slow store, a try after a pause could meet the holder's next beat each time.
        seen = read_lock(repository)
    return True


def _is_kept_from(purpose: str, last: RunRecord) -> bool:
    """A free lock is left for a moment to whoever has more need of it than a run that gives way."""
    if last.displaced_by not in ("", purpose):
        return now() < last.deadline
    is_paused = last.balancing_paused or last.writes_paused
    return purpose == DRILL and is_paused and now() < last.deadline + _RESUMPTION


class Lock:
    def __init__(self, repository: Repository, record: RunRecord, version: str) -> None:
        self.repository = repository
        self.record = record
        self._version = version
        self._writing = threading.Lock()
        self._lost: LockLostError | None = None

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
        if seen.live or (gives_way and seen.record and _is_kept_from(purpose, seen.record)):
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
            run_log.append(repository, seen.record)  # it died, or was slow to give way
        return cls(repository, record, version) if version else None

    @classmethod
    def take(
        cls, repository: Repository, purpose: str, *, gives_way: bool = False, wait: float = 0
    ) -> "Lock":
        """Displace a holder that gives way, and outwait one that has died.

        Any other is given `wait` seconds, which is for cron's runs: nobody is there to try again.
        A backup that nobody asked for is waited for anyway, unless it is a long one.
        """
        began, first, told = time.monotonic(), read_lock(repository), ""
        seen = first
        for _ in attempts(max(wait, _UNASKED_SECONDS) + 2 * LEASE_SECONDS, 0.2):
            if lock := cls.try_take(repository, seen, purpose, gives_way=gives_way):
                return lock
            if (run := seen.live) and run.yields_to(purpose, gives_way=gives_way):
                displace(repository, seen, purpose, gives_way=gives_way)
            elif run:
                patience = max(wait, _UNASKED_SECONDS if run.unasked else 0)
                waited = time.monotonic() - began
                has_beaten = seen.version != first.version
                if waited >= patience + (0 if has_beaten else 2 * LEASE_SECONDS):
                    break
                if waited < patience and told != run.id:
                    _log.warning("Waiting for the %s.", run)
                    told = run.id
                time.sleep(min(waited / 20, _PATIENT_POLL_SECONDS))
            seen = read_lock(repository)
        raise BusyError(
            f"The cluster {repository.cluster} is busy with {seen.record or 'another run'}",
            "Wait for that run to end. If its process is killed, the lock frees itself within"
            f" {LEASE_SECONDS:.0f} seconds.",
        )

    def update(self, **changes: Any) -> None:
        """Extend the deadline. Returning proves that the lock is still ours."""
        self._write(**changes)

    def check(self) -> None:
        """Raise if a beat has found the lock lost. It makes no request, so call it often."""
        if self._lost:
            self.update()

    def note(self, **changes: Any) -> None:
        """Change the record with its next beat."""
        with self._writing:
            self.record = self.record.model_copy(update=changes)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep the lock during the block, then record how the run ended."""
        try:
            with beating(self._write):
                try:
                    yield
                finally:
                    with suppress(MessinaError):  # the next run deletes what is left
                        self._delete_reports()
        except BaseException as error:
            with suppress(MessinaError):  # the first failure is the one to report
                state = "displaced" if isinstance(error, DisplacedError) else "failed"
                self._release(state, str(error) or type(error).__name__)
            raise
        self._release("done", "")

    def _write(self, **changes: Any) -> None:
        with self._writing:
            if self._lost:
                raise self._lost
            record = self.record.model_copy(update={**changes, "deadline": _next_deadline()})
            version = self.repository.write_if(RUN_KEY, record, self._version)
            if version is None:
                seen = read_lock(self.repository)
                if seen.record and seen.record.id == record.id:
                    if seen.record.displaced_by:
                        self.record, self._version = seen.record, seen.version or ""
                    else:  # a write of ours that seemed to fail has landed
                        version = self.repository.write_if(RUN_KEY, record, seen.version)
            if version is None:
                self._lost = self._loss()
                raise self._lost
            self.record, self._version = record, version

    def _loss(self) -> LockLostError:
        purpose = self.record.purpose
        if self.record.gives_way:
            other = f"the {self.record.displaced_by}" if self.record.displaced_by else "another run"
            return DisplacedError(
                f"This {purpose} gave way to {other}",
                "Run this again once the other run has ended.",
            )
        return LockLostError(
            f"This {purpose} was silent for too long, and lost the cluster's lock",
            "Run this again.",
        )

    def _delete_reports(self) -> None:
        """Also those that a killed run left."""
        if keys := [key for key, _ in self.repository.store.entries("reports")]:
            self._write(step=None)  # so none of them is a later run's
            self.repository.store.delete_many(keys)

    def _release(self, state: str, error: str) -> None:
        try:
            self._write(state=state, error=error, step=None)
        except DisplacedError:
            # The other run need not wait for the deadline. If it has begun, it has logged this one.
            ending = {"state": "done" if state == "done" else "displaced", "step": None}
            self.record = self.record.model_copy(update=ending)
            if not self.repository.write_if(RUN_KEY, self.record, self._version):
                return
        run_log.append(self.repository, self.record)


def _next_deadline() -> datetime:
    return now() + timedelta(seconds=LEASE_SECONDS)
