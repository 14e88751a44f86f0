"""The audit's books: which stretches of a CDC log to count again, and when.

A write can reach the log long after its timestamp, or sit on a replica that a read did not ask.
Until its rows expire a log only grows, so a stretch that still has as many rows as capture read
in it has no others. Times are microseconds, and a `ttl` of 0 is for ever.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from messina.model.clock import SECOND

_MINUTE, _DAY = 60 * SECOND, 86_400 * SECOND
_FIRST_RECOUNT = 90 * SECOND  # after a driver's retries and the replay of a logged batch
_TALLIES_PER_TTL, _CHECKS_PER_TTL = 12, 4
_BEFORE_THE_START = 3 * _MINUTE


class Asked(NamedTuple):
    """The times through which someone waits for the audit."""

    recent: int = 0
    full: int = 0


class Audited(NamedTuple):
    """Every write that landed before these times is published."""

    recent: int = 0
    """But for one that was later than the first recount allows for."""
    full: int = 0

    @classmethod
    def of_all(cls, slices: Iterable["Audited"]) -> "Audited":
        return cls(*map(min, zip(*slices, strict=True)))


class Tally(NamedTuple):
    """The log's rows that are stamped from `start` until before `end`."""

    start: int
    end: int
    rows: int | None
    """How many are published, if that is known."""
    checked_at: int
    """Each that landed earlier is among those."""
    published_until: int
    """When the last of them went to Kafka."""
    is_settled: bool = False
    """Whether it has had its first recount, on every replica."""

    def can_be_counted(self, now: int, ttl: int) -> bool:
        """Not once its rows are about to expire."""
        return self.start > (now - ttl * 19 // 20 if ttl else 0)

    def settles_at(self, ttl: int) -> int:
        return self.end + min(_FIRST_RECOUNT, (ttl or _DAY) // 4)

    def is_due(self, now: int, ttl: int, asked: Asked) -> bool:
        times = [max(self.checked_at, self.end) + (ttl or _DAY) // _CHECKS_PER_TTL, asked.full]
        if not self.is_settled:
            times += [self.settles_at(ttl), asked.recent]
        return any(self.checked_at < time <= now for time in times)

    def checked(self, at: int, rows: int | None, ttl: int) -> "Tally":
        is_settled = self.is_settled or at >= self.settles_at(ttl)
        return self._replace(rows=rows, checked_at=at, is_settled=is_settled)

    def joined(self, later: "Tally") -> "Tally":
        return self._replace(
            end=later.end,
            rows=None if self.rows is None or later.rows is None else self.rows + later.rows,
            checked_at=min(self.checked_at, later.checked_at),
            published_until=max(self.published_until, later.published_until),
        )


@dataclass(frozen=True)
class Audit:
    since: int
    """A write that is stamped earlier, and landed on time, is not these books' concern."""
    tallies: tuple[Tally, ...]
    """In order, from the beginning of time, with nothing between them."""
    open_rows: int | None = 0
    """Those read after the last tally."""
    ttl: int = 0
    """The longest that the log's TTL has been since a tally was last checked."""
    whole_from: int = 0
    """An earlier late write may have been missed. It is 0 if earlier books say."""

    @classmethod
    def beginning_at(cls, moment: int, earlier: Audited) -> "Audit":
        """`earlier` is how far books that are now lost had come, if there were any."""
        checked_at = min(earlier.full or moment, moment - _BEFORE_THE_START)
        since = min(earlier.recent or moment, moment)
        first = Tally(0, moment, None, checked_at, moment)
        return cls(since, (first,), whole_from=0 if earlier.full else moment)

    @property
    def audited(self) -> Audited:
        end = self.tallies[-1].end
        recent = min([end, *(t.checked_at for t in self.tallies if not t.is_settled)])
        return Audited(recent, min(end, *(tally.checked_at for tally in self.tallies)))

    def counting(self, rows: int) -> "Audit":
        return self if self.open_rows is None else replace(self, open_rows=self.open_rows + rows)

    def read_until(self, end: int, now: int, ttl: int, asked: Asked) -> "Audit":
        """Close the open tally, if it is long enough or someone waits for it."""
        start = self.tallies[-1].end
        if not any(start < at <= end for at in (start + min(_MINUTE, (ttl or _DAY) // 8), *asked)):
            return self
        closed = Tally(start, end, self.open_rows, start, now)
        return replace(self, tallies=(*self.tallies, closed), open_rows=0)

    def due(self, now: int, ttl: int, asked: Asked) -> list[Tally]:
        """The newest first."""
        return [tally for tally in reversed(self.tallies) if tally.is_due(now, ttl, asked)]

    def tally_from(self, start: int) -> Tally:
        return next(tally for tally in self.tallies if tally.start == start)

    def having(self, new: Tally) -> "Audit":
        tallies = (new if tally.start == new.start else tally for tally in self.tallies)
        return replace(self, tallies=tuple(tallies))

    def in_doubt(self, now: int, ttl: int) -> "Audit":
        """For when Kafka has lost events, and nobody knows which."""
        tallies = (
            tally._replace(rows=None, checked_at=tally.start, is_settled=False)
            if tally.can_be_counted(now, ttl)
            else tally
            for tally in self.tallies
        )
        return replace(self, tallies=tuple(tallies), open_rows=None)

    def tidied(self, now: int, ttl: int) -> "Audit":
        """Join neighbours, so that a checkpoint stays small."""
        tallies = [self.tallies[0]]
        for tally in self.tallies[1:]:
            if _belong_together(tallies[-1], tally, now, ttl):
                tallies[-1] = tallies[-1].joined(tally)
            else:
                tallies.append(tally)
        # A shorter TTL does not shorten the life of the rows that the log has.
        is_longer = not ttl or 0 < self.ttl <= ttl or self.audited.full > now - ttl
        return replace(self, tallies=tuple(tallies), ttl=ttl if is_longer else self.ttl)

    def is_overdue(self, now: int) -> bool:
        """Whether a late row may have expired unseen."""
        return bool(self.ttl) and min(t.checked_at for t in self.tallies) < now - self.ttl

    def after_loss(self, now: int) -> "Audit":
        """What is overdue is then only due, so that one loss is told once."""
        floor = now - self.ttl // 2 if self.ttl else 0
        tallies = (t._replace(checked_at=max(t.checked_at, floor)) for t in self.tallies)
        return replace(self, tallies=tuple(tallies), whole_from=now)


def _belong_together(one: Tally, later: Tally, now: int, ttl: int) -> bool:
    life = ttl or _DAY
    if one.is_settled != later.is_settled:
        return False
    if later.end < now - life:
        return bool(ttl or one.start)  # where nothing expires, only the first cannot be counted
    length = life // _TALLIES_PER_TTL
    # Those that wait for a replica would otherwise pile up, one a minute.
    is_ready = one.is_settled or later.end < now - 10 * _MINUTE
    return is_ready and one.start // length == later.start // length
