"""Scripted consumers, for what a single healthy broker never does."""

import time
from itertools import count, repeat
from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from messina.clients.kafka import checkpoints, records
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.model.checkpoint import Checkpoint

KAFKA = KafkaSettings(client={})


def record(offset, error=None):
    return Mock(partition=lambda: 0, offset=lambda: offset, error=lambda: error)


def end_at(offset):
    return record(offset, KafkaError(KafkaError._PARTITION_EOF))


@pytest.fixture
def consumer(monkeypatch):
    scripted = Mock()
    monkeypatch.setattr(records, "reader", lambda *_, **__: scripted)
    return scripted


def test_a_read_goes_past_the_early_end_of_a_new_leader(consumer):
    consumer.get_watermark_offsets.return_value = 0, 3
    consumer.poll.side_effect = [record(0), end_at(1), record(1), end_at(3)]
    assert [found.offset() for found in records.read(KAFKA, "t", {0: 0})] == [0, 1]


def among_markers(consumer, monkeypatch, positions):
    monkeypatch.setattr(checkpoints, "_CATCH_UP_SECONDS", 0.2)
    monkeypatch.setattr(checkpoints.LatestCheckpoints, "_end", lambda _: 40)
    consumer.poll.side_effect = lambda _: time.sleep(0.01)
    consumer.position.side_effect = ([TopicPartition("t", 0, at)] for at in positions)
    return checkpoints.LatestCheckpoints(KAFKA)


def test_checkpoints_are_read_for_as_long_as_the_reading_moves(consumer, monkeypatch):
    assert among_markers(consumer, monkeypatch, count()).all() == {}
    assert consumer.poll.call_count == 41


def test_and_no_longer(consumer, monkeypatch):
    with pytest.raises(UnavailableError, match="to their end"):
        among_markers(consumer, monkeypatch, repeat(5)).all()


def test_the_real_client_reads_to_the_end_and_goes_on_from_there(monkeypatch):
    """Against librdkafka's own mock broker, which listens on loopback."""
    producer, topic = Producer({"test.mock.num.brokers": 1}), "messina-checkpoints"
    (broker,) = producer.list_topics(topic, timeout=10).brokers.values()
    settings = KafkaSettings(client={"bootstrap.servers": f"{broker.host}:{broker.port}"})
    # The mock names no controller, which `connect_admin` waits for.
    monkeypatch.setattr(checkpoints, "connect_admin", lambda _: AdminClient(dict(settings.client)))
    latest = checkpoints.LatestCheckpoints(settings)
    for moment in (7, 8):
        producer.produce(topic, Checkpoint(moment).to_json(), "slice", partition=0)
        assert producer.flush(10) == 0
        assert latest.of("slice").time == moment
    assert [found.offset() for found in records.read(settings, topic, {0: 0, 1: 0})] == [0, 1]
