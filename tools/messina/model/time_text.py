"""Instants as people type them."""

import re
from datetime import datetime

from messina.errors import MessinaError

_INSTANT = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[T ]+(?P<time>\d\d:\d\d(?::\d\d)?)(?:[.,](?P<fraction>\d+))?)?"
    r" *(?:(?P<utc>Z|UTC)|(?P<hours>[+-]\d\d):?(?P<minutes>\d\d)?)?"
)
_HINT = "Write it as 2026-03-01T12:00Z, or 2026-03-01 13:00:05+01:00."


def parse_instant(text: str) -> datetime:
    """ISO 8601, or as PostgreSQL prints it. Before Python 3.11, `fromisoformat` takes neither."""
    match = _INSTANT.fullmatch(text.strip().upper())
    if match and not (match["utc"] or match["hours"]):
        raise MessinaError(f"{text!r} has no time zone, so it could mean several times", _HINT)
    try:
        if not match:
            raise ValueError
        fraction = f".{match['fraction'][:6]:0<6}" if match["fraction"] else ""
        zone = f"{match['hours'] or '+00'}:{match['minutes'] or '00'}"
        return datetime.fromisoformat(f"{match['day']}T{match['time'] or '00:00'}{fraction}{zone}")
    except ValueError:
        raise MessinaError(f"{text!r} is not a time", _HINT) from None
