"""The peer of `capture`: encode events that are already in memory, and produce them."""

import time
from collections.abc import Iterator, Mapping
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

import fastavro
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from benchmarks.backlog import Backlog
from benchmarks.replicated_table import Flow
from messina.clients.kafka import records, topics
from messina.clients.kafka.client import REQUEST_SECONDS, client_config, connect_admin
from messina.clients.kafka.framing import EventDecoder
from messina.clients.kafka.registry import Registry
from messina.config.services import KafkaSettings
from messina.config.settings import Settings, need
from messina.core.errors import DataError
from messina_lab import info

_HELD = 20_000
_HEADER_BYTES = 5
_SETTINGS = {"enable.idempotence": True, "compression.type": "snappy", "linger.ms": 50}


class _Published(NamedTuple):
    key: bytes | None
    value: bytes
    schema: Any
    event: dict[str, Any]


def cpu_seconds(flow: Flow, backlog: Backlog) -> float:
    """Of publishing its events again, to a topic like theirs."""
    topic, count, starts = flow.topic, backlog.events, backlog.starts
    kafka, scratch = KafkaSettings(client=info.describe(flow.lab)["kafka"]), f"{topic}-bare"
    admin, producer = connect_admin(kafka), Producer(client_config(kafka, _SETTINGS))
    admin.create_topics([NewTopic(scratch, len(starts))])[scratch].result(REQUEST_SECONDS)
    producer.list_topics(scratch, REQUEST_SECONDS)
    published, seconds = _published(flow.settings, topic, starts), 0.0
    while some := list(islice(published, _HELD)):
        time.sleep(0.2)  # for the reader's threads to fill its buffer
        began = time.process_time()
        values = [_produce(producer, scratch, each) for each in some]
        producer.flush(REQUEST_SECONDS)
        seconds += time.process_time() - began
        if values != [each.value for each in some]:
            raise DataError("Capture's events are not the bytes that fastavro writes")
    if sum(topics.committed_ends(admin, scratch).values()) != count:
        raise DataError(f"The topics do not hold {count:,} events each")
    admin.delete_topics([scratch])[scratch].result(REQUEST_SECONDS)
    return seconds


def _produce(producer: Producer, topic: str, published: _Published) -> bytes:
    encoded = BytesIO()
    encoded.write(published.value[:_HEADER_BYTES])
    fastavro.schemaless_writer(encoded, published.schema, published.event)
    producer.produce(topic, value := encoded.getvalue(), published.key)
    return value


def _published(settings: Settings, topic: str, starts: Mapping[int, int]) -> Iterator[_Published]:
    with Registry(need(settings.registry, "registry")) as registry:
        decoder = EventDecoder(registry, topic)
        for record in records.read(need(settings.kafka, "kafka"), topic, starts):
            event = decoder.decode(value := record.value() or b"")
            yield _Published(record.key(), value, decoder.schema_of(value), event)
