"""Time as CQL write timestamps count it: microseconds since 1970."""

import time
from datetime import datetime, timedelta, timezone

SECOND = 1_000_000


def now() -> int:
    return time.time_ns() // 1000


def ago(seconds: float) -> int:
    return now() - round(seconds * SECOND)


def as_datetime(microseconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=microseconds)


def from_datetime(moment: datetime) -> int:
    return (moment - as_datetime(0)) // timedelta(microseconds=1)


def expiry(written_at: int, ttl: int) -> int:
    """When a cell expires. CQL counts a TTL in whole seconds."""
    return (written_at // SECOND + ttl) * SECOND


def spell(stamp: int) -> str:
    return as_datetime(stamp).isoformat()
