"""Reading the checkpoints that capture has committed."""

import time
from collections.abc import Iterator
from threading import Lock

from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from messina.clients.kafka import names, records, topics
from messina.clients.kafka.client import connect_admin, kafka_errors, translate
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.model.checkpoint import Checkpoint

_DOING = "read the checkpoints"
# Longer than a transaction may last: an open one hides the records that follow its first.
_CATCH_UP_SECONDS = 90


class CheckpointReader:
    """Follows the checkpoint topic."""

    def __init__(self, settings: KafkaSettings, start: int = OFFSET_BEGINNING) -> None:
        self.position = -1
        """Every committed record before this offset has been yielded."""
        with kafka_errors(_DOING):
            self._consumer = records.reader(settings)
            self._consumer.assign([TopicPartition(names.of(settings).checkpoints, 0, start)])

    def __enter__(self) -> "CheckpointReader":
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def poll(self, seconds: float) -> Iterator[tuple[str, Checkpoint | None]]:
        """Yield the slice and checkpoint of each record that has come, waiting for the first.

        A slice of a table that was removed has None.
        """
        while (record := self._consumer.poll(seconds)) is not None:
            seconds = 0
            error, key, stored = record.error(), record.key(), record.value()
            if error is None:
                # The end is reported only after a fetch finds nothing, so never on a busy topic.
                self.position = (record.offset() or 0) + 1
                if key:
                    yield key.decode(), Checkpoint.from_json(stored) if stored else None
            elif error.code() == KafkaError._PARTITION_EOF:
                self.position = record.offset() or 0
            else:
                raise translate(error, _DOING)
        # Only the consumer sees the transactions' markers, which outlast compaction by a day.
        with kafka_errors(_DOING):
            for found in self._consumer.position(self._consumer.assignment()):
                self.position = max(self.position, found.offset)


class LatestCheckpoints:
    """One reading of the topic serves every slice that starts in a process."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._known: dict[str, Checkpoint | None] = {}
        self._position = OFFSET_BEGINNING
        self._complete_at = 0.0

    def of(self, part: str) -> Checkpoint | None:
        """The slice's last checkpoint of all that were committed before this call."""
        return self.all().get(part)

    def all(self) -> dict[str, Checkpoint]:
        asked_at = time.monotonic()
        with self._lock:
            if self._complete_at <= asked_at:
                self._catch_up()
            return {part: found for part, found in self._known.items() if found}

    def _catch_up(self) -> None:
        began, end = time.monotonic(), self._end()
        if end < self._position:  # the topic was made anew
            self._known, self._position = {}, OFFSET_BEGINNING
        with CheckpointReader(self._settings, self._position) as reader:
            # A long topic takes what it takes, or no slice could ever start.
            furthest, moved_at = reader.position, time.monotonic()
            while time.monotonic() < moved_at + _CATCH_UP_SECONDS:
                self._known.update(reader.poll(0.2))
                if reader.position >= end:
                    self._position, self._complete_at = end, began
                    return
                if reader.position > furthest:
                    furthest, moved_at = reader.position, time.monotonic()
        raise UnavailableError(f"Cannot {_DOING} to their end", "Check that Kafka is healthy.")

    def _end(self) -> int:
        return topics.ends(connect_admin(self._settings), names.of(self._settings).checkpoints)[0]
