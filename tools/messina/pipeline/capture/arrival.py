"""When a write landed, which its timestamp need not tell.

The TTL of a log's row runs from the second in which it was written, so what is left of it does.
"""

from messina.clients.scylla.cdc import LEEWAY
from messina.clients.scylla.raw import TimedPage
from messina.clients.scylla.source_clock import SourceClock
from messina.model.clock import SECOND

TTL_LEFT = 'TTL("cdc$operation")'
_SKEW = SECOND


class Arrivals:
    def __init__(self, source_clock: SourceClock, log_ttl: int) -> None:
        self._clock, self._log_ttl = source_clock, log_ttl
        self._ahead = 0

    def set_clock(self) -> None:
        """Call before reading."""
        self._ahead = self._clock.ahead() if self._log_ttl else 0

    def of(self, stamp: int, ttl_left: bytes | None, page: TimedPage) -> int | None:
        """None unless that is surely not the time of `stamp`."""
        if not (self._log_ttl and ttl_left):
            return None
        age = self._log_ttl - int.from_bytes(ttl_left, "big")
        earliest = ((page.asked_at + self._ahead) // SECOND - age) * SECOND
        latest = ((page.read_at + self._ahead) // SECOND - age + 1) * SECOND
        if age < -1 or latest < stamp - LEEWAY - _SKEW:  # the row has another TTL than the log
            return None
        if stamp < earliest - _SKEW:
            return earliest
        return latest if stamp > latest + _SKEW else None
