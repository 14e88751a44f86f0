"""Deadlines, so that no wait is endless, and pacing."""

import time
from collections.abc import Iterator
from threading import Lock


def attempts(seconds: float, interval: float = 0.2) -> Iterator[None]:
    """Yield at once, then every `interval`, and a last time when `seconds` have passed.

    Return from the loop's body on success; raise after the loop to report the timeout.
    """
    deadline = time.monotonic() + seconds
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(interval, left))
        yield


class Throttle:
    """Spreads the work of any number of threads evenly over time."""

    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._lock = Lock()
        self._free_at = 0.0

    def book(self, units: int) -> float:
        """Return the seconds to leave before doing that much."""
        with self._lock:
            now = time.monotonic()
            turn = max(self._free_at, now)
            self._free_at = turn + units / self._per_second
        return turn - now


def page_rows(per_second: int | None, most: int) -> int:
    """Small enough that a limited rate is kept evenly, and not in bursts."""
    return min(most, per_second // 4 + 1) if per_second else most
