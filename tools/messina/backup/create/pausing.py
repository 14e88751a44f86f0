"""Pausing tablet balancing for a backup, and resuming what a run that died left paused."""

from collections.abc import Callable, Iterator, Mapping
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
def tablets_held(
    leader: Leader,
    nodes: Mapping[str, Health],
    is_balancing: Callable[[], bool | None] = lambda: None,
) -> Iterator[bool]:
    """Yield whether the balancer is at rest, and leave it as it was found.

    A tablet that moves during the snapshots could be in none of them.
    """
    if is_balancing() is False and not leader.lock.record.balancing_paused:
        yield True  # someone else has switched it off
        return
    node, took_effect = min(nodes), False
    leader.lock.update(balancing_paused=True)
    try:
        failure = leader.ask({node: SetBalancing(enabled=False)}).failures.get(node)
        took_effect = not failure or is_balancing() is False
        if failure:
            leader.tell(
                f"The backup continues, though the tablet balancer has not paused. {failure.cause}"
            )
        yield not failure
    finally:
        # A call sets the switch and then waits for the tablets, so one that fails may have worked.
        # Unless this is sure the flag stays, and `resume_paused` takes over.
        answered = leader.ask({node: SetBalancing(enabled=True)}).results
        if answered or (took_effect and is_balancing()):
            leader.lock.update(balancing_paused=False)


def resume_paused(worker: Worker, seen: LockState) -> None:
    """Under the lock, so as not to undo a newer pause."""
    run = seen.record
    if run is None or seen.live or not (run.balancing_paused or run.writes_paused):
        return
    if run.purpose == _PURPOSE and now() - run.last_heard_at() < _BETWEEN_TRIES:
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
