"""Which writes lead from a backup to an instant. It reads and changes nothing.

Times are microseconds. A write counts by when it happened, which is its timestamp unless it
is known to have landed at another time.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from messina.backup.repository.event_index import Head
from messina.backup.repository.manifest import Instant
from messina.backup.repository.restores import RestoreRecord
from messina.model import clock
from messina.model.event import Event, happened_at

LANDING_DOUBT = 2 * clock.SECOND
"""How well the log tells when a write landed."""


@dataclass(frozen=True)
class Stretch:
    """The writes from `first` through `last`."""

    first: int
    last: int
    logged_until: int = 0
    """A restore vouches that CDC was on from `first` until then. Capture cannot know that."""
    late_from: int | None = field(default=None, compare=False)
    """Also those from then on that capture found after `first`, and so a backup may lack."""
    undone: tuple[int, ...] = field(default=(), compare=False)
    """The truncations that were undone by the restore after which it begins."""

    @property
    def earliest(self) -> int:
        return self.first if self.late_from is None else self.late_from

    def has(self, event: Event) -> bool:
        at = happened_at(event)
        return (
            self.earliest <= at <= self.last and max(at, event["captured_at"] * 1000) >= self.first
        )

    def __contains__(self, stamp: int) -> bool:
        return self.first <= stamp <= self.last


@dataclass(frozen=True)
class Route:
    """What to replay over a backup, and where that ends."""

    stretches: tuple[Stretch, ...]
    reached: int
    is_whole: bool = True
    """False if the archive ends, or has a gap, before the instant that was asked for."""
    emptied_at: int | None = None
    """A truncation after the backup, so that nothing is left of that."""


def lineage(restores: Sequence[RestoreRecord], moment: int) -> list[Stretch]:
    """The writes that made a table what it was at `moment`: none that a restore had undone."""
    begun = sorted(
        (record for record in restores if clock.from_datetime(record.started_at) <= moment),
        key=lambda record: record.started_at,
    )
    if not begun:
        return [Stretch(0, moment)]
    *earlier, last = begun
    if last.resumed_at is None or moment < clock.from_datetime(last.resumed_at):
        return lineage(earlier, clock.from_datetime(last.started_at))
    since = Stretch(
        clock.from_datetime(last.resumed_at),
        moment,
        clock.from_datetime(last.finished_at or last.resumed_at),
        undone=last.undone_truncations,
    )
    if last.abandoned or last.source != last.target:  # its rows came from elsewhere
        return [since]
    return [*lineage(earlier, clock.from_datetime(last.reached)), since]


def after_backup(backup: Instant, stretches: Sequence[Stretch]) -> Sequence[Stretch] | None:
    """The stretch in which the backup was taken, and the later ones. None if it was in none."""
    started, ended = map(clock.from_datetime, (backup.started_at, backup.snapshot_ended_at))
    for index, stretch in enumerate(stretches):
        # A restore that replayed nothing ends a stretch at its backup's very start.
        if started in stretch and (ended in stretch or stretch.last == started):
            return stretches[index:]
    return None


def no_replay(backup: Instant) -> Route:
    return Route((), clock.from_datetime(backup.started_at))


def route(backup: Instant, stretches: Sequence[Stretch], head: Head) -> Route:
    """Follow what `after_backup` returned for as far as the archive vouches for it."""
    started, ended = map(clock.from_datetime, (backup.started_at, backup.snapshot_ended_at))
    own, *later = stretches
    # The first pass reads a write the confidence window after its timestamp.
    own = replace(own, first=max(own.first, started - head.confidence_window), late_from=own.first)
    followed: list[Stretch] = []
    for stretch in later if own.last == started else [own, *later]:
        last = min(stretch.last, archived_through(stretch, head))
        if last >= max(stretch.first, ended):
            followed.append(replace(stretch, last=last))
        if last < stretch.last:
            return Route(tuple(followed), followed[-1].last if followed else started, False)
    return Route(tuple(followed), stretches[-1].last)


def after_truncations(
    backup: Instant, found: Route, truncations: Collection[int], *, repeats: bool
) -> Route:
    """Leave out what the last one took. Unless it `repeats` them, only one before the backup."""
    started = clock.from_datetime(backup.started_at)
    passed = [
        at
        for at in truncations
        if (repeats or at <= started) and any(s.earliest <= at <= s.last for s in found.stretches)
    ]
    if not passed:
        return found
    stretches, last = tuple(later_than(found.stretches, max(passed))), max(passed)
    return replace(found, stretches=stretches, emptied_at=last if last > started else None)


def later_than(stretches: Sequence[Stretch], moment: int) -> list[Stretch]:
    return [
        replace(s, first=max(s.first, moment + 1), late_from=max(s.earliest, moment + 1))
        for s in stretches
        if s.last > moment
    ]


def archived_through(stretch: Stretch, head: Head) -> int:
    latest_start = stretch.first
    if max(head.trimmed_before, head.uncopied_before) <= stretch.first and not (
        stretch.first < head.lost_before <= stretch.logged_until
    ):
        latest_start = max(stretch.first, stretch.logged_until)
    return max((span.end for span in head.spans if span.start <= latest_start), default=0) - 1
