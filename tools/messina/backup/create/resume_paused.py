"""Resuming what a run paused and then died: any node's agent does it."""

from datetime import timedelta

from messina.backup.cluster.lock import Lock, Sighting
from messina.backup.cluster.worker import Worker
from messina.backup.create.consistency import resume_writes
from messina.backup.repository.documents import now

_PURPOSE = "resumption of what a backup paused"
_BETWEEN_TRIES = timedelta(seconds=15)


def settle(worker: Worker, seen: Sighting) -> None:
    """Under the lock, so as not to undo a newer pause."""
    run = seen.record
    if run is None or seen.live or not (run.balancing_paused or run.writes_paused):
        return
    if run.purpose == _PURPOSE and now() - run.started_at < _BETWEEN_TRIES:
        return
    if not run.writes_paused:
        worker.rest.host_id()  # a node that is down should leave this to another
    if lock := Lock.try_take(worker.repository, seen, _PURPOSE):
        with lock.held():
            try:
                if run.writes_paused:
                    # Without the command the mode has been given up, and nothing can be owed.
                    if worker.settings.resume_command:
                        resume_writes(worker.settings)
                    lock.update(writes_paused=False)
            finally:
                if run.balancing_paused:
                    worker.rest.set_balancing(enabled=True)
                    lock.update(balancing_paused=False)
