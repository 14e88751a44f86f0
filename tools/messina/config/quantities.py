"""Durations and sizes as people type them. Each function raises ValueError for anything else."""

import math
import re
from typing import Any

_UNITS = {
    0.001: "ms msec millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    86_400: "d day days",
    604_800: "w week weeks",
}
_SECONDS_PER_UNIT = {unit: seconds for seconds, units in _UNITS.items() for unit in units.split()}
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)"
_PART = rf"({_NUMBER})\s*([a-z]+)\s*"
# Mb/s is left out: it is megabits to some, and megabytes to others.
_SIZE = re.compile(rf"({_NUMBER})\s*(?:([A-Za-z]*B)/s|([A-Za-z]*))")


def parse_seconds(given: Any) -> float:
    if isinstance(given, int | float) and not isinstance(given, bool):
        seconds = given
    else:
        seconds = _spelt_seconds(str(given).strip())
    if not abs(seconds) < 1e12:
        raise ValueError(f"{given!r} is not a duration; write 500ms, 30s, 5m, 1h30m or 7d")
    return float(seconds)


def _spelt_seconds(text: str) -> float:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if re.fullmatch(rf"{_NUMBER}\s*M", text):
        raise _minutes_or_months(text)
    if not re.fullmatch(f"(?:{_PART})+", text.lower()):
        return math.nan
    parts = re.findall(_PART, text.lower())
    return sum(float(count) * _SECONDS_PER_UNIT.get(unit, math.nan) for count, unit in parts)


def parse_lifetime(given: Any) -> float:
    """How long data is kept, where a small bare number more likely means days, and `m` months."""
    text, seconds = str(given).strip(), parse_seconds(given)
    if re.fullmatch(_NUMBER, text) and 0 < seconds < 3600:
        raise ValueError(f"{text} has no unit; write {text}d for days, or {text}s for seconds")
    if re.fullmatch(rf"{_NUMBER}\s*m", text):
        raise _minutes_or_months(text)
    return seconds


def _minutes_or_months(text: str) -> ValueError:
    count = text[:-1].strip()
    return ValueError(f"{text} could be minutes or months; write {count}min, or a number of days")


def checked_size(given: Any) -> Any:
    """For pydantic's ByteSize, which ignores what follows a match, and so reads 1,5GB as 1."""
    if type(given) is not bool and isinstance(given, int | float) and abs(given) < 2**63:
        return given
    if not (match := _SIZE.fullmatch(str(given).strip())) or not float(match[1]) < 2**63:
        raise ValueError(f"{given!r} is not a size; write 500MB, 1.5GB or 4GiB")
    unit = match[2] or match[3]
    return match[1] + unit + ("B" if unit.lower().endswith("i") else "")
