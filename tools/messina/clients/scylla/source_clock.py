"""The time by which to judge that every earlier write has landed."""

import time
from collections.abc import Callable

from messina.model import clock

QUERY = "SELECT toUnixTimestamp(now()) FROM system.local WHERE key = 'local'"
_FRESH_SECONDS = 5
_DOUBT_SECONDS = 0.25


class SourceClock:
    """This host's clock, unless that is ahead of the source's.

    By a clock that is ahead, capture would pass writes that have yet to be made, and never return.
    """

    def __init__(self, read_milliseconds: Callable[[], int]) -> None:
        self._read_milliseconds = read_milliseconds
        self._reading: tuple[int, float] | None = None

    def now(self) -> int:
        return min(self._source_now(), clock.now())

    def ahead(self) -> int:
        """How far the source's clock is ahead of this host's. It may be behind."""
        return self._source_now() - clock.now()

    def _source_now(self) -> int:
        if not self._reading or time.monotonic() > self._reading[1] + _FRESH_SECONDS:
            asked = time.monotonic()
            told = (self._read_milliseconds() + 1) * 1000
            # The benefit of the doubt, so that clocks that agree cost no latency.
            self._reading = told, max(asked, time.monotonic() - _DOUBT_SECONDS)
        told, at = self._reading
        return told + round((time.monotonic() - at) * clock.SECOND)

    def ago(self, seconds: float) -> int:
        return self.now() - round(seconds * clock.SECOND)
