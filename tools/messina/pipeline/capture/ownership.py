"""Sharing slices between capture processes, through a Kafka consumer group."""

import zlib
from collections.abc import Iterable

from confluent_kafka import Consumer

from messina.clients.kafka import names
from messina.clients.kafka.client import client_config, kafka_errors, translate
from messina.config.services import KafkaSettings
from messina.model.checkpoint import Slice

_DOING = "join the capture group"


class Ownership:
    """Only a hint of who should work: it is each slice's transactional id that keeps order."""

    def __init__(self, settings: KafkaSettings, slices: Iterable[Slice]) -> None:
        self._partitions = {
            part: zlib.crc32(str(part).encode()) % names.SLICE_PARTITIONS for part in slices
        }
        extra = {
            "group.id": names.of(settings).capture_group,
            "enable.auto.commit": False,
            "group.protocol": "classic",  # the newer one refuses the next three
            "partition.assignment.strategy": "cooperative-sticky",
            "session.timeout.ms": 10_000,
            "heartbeat.interval.ms": 2_000,
            "fetch.wait.max.ms": 5_000,
        }
        with kafka_errors(_DOING):
            self._consumer = Consumer(client_config(settings, extra))
            self._consumer.subscribe([names.of(settings).slices])

    def __enter__(self) -> "Ownership":
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def owned(self, wait_seconds: float) -> set[Slice]:
        with kafka_errors(_DOING):
            record = self._consumer.poll(wait_seconds)
            if record is not None and (error := record.error()):
                raise translate(error, _DOING)
            assigned = {partition.partition for partition in self._consumer.assignment()}
        return {part for part, partition in self._partitions.items() if partition in assigned}
