"""A CQL scalar as the text of a PostgreSQL value, wherever in a column that value is.

`base` is that value's `typname`. Reading raises one of `UNFIT` for what the CQL type cannot hold.
"""

import base64
import re
import struct
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from messina.clients.postgres.natural_types import FINITE_DAYS, FINITE_MILLISECONDS
from messina.core.errors import MessinaError
from messina.model import nested, time_text
from messina.model.scalars import SCALARS
from messina.model.types import CqlType
from messina.pipeline.compare.columns import INTEGERS, NUMBERS

UNFIT = (ValueError, ArithmeticError, LookupError, RecursionError, struct.error, MessinaError)
TEXTS = ("ascii", "text")
DAY = 86_400 * 10**6

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_JULIAN_DAY_OF_1970 = 2_440_588
_DAYS_IN_400_YEARS = 146_097
_COUNT = re.compile(r"-?\d+(\.0*)?")
_YEAR = re.compile(r"(\d{4,7})(-.*?)( BC)?")
_NO_ZONE = re.compile(r".*[T ]\d+:[\d:.]+")
_BELOW_A_MICROSECOND = re.compile(r"[.,]\d{6}0*[1-9]")
_HEX = re.compile(r"([0\\]x)?([0-9a-fA-F]{2})*")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_INTERVAL = re.compile(
    r"(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?"
    r"(?:([+-]?)(\d+):(\d\d):(\d\d)(?:\.(\d{1,9}))?)?"
)
_UNITS = {
    "y": (0, 12),
    "mo": (0, 1),
    "w": (1, 7),
    "d": (1, 1),
    "h": (2, 3600 * 10**9),
    "ms": (2, 10**6),
    "m": (2, 60 * 10**9),
    "s": (2, 10**9),
    "us": (2, 1000),
    "ns": (2, 1),
}
"""Which of a duration's three counts each adds to, and how much."""
_QUANTITY = re.compile(rf"(\d+)({'|'.join(_UNITS)})")


def read(cql_type: CqlType, text: str) -> bytes:
    kind = cql_type.kind
    if kind in TEXTS:
        return text.encode()
    if kind == "counter" or (kind in ("timestamp", "date", "time") and _COUNT.fullmatch(text)):
        return nested.encode(cql_type, Decimal(text)) or b""
    if kind in _READERS:
        return SCALARS[kind].encode(_READERS[kind](text))
    return nested.encode(cql_type, text) or b""


def _in_this_age(text: str) -> tuple[str, int]:
    """Python knows only the years 1 to 9999, and the calendar repeats. Also the days moved by."""
    if not (match := _YEAR.fullmatch(text)):
        return text, 0
    cycles, year = divmod((1 - int(match[1]) if match[3] else int(match[1])) - 2000, 400)
    return f"{2000 + year}{match[2]}", cycles * _DAYS_IN_400_YEARS


def _read_timestamp(text: str) -> int:
    text, days = _in_this_age(text)
    moment = time_text.parse_instant(f"{text}Z" if _NO_ZONE.fullmatch(text) else text)
    milliseconds, rest = divmod(moment - _EPOCH, timedelta(milliseconds=1))
    if rest or _BELOW_A_MICROSECOND.search(text):
        raise ValueError("finer than a millisecond")
    return milliseconds + days * (DAY // 1000)


def _read_date(text: str) -> int:
    text, days = _in_this_age(text)
    return (date.fromisoformat(text) - _EPOCH.date()).days + days


def _read_duration(text: str) -> str:
    """As PostgreSQL or CQL writes it."""
    counts = [0, 0, 0]
    if text and (match := _INTERVAL.fullmatch(text)):
        years, months, days, hours, minutes, seconds = (
            int(match[group] or 0) for group in (1, 2, 3, 5, 6, 7)
        )
        clock = (hours * 3600 + minutes * 60 + seconds) * 10**9 + int(f"{match[8] or '':0<9}")
        counts = [years * 12 + months, days, -clock if match[4] == "-" else clock]
    elif re.fullmatch(f"-?(?:{_QUANTITY.pattern})+", text):
        for count, unit in _QUANTITY.findall(text):
            place, size = _UNITS[unit]
            counts[place] += int(count) * (-size if text[0] == "-" else size)
    else:
        raise ValueError("not a duration")
    months, days, nanoseconds = map(abs, counts)
    if min(counts) < 0 < max(counts) or max(months, days) > 2**31 or nanoseconds > 2**63:
        raise ValueError("a duration has one sign, and limits")
    return f"{'-' if min(counts) < 0 else ''}{months}mo{days}d{nanoseconds}ns"


def _read_blob(text: str) -> bytes:
    if match := _HEX.fullmatch(text):
        return bytes.fromhex(text.removeprefix(match[1] or ""))
    return base64.b64decode(text, validate=True)


_READERS: dict[str, Callable[[str], object]] = {
    "timestamp": _read_timestamp,
    "date": _read_date,
    "duration": _read_duration,
    "blob": _read_blob,
    "boolean": lambda text: _TRUTHS[text.lower()],
    "inet": lambda text: text.removesuffix("/128" if ":" in text else "/32"),
}


def spell(cql_type: CqlType, cell: bytes | None, base: str) -> str | None:
    """The text from which PostgreSQL makes its nearest value. None for a null."""
    kind = cql_type.kind
    if cell is None or (wire := SCALARS[kind].read(cell)) is None:
        return None
    if kind in TEXTS:
        return cell.decode()
    if base == "bytea":
        return f"\\x{cell.hex()}"
    if base in ("timestamptz", "timestamp", "date", "time"):
        return _spell_time(wire, base)
    if base == "interval":
        sign = "-" if wire.startswith("-") else ""
        months, days, nanoseconds = map(int, re.findall(r"\d+", wire))
        return f"{sign}{months} mons {sign}{days} days {sign}{nanoseconds // 1000} us"
    if base in NUMBERS and isinstance(wire, int):
        return str(int(wire))
    text = nested.to_json(cql_type, cell).strip('"')
    if base in INTEGERS and (number := Decimal(text)).is_finite() and number.adjusted() < 20:
        return str(int(number)) if number == number.to_integral() else text
    return text


def _spell_time(count: int, base: str) -> str:
    if base == "time":
        return _clock(count // 1000)
    first, last = FINITE_DAYS if base == "date" else FINITE_MILLISECONDS
    if not first <= count <= last:
        return "infinity" if count > 0 else "-infinity"
    return _day(count) if base == "date" else instant(count * 1000)


def _clock(microseconds: int) -> str:
    seconds, fraction = divmod(microseconds, 10**6)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:06}"


def _day(since_1970: int) -> str:
    """Beyond the years that Python knows, by its Julian day, which PostgreSQL reads too."""
    try:
        return (_EPOCH.date() + timedelta(since_1970)).isoformat()
    except OverflowError:
        return f"J{since_1970 + _JULIAN_DAY_OF_1970}"


def instant(microseconds: int) -> str:
    days, rest = divmod(microseconds, DAY)
    return f"{_day(days)} {_clock(rest)}+00"
