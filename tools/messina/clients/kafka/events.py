"""Publishing events together with the checkpoint that follows them, in one transaction."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer
from confluent_kafka.admin import AdminClient

from messina.clients.kafka import names, topics
from messina.clients.kafka.client import (
    REQUEST_SECONDS,
    client_config,
    connect_admin,
    kafka_errors,
    translate,
)
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.dead_letter import DeadLetter

MAX_EVENT_BYTES = 16 * 2**20
MAX_RECORD_BYTES = MAX_EVENT_BYTES + 2**20
"""With room for a batch's own framing, and for data that compression makes longer."""
_DOING = "publish events"
_BATCH_BYTES = 1_000_000  # librdkafka's own default
_FRAMING_BYTES = 1024


def room_in(admin: AdminClient, topic: str) -> int:
    """The most that a record's key and value may take together."""
    try:
        limit = int(topics.effective_config(admin, topic)["max.message.bytes"])
    except UnavailableError:
        raise
    except MessinaError:  # it is still to be made, or hidden. Then a refusal stops the sender.
        limit = MAX_RECORD_BYTES
    return min(limit * MAX_EVENT_BYTES // MAX_RECORD_BYTES, limit - _FRAMING_BYTES, MAX_EVENT_BYTES)


def _batches(room: int) -> dict[str, int]:
    """A topic's limit is on each batch of records."""
    return {"batch.size": max(min(room, _BATCH_BYTES), 1)}


class LostEventsError(UnavailableError):
    def __init__(self) -> None:
        super().__init__(
            "Kafka has lost events that it had acknowledged",
            "Capture reads those events again by itself.",
        )


class _Deliveries:
    """Knows no producer: an undelivered record holds its callback, and would keep one for ever."""

    def __init__(self) -> None:
        self.first_offsets: dict[str, int] = {}
        self.last_records: dict[str, Message] = {}
        """Both by partition, of the records that were sent as `tracked`."""
        self.failure: KafkaError | None = None

    def note(self, error: KafkaError | None, _: Message) -> None:
        self.failure = self.failure or error

    def track(self, error: KafkaError | None, record: Message) -> None:
        if error:
            self.failure = error
        elif (offset := record.offset()) is None:
            # A retry that the broker called a duplicate. No checkpoint can say where it is.
            self.failure = KafkaError(KafkaError._NO_OFFSET, "an event's offset is unknown")
        else:
            self.last_records[partition := str(record.partition())] = record
            self.first_offsets.setdefault(partition, offset)

    def added_to(self, checkpoint: Checkpoint) -> Checkpoint:
        firsts, lasts = self.first_offsets, self.last_records
        self.first_offsets, self.last_records = {}, {}
        if any(first <= checkpoint.offsets.get(p, -1) for p, first in firsts.items()):
            raise LostEventsError
        return replace(
            checkpoint,
            offsets={**checkpoint.offsets, **{p: r.offset() or 0 for p, r in lasts.items()}},
            sent_at={**checkpoint.sent_at, **{p: r.timestamp()[1] for p, r in lasts.items()}},
        )


class _Sender:
    def __init__(self, settings: KafkaSettings, extra: Mapping[str, Any]) -> None:
        self.deliveries = _Deliveries()
        config = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # as Java's producers
            "compression.type": "snappy",
            "message.max.bytes": MAX_RECORD_BYTES,
            "queue.buffering.max.kbytes": MAX_RECORD_BYTES // 1024,
            "linger.ms": 50,
        }
        with kafka_errors(_DOING):
            self.producer = Producer(client_config(settings, {**config, **extra}))

    def send(
        self,
        topic: str,
        key: str | None,
        value: bytes | None,
        *,
        tracked: bool = False,
        partition: int = -1,
    ) -> None:
        delivered = self.deliveries.track if tracked else self.deliveries.note
        deadline = time.monotonic() + REQUEST_SECONDS
        while time.monotonic() < deadline:
            try:
                return self.producer.produce(topic, value, key, partition, on_delivery=delivered)
            except BufferError:
                self.producer.poll(0.1)
            except KafkaException as error:
                raise translate(error.args[0], _DOING) from error
        raise UnavailableError("Kafka is not taking events", "Check that every Kafka broker is up.")

    def flush(self) -> None:
        with kafka_errors(_DOING):
            if self.producer.flush(REQUEST_SECONDS):
                raise UnavailableError(
                    "Kafka did not take the events in time", "Check that every Kafka broker is up."
                )
        if self.deliveries.failure:
            raise translate(self.deliveries.failure, _DOING)


class SlicePublisher:
    """Making one fences off the slice's earlier publishers. After an error, make another."""

    def __init__(self, settings: KafkaSettings, part: Slice, room: int = _BATCH_BYTES) -> None:
        """`room` is the least that any of its topics has."""
        self._slice = part
        self._open = False
        self._names = names.of(settings)
        own = {"transactional.id": self._names.transactional_id(part)}
        self._sender = _Sender(settings, own | _batches(room))
        with kafka_errors(_DOING):
            self._sender.producer.init_transactions(REQUEST_SECONDS)

    def send(self, topic: str, key: str, value: bytes) -> None:
        self._begin()
        self._sender.send(topic, key, value, tracked=True)

    def send_dead_letter(self, letter: DeadLetter, room: int) -> None:
        self._begin()
        self._sender.send(self._names.of_queue(letter.queue), *_fitted(letter, room))

    def commit(self, checkpoint: Checkpoint) -> Checkpoint:
        """Commit what was sent, and return `checkpoint` as stored: with those events' offsets."""
        self._begin()
        self._sender.flush()
        checkpoint = self._sender.deliveries.added_to(checkpoint)
        self._sender.send(self._names.checkpoints, str(self._slice), checkpoint.to_json().encode())
        with kafka_errors(_DOING):
            self._sender.producer.commit_transaction(REQUEST_SECONDS)
        self._open = False
        return checkpoint

    def use_up(self, topic: str, offsets: Mapping[int, int]) -> None:
        """Fill that many offsets of each partition with records that no reader is shown."""
        self._begin()
        for partition, count in offsets.items():
            for _ in range(count):
                self._sender.send(topic, None, b"", partition=partition)
        self._sender.flush()
        with kafka_errors(_DOING):
            self._sender.producer.abort_transaction(REQUEST_SECONDS)
        self._open = False

    def abort(self) -> None:
        """Spare readers the wait for an open transaction to time out."""
        if self._open:
            with suppress(KafkaException):
                self._sender.producer.abort_transaction(5)

    def _begin(self) -> None:
        if not self._open:
            with kafka_errors(_DOING):
                self._sender.producer.begin_transaction()
            self._open = True


def publish_one(settings: KafkaSettings, topic: str, key: str, value: bytes) -> None:
    """For a compacted topic, where a duplicate is harmless. Idempotence costs half a second."""
    sender = _Sender(settings, {"enable.idempotence": False})
    sender.send(topic, key, value)
    sender.flush()


def delete_keys(settings: KafkaSettings, topic: str, keys: Sequence[str]) -> None:
    """From a compacted topic."""
    sender = _Sender(settings, {"enable.idempotence": False})
    for key in keys:
        sender.send(topic, key, None)
    sender.flush()


def publish_dead_letters(settings: KafkaSettings, letters: Sequence[DeadLetter]) -> None:
    admin, topic_of = connect_admin(settings), names.of(settings).of_queue
    room = min(room_in(admin, topic_of(queue)) for queue in {letter.queue for letter in letters})
    sender = _Sender(settings, _batches(room))
    for letter in letters:
        sender.send(topic_of(letter.queue), *_fitted(letter, room))
    sender.flush()


def _fitted(letter: DeadLetter, room: int) -> tuple[str | None, bytes]:
    """Its key and value. PostgreSQL has whatever is left out."""
    bare = replace(letter, event=None, record=None, stacktrace=None)
    for shown in (letter, bare):
        if len(value := shown.encode()) + len((shown.key or "").encode()) <= room:
            return shown.key, value
    return None, replace(bare, key=None).encode()
