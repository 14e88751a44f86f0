"""An event that could not go its way, and why."""

import json
import math
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from messina.model import clock

FORMAT_VERSION = 1
SOURCE_QUEUE, SINK_QUEUE, QUARANTINE = "dlq-scylla-source", "dlq-postgres-sink", "quarantine"


def _now() -> datetime:
    return clock.as_datetime(clock.now())


@dataclass(frozen=True, kw_only=True)
class DeadLetter:
    """The fields are columns of `cdc_metadata.quarantine`."""

    id: int | None = None
    table_name: str
    queue: str
    correlation_id: str | None = None
    original_topic: str | None
    kafka_partition: int | None = None
    kafka_offset: int | None = None
    key: str | None
    event: Mapping[str, Any] | None = None
    record: bytes | None = None
    exception_class: str
    error: str
    stacktrace: str | None = None
    retry_count: int = 0
    first_failed_at: datetime = field(default_factory=_now)
    last_failed_at: datetime = field(default_factory=_now)
    resolution: str | None = None

    def describe(self) -> dict[str, Any]:
        """As the dead-letter topics and `messina dlq` show it."""
        return {
            "queue": self.queue,
            "table": self.table_name,
            "correlation_id": self.correlation_id,
            "original_topic": self.original_topic,
            "partition": self.kafka_partition,
            "offset": self.kafka_offset,
            "key": self.key,
            "value": self.event if self.record is None else b64encode(self.record).decode(),
            "exception": {
                "class": self.exception_class,
                "message": self.error,
                "stacktrace": self.stacktrace,
            },
            "retry_count": self.retry_count,
            "first_failed_at": self.first_failed_at.isoformat(),
            "last_failed_at": self.last_failed_at.isoformat(),
        }

    def encode(self) -> bytes:
        described = {"format_version": FORMAT_VERSION, **self.describe()}
        return json.dumps(described, ensure_ascii=False).encode()


def flatten(event: Mapping[str, Any]) -> dict[str, Any]:
    """The event as PostgreSQL would give a row of the stage in JSON."""
    flat = dict(event)
    for record in ("primary_key", "before", "after"):
        flat |= {f"{record}_{name}": value for name, value in (flat.pop(record) or {}).items()}
    return {name: _plain(value) for name, value in flat.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
