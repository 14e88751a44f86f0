"""Instants as people type them."""

import re
from datetime import datetime, timedelta, timezone

from messina.core.errors import MessinaError

_INSTANT = re.compile(
    r"""
    (?P<year>\d{4}) (?P<dash>-?) (?P<month>\d\d) (?P=dash) (?P<day>\d\d)
    (?: (?:T|\s+) (?P<hour>\d\d|\d(?=:)) (?P<colon>:?) (?P<minute>\d\d)
        (?: (?P=colon) (?P<second>\d\d) (?:[.,](?P<fraction>\d+))? )?
        (?: \s* (?P<sign>[+-]) (?P<hours>\d\d) (?: :? (?P<minutes>[0-5]\d) )? )?
    )?
    \s* (?(sign) | (?P<zone>[A-Z]*) )
    """,
    re.VERBOSE,
)
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_HINT = "Write it as 2026-03-01T12:00Z, or 2026-03-01T13:00:05+01:00."


def parse_instant(text: str) -> datetime:
    """ISO 8601, or as PostgreSQL prints it. Before Python 3.11, `fromisoformat` takes neither."""
    match = _INSTANT.fullmatch(text.strip().upper())
    if match and match["zone"] not in (None, "Z", "UTC", "GMT"):
        lack = f"has {match['zone']} for an offset" if match["zone"] else "has no time zone"
        raise MessinaError(f"{text!r} {lack}, so it could mean several times", _HINT)
    try:
        if not match:
            raise ValueError
        year, month, day, hour, minute, second = map(int, (match[f] or 0 for f in _FIELDS))
        microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
        offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        zone = timezone(-offset if match["sign"] == "-" else offset)
        return datetime(year, month, day, hour, minute, second, microsecond, tzinfo=zone)
    except ValueError:
        raise MessinaError(f"{text!r} is not a time", _HINT) from None
