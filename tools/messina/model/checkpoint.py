"""How far capture has read one slice of a table."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from messina.core.errors import MessinaError
from messina.model.audit import Audit, Tally
from messina.model.names import TableName
from messina.model.row_keys import split_ring

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Slice:
    """One of `count` equal shares of a table's streams, by token."""

    table: TableName
    index: int = 0
    count: int = 1

    def __str__(self) -> str:
        return f"{self.table.dotted}/{self.index}/{self.count}"

    def has(self, stream: bytes) -> bool:
        first, last = self._tokens
        return first <= int.from_bytes(stream[:8], "big", signed=True) <= last

    @cached_property
    def _tokens(self) -> tuple[int, int]:
        return split_ring(self.count)[self.index]


@dataclass(frozen=True)
class Partway:
    """A place inside the window that starts at the checkpoint's time."""

    window_end: int
    stream: str
    """In hex. Those before it are done: they go by generation, and then by id."""
    after: str
    """The last `cdc$time` read from that stream, in hex."""


@dataclass(frozen=True)
class Relayed:
    """A place in the topic of the vendor's connector."""

    since: int
    """Its earlier writes are passed over: it starts with all that the log still has."""
    next_offsets: Mapping[str, int]


@dataclass(frozen=True)
class Checkpoint:
    time: int
    """Every write stamped earlier is in Kafka, unless it landed late: see `audit`."""
    offsets: Mapping[str, int] = field(default_factory=dict)
    """The offset of the slice's last event in each partition."""
    partway: Partway | None = None
    topic_version: int = 1
    """Which of the table's topics the offsets belong to."""
    truncated_at: int = 0
    """The last truncation that was published."""
    log_ttl: int = 0
    """The shortest TTL that an unread row of the log may have, in seconds. 0 is for ever."""
    diverted: "Checkpoint | None" = None
    """While the table is blocked: how far its events have gone to the dead letters instead."""
    whole_from: int = 0
    """From this time until `time`, no write was lost or kept out of the topic."""
    relayed: Relayed | None = None
    audit: Audit | None = None
    sent_at: Mapping[str, int] = field(default_factory=dict)
    """Kafka's timestamp of the record at each of the `offsets`."""

    def is_covered_by(self, offsets: Mapping[str, int]) -> bool:
        return all(offsets.get(partition, -1) >= last for partition, last in self.offsets.items())

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, stored: bytes) -> "Checkpoint":
        try:
            values = json.loads(stored)
            if values["format_version"] > FORMAT_VERSION:
                raise MessinaError(
                    "A newer Messina wrote the checkpoints", "Upgrade Messina on this host."
                )
            return cls._from_values(values)
        except (ValueError, KeyError, TypeError) as error:
            raise MessinaError(
                "The checkpoint topic holds a record that is not a checkpoint",
                "Only capture may write to that topic. Find out what else does.",
            ) from error

    @classmethod
    def _from_values(cls, values: Mapping[str, Any]) -> "Checkpoint":
        return cls(
            values["time"],
            values["offsets"],
            values["partway"] and Partway(**values["partway"]),
            values["topic_version"],
            values["truncated_at"],
            values["log_ttl"],
            values["diverted"] and cls._from_values(values["diverted"]),
            values["whole_from"],
            values["relayed"] and Relayed(**values["relayed"]),
            _audit(values["audit"]) if values.get("audit") else None,
            values.get("sent_at", {}),
        )


def _audit(values: Mapping[str, Any]) -> Audit:
    tallies = tuple(Tally(*tally) for tally in values["tallies"])
    return Audit(**{**values, "tallies": tallies})
