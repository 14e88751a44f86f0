"""Hold tablets still during the snapshots: one that moves could be in none of them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.orders import Health, SetBalancing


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
        # If this fails the flag stays, and `debts.settle` takes over.
        if leader.ask({node: SetBalancing(enabled=True)}).results:
            leader.lock.update(balancing_paused=False)
