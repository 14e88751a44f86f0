"""Which days a load reads."""

from collections.abc import Mapping, Sequence
from datetime import date

from messina.pipeline.compare.window import day_of
from messina.pipeline.state.loads import LoadedDay


def wanted(
    days: Sequence[date],
    loaded: Mapping[date, LoadedDay],
    *,
    lookback: int,
    started_at: int,
    resync_at: int | None,
) -> list[date]:
    """A day is final once it has been read more than `lookback` days after it.

    That one rule fills gaps, and finishes the days on which loading had stopped.
    """

    def is_wanted(day: date) -> bool:
        if day not in loaded or loaded[day].at < (resync_at or 0):
            return True
        return loaded[day].at < started_at and (day_of(loaded[day].at) - day).days <= lookback

    return list(filter(is_wanted, days))


def known_rows(day: date, loaded: Mapping[date, LoadedDay]) -> int | None:
    """A day that was still under way when it was counted may have grown by any ratio."""
    return loaded[day].rows if day in loaded and day_of(loaded[day].at) > day else None
