"""Publishing events together with the checkpoint that follows them, in one transaction."""

import json
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

import fastavro
from confluent_kafka import KafkaError, KafkaException, Message, Producer

from messina.config.services import KafkaSettings
from messina.errors import UnavailableError
from messina.kafka import names
from messina.kafka.client import REQUEST_SECONDS, client_config, kafka_errors, translate
from messina.kafka.registry import Registry
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.event import Event, avro_schema
from messina.model.table import Table
from messina.waiting import attempts

MAX_EVENT_BYTES = 16 * 2**20
_BUFFER_KILOBYTES = 32 * 1024
_DOING = "publish events"


class EventEncoder:
    """Encodes one shape of a table as any Confluent client expects: 0, the schema's id, Avro."""

    def __init__(self, registry: Registry, table: Table) -> None:
        schema = avro_schema(table)
        registration = registry.register(names.subject(table.name), json.dumps(schema))
        self._version = registration.version
        self._header = struct.pack(">bI", 0, registration.id)
        self._schema = fastavro.parse_schema(schema)
        self._partition_key = [column.field for column in table.partition_key]

    def key(self, event: Event) -> str:
        values = [event["primary_key"].get(field) for field in self._partition_key]
        return json.dumps(values, default=bytes.hex)

    def value(self, event: Event) -> bytes:
        event["schema_version"] = self._version
        encoded = BytesIO()
        encoded.write(self._header)
        fastavro.schemaless_writer(encoded, self._schema, event)
        return encoded.getvalue()


class SlicePublisher:
    """Making one fences off the slice's earlier publishers. After an error, make another."""

    def __init__(self, settings: KafkaSettings, part: Slice) -> None:
        self._slice = part
        self._topic = names.topic(part.table)
        self._offsets: dict[str, int] = {}
        self._failure: KafkaError | None = None
        self._open = False
        extra: dict[str, Any] = {
            "transactional.id": names.transactional_id(part),
            "partitioner": "murmur2_random",  # as Java's producers
            "compression.type": "snappy",
            "message.max.bytes": MAX_EVENT_BYTES,
            "queue.buffering.max.kbytes": _BUFFER_KILOBYTES,
            "linger.ms": 50,
        }
        with kafka_errors(_DOING):
            self._producer = Producer(client_config(settings, extra))
            self._producer.init_transactions(REQUEST_SECONDS)

    def send(self, key: str, value: bytes) -> None:
        self._produce(self._topic, key, value)

    def commit(self, checkpoint: Checkpoint) -> Checkpoint:
        """Commit what was sent, and return `checkpoint` as stored: with those events' offsets."""
        with kafka_errors(_DOING):
            if self._producer.flush(REQUEST_SECONDS):
                raise UnavailableError("Kafka did not take the events in time", "Check its health.")
            if self._failure:
                raise translate(self._failure, _DOING)
            offsets: Mapping[str, int] = {**checkpoint.offsets, **self._offsets}
            checkpoint = replace(checkpoint, offsets=offsets)
            self._produce(names.CHECKPOINT_TOPIC, str(self._slice), checkpoint.to_json().encode())
            self._producer.commit_transaction(REQUEST_SECONDS)
        self._open = False
        return checkpoint

    def abort(self) -> None:
        """Spare readers the wait for an open transaction to time out."""
        if self._open:
            with suppress(KafkaException):
                self._producer.abort_transaction(5)

    def _produce(self, topic: str, key: str, value: bytes) -> None:
        try:
            if not self._open:
                self._producer.begin_transaction()
                self._open = True
            for _ in attempts(REQUEST_SECONDS, interval=0):
                try:
                    return self._producer.produce(topic, value, key, on_delivery=self._delivered)
                except BufferError:
                    self._producer.poll(0.1)
        except KafkaException as error:
            raise translate(error.args[0], _DOING) from error
        raise UnavailableError("Kafka is not taking events", "Check its health.")

    def _delivered(self, error: KafkaError | None, record: Message) -> None:
        if error:
            self._failure = error
        elif record.topic() == self._topic:
            self._offsets[str(record.partition())] = record.offset() or 0
