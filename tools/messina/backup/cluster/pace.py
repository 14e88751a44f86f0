"""How often the repository is polled. Every request is billed, and most find nothing new."""

import time
from collections.abc import Callable, Iterator

from messina.backup.cluster.run_record import RunRecord

_SHORTEST_SECONDS = 0.01
_SHORTEST_WATCH_SECONDS = 0.05
_LATE_BY = 0.05
"""The end of a wait is noticed within this share of its length."""


def idle_pause(nodes: int) -> float:
    """An agent's, between runs. The cap leaves it time to answer before it is given up."""
    return min(max(nodes / 4, 1), 15)


def busy_pause(waited: float, nodes: int = 1) -> float:
    """During a run. In a long wait, the nodes together make about ten requests a second."""
    return min(max(waited * _LATE_BY, _SHORTEST_SECONDS), max(nodes, 1) / 10, 5)


def polls(seconds: float, nodes: int = 1) -> Iterator[None]:
    """Like `attempts`, but quick at first and then ever slower."""
    began = time.monotonic()
    yield
    while (waited := time.monotonic() - began) < seconds:
        time.sleep(min(busy_pause(waited, nodes), seconds - waited))
        yield


class RunWatch:
    """A node's pace while it waits for orders: quick after each change, as more will follow."""

    def __init__(self, cluster_size: Callable[[], int]) -> None:
        self._cluster_size = cluster_size
        self._last: tuple[str, int | None] | None = None
        self._changed_at = 0.0

    def pause(self, run: RunRecord | None) -> float:
        found = (run.id, run.step.number if run.step else None) if run else None
        if found != self._last:
            self._last, self._changed_at = found, time.monotonic()
        waited = time.monotonic() - self._changed_at if run else 0
        return max(busy_pause(waited, self._cluster_size()), _SHORTEST_WATCH_SECONDS)
