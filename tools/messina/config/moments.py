"""The times that commands and playbooks take: an instant, or a duration for that long ago."""

import re
from contextlib import suppress
from datetime import datetime

from messina.config.quantities import parse_seconds
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.time_text import parse_instant


def parse_moment(text: str, *, overwrites: bool = False) -> datetime:
    """What `overwrites` data takes no duration, which would move between its plan and its run."""
    moment = _that_long_ago(text)
    if moment and overwrites:
        raise MessinaError(
            f"{text!r} moves with the clock, so the run would differ from its plan",
            f"Give a fixed time instead. Just now, {text} stands for {moment:%Y-%m-%dT%H:%M:%SZ}.",
        )
    return moment or parse_instant(text)


def _that_long_ago(text: str) -> datetime | None:
    span = re.sub(r"(?i)ago$", "", text.strip())
    with suppress(ValueError, OverflowError):
        if not span.strip().isdecimal():  # a bare number could be a year, or a count since 1970
            return clock.as_datetime(clock.ago(parse_seconds(span)))
    return None
