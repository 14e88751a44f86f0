"""Telling the writes that damaged some keys from the good ones after them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from messina.backup.repository.event_index import EventIndex
from messina.core.errors import MessinaError
from messina.model import clock, key_text
from messina.model.event import Event
from messina.model.row_keys import AFTER_ALL, PARTITION_BYTES
from messina.model.table import Table
from messina.recovery.replay.archive import Shape, read_events
from messina.recovery.replay.timeline import Stretch

_END_HINT = (
    "To undo every write to them up to some time, give that as recovery_mistake_until"
    " (--mistake-until). `messina changes` shows the writes."
)


class ChosenKeys:
    def __init__(self, table: Table, keys: Iterable[Iterable[str]]) -> None:
        self.values = key_text.outermost(table, keys)
        self._by_partition: dict[bytes, list[bytes]] = defaultdict(list)
        for prefix in self.values:
            self._by_partition[prefix[:PARTITION_BYTES]].append(prefix)

    def touched_by(self, event: Event) -> list[bytes]:
        start, end = event["row_key"], event["row_key_end"]
        near = self._by_partition.get(start[:PARTITION_BYTES], ())
        if end is None:
            return [prefix for prefix in near if start.startswith(prefix)]
        return [prefix for prefix in near if start < prefix + AFTER_ALL and prefix < end]

    def events(
        self, index: EventIndex, stretches: Sequence[Stretch]
    ) -> Iterator[tuple[Shape, Event]]:
        return (pair for pair in read_events(index, stretches) if self.touched_by(pair[1]))


@dataclass(frozen=True)
class Mistakes:
    ids: frozenset[str]
    warnings: list[str]


def find_mistakes(keys: ChosenKeys, later: Sequence[Event], end: datetime | None) -> Mistakes:
    """All up to `end`, or without one each key's first delete. It never guesses at an update."""
    if end:
        wrong = [event for event in later if event["commit_timestamp"] <= clock.from_datetime(end)]
        if not wrong:
            raise MessinaError(
                "The archive has no write to those keys between the two times",
                "Check the keys, the times and their zone.",
            )
        return Mistakes(frozenset(event["correlation_id"] for event in wrong), [])
    deletes = [event for event in later if event["operation"] == "DELETE"]
    if not deletes:
        raise MessinaError(
            f"None of the {len(later):,} archived write(s) to those keys after that time deletes"
            " a row",
            _END_HINT,
        )
    first: dict[bytes, int] = {}
    for event in sorted(deletes, key=lambda event: event["commit_timestamp"]):
        for key in keys.touched_by(event):
            first.setdefault(key, event["commit_timestamp"])
    ids = frozenset(
        event["correlation_id"]
        for event in deletes
        if all(first[key] == event["commit_timestamp"] for key in keys.touched_by(event))
    )
    warnings = []
    if kept := len({event["correlation_id"] for event in deletes} - ids):
        warnings.append(f"{kept:,} later delete(s) of those keys count as good. {_END_HINT}")
    if spared := len(keys.values) - len(first):
        warnings.append(f"{spared:,} of the keys had no delete after that time, and are left.")
    return Mistakes(ids, warnings)
