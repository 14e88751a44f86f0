"""Telling consumers how far each topic is complete.

The checkpoints' topic describes every table. A group's offsets, Kafka shows to each user only for
the topics that it may read.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from threading import Lock

from confluent_kafka import KafkaError, TopicPartition

from messina.clients.kafka import names
from messina.clients.kafka.groups import Groups
from messina.config.services import KafkaSettings
from messina.model.checkpoint import Checkpoint
from messina.model.names import TableName

_SECONDS = 2.0
# A table's checkpoints can outlast its topic.
_GONE = {KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError.TOPIC_AUTHORIZATION_FAILED}


class Progress:
    """Safe between one thread that adds and one that publishes."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._groups = Groups(settings)
        self._names = names.of(settings)
        self._lock = Lock()
        self._layouts: defaultdict[tuple[str, int], dict[str, Checkpoint]] = defaultdict(dict)
        """By table and number of slices, each slice's last checkpoint."""
        self._moved: set[tuple[str, int]] = set()

    def add(self, part: str, checkpoint: Checkpoint | None) -> None:
        table, index, count = part.rsplit("/", 2)
        with self._lock:
            if checkpoint is None:  # the table was removed
                self._layouts.pop((table, int(count)), None)
                return
            self._layouts[table, int(count)][index] = checkpoint
            self._moved.add((table, int(count)))

    def publish(self) -> float:
        """Return the seconds to leave before the next time."""
        with self._lock:
            moved, self._moved = self._moved, set()
            found = [
                (table, count, [*self._layouts[table, count].values()])
                for table, count in moved & self._layouts.keys()
            ]
        # If a table was once sliced in another way, the later checkpoints have the last word.
        whole = {
            table: slices
            for table, count, slices in sorted(found, key=lambda one: min(c.time for c in one[2]))
            if len(slices) == count and len({c.topic_version for c in slices}) == 1
        }
        try:
            if places := [p for table in whole for p in self._places(table, whole[table])]:
                self._groups.commit(self._names.progress_group, places, harmless=_GONE)
        except Exception:
            with self._lock:
                self._moved |= moved
            raise
        return _SECONDS

    def _places(self, table: str, slices: Sequence[Checkpoint]) -> Iterator[TopicPartition]:
        topic = self._names.topic(TableName(*table.split(".", 1)), slices[0].topic_version)
        times = {
            "complete_until": min(c.time for c in slices),
            "audited_until": min(c.audit.audited.recent if c.audit else 0 for c in slices),
            "whole_from": max(c.whole_from for c in slices),
        }
        for partition in {"0"}.union(*(c.offsets for c in slices)):
            end = max(c.offsets.get(partition, -1) for c in slices) + 1
            yield TopicPartition(topic, int(partition), end, json.dumps(times))
