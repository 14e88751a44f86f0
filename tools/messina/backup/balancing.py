"""Hold tablets still during the snapshots: one that moves could be in none of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from messina.repository.leader import Leader
from messina.repository.lock import Lock, Sighting
from messina.repository.orders import Health, SetBalancing
from messina.repository.repository import Repository
from messina.scylla.rest import Rest


@contextmanager
def tablets_held(leader: Leader, nodes: Mapping[str, Health]) -> Iterator[None]:
    if not any(health.tablet_keyspaces for health in nodes.values()):
        yield
        return
    node = min(nodes)
    leader.lock.update(balancing_paused=True)
    try:
        leader.ask({node: SetBalancing(enabled=False)}).from_all()
        yield
    finally:
        # If this fails the flag stays, and `resume_if_abandoned` takes over.
        if leader.ask({node: SetBalancing(enabled=True)}).results:
            leader.lock.update(balancing_paused=False)


def resume_if_abandoned(repository: Repository, seen: Sighting, rest: Rest) -> None:
    """Resume balancing for a run that died, under the lock so as not to undo a newer pause."""
    if seen.record is None or not seen.record.balancing_paused or seen.live:
        return
    rest.host_id()  # a node that is down should leave this to another
    if lock := Lock.try_take(repository, seen, "resumption of tablet balancing"):
        with lock.held():
            rest.set_balancing(enabled=True)
            lock.update(balancing_paused=False)
