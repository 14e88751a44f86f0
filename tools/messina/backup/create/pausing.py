"""Pausing tablet balancing for a backup, and resuming what a run that died left paused."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import Lock, LockState
from messina.backup.cluster.orders import Health
from messina.backup.cluster.worker import Worker
from messina.backup.create.consistency import resume_writes
from messina.backup.create.orders import SetBalancing
from messina.backup.repository.documents import now

_PURPOSE = "resumption of what a backup paused"
_BETWEEN_TRIES = timedelta(seconds=15)


@contextmanager
def tablets_held(leader: Leader, nodes: Mapping[str, Health]) -> Iterator[None]:
    """A tablet that moves during the snapshots could be in none of them."""
    if not any(health.tablet_keyspaces for health in nodes.values()):
        yield
        return
    node = min(nodes)
    leader.lock.update(balancing_paused=True)
    try:
        leader.ask({node: SetBalancing(enabled=False)}).from_all()
        yield
    finally:
        # If this fails the flag stays, and `resume_paused` takes over.
        if leader.ask({node: SetBalancing(enabled=True)}).results:
            leader.lock.update(balancing_paused=False)


def resume_paused(worker: Worker, seen: LockState) -> None:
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
