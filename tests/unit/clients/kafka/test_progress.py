"""Against librdkafka's own mock broker, which listens on loopback."""

import json
from concurrent.futures import Future
from contextlib import closing

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from messina.clients.kafka import groups
from messina.clients.kafka.progress import Progress
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError
from messina.model.checkpoint import Checkpoint


@pytest.fixture
def client():
    producer = Producer({"test.mock.num.brokers": 1})
    producer.list_topics("x.ks.t-v2", timeout=10)
    (broker,) = producer.list_topics("x.ks.t", timeout=10).brokers.values()
    yield {"bootstrap.servers": f"{broker.host}:{broker.port}"}
    del producer


@pytest.fixture
def progress(client, monkeypatch):
    # The mock names no controller, which `connect_admin` waits for.
    monkeypatch.setattr(groups, "connect_admin", lambda _: AdminClient(client))
    return Progress(KafkaSettings(client=client, prefix="x."))


def told(client, topic="x.ks.t"):
    with closing(Consumer(client | {"group.id": "x.messina-capture-progress"})) as consumer:
        found = consumer.committed([TopicPartition(topic, p) for p in range(4)], 10)
    times = json.loads(found[0].metadata or "{}")
    offsets = {p.partition: p.offset for p in found if p.offset >= 0}
    return offsets, times.get("complete_until"), times.get("whole_from")


def test_a_table_is_as_complete_as_its_slowest_slice(client, progress):
    progress.add("ks.t/0/2", Checkpoint(90, {"1": 7, "2": 3}, whole_from=5))
    progress.publish()
    assert told(client) == ({}, None, None)
    progress.add("ks.t/1/2", Checkpoint(80, {"2": 9}, whole_from=6))
    progress.add("ks.t/0/1", Checkpoint(40, {"1": 2}))  # from when it had one slice
    progress.publish()
    assert told(client) == ({0: 0, 1: 8, 2: 10}, 80, 6)


def test_a_new_topic_is_complete_once_every_slice_has_moved_to_it(client, progress):
    progress.add("ks.t/0/2", Checkpoint(90, {"0": 1}, topic_version=2))
    progress.add("ks.t/1/2", Checkpoint(80, {"0": 50}))
    progress.publish()
    assert told(client, "x.ks.t-v2") == told(client) == ({}, None, None)
    progress.add("ks.t/1/2", Checkpoint(95, topic_version=2))
    progress.publish()
    assert told(client, "x.ks.t-v2") == ({0: 2}, 90, 0)


def test_a_table_that_was_removed_is_forgotten(client, progress):
    progress.add("ks.t/0/1", Checkpoint(90, {"1": 7}))
    progress.add("ks.t/0/1", None)
    progress.publish()
    assert told(client) == ({}, None, None)


def test_what_could_not_be_told_is_told_later(client, progress, monkeypatch):
    def refuse(_):
        raise UnavailableError("Kafka is away")

    progress.add("ks.t/0/1", Checkpoint(90))
    with monkeypatch.context() as away:
        away.setattr(groups, "connect_admin", refuse)
        with pytest.raises(UnavailableError):
            progress.publish()
    progress.publish()
    assert told(client) == ({0: 0}, 90, 0)


def test_a_coordinator_that_moved_is_looked_up_again(client, progress, monkeypatch):
    class Stale:
        """As librdkafka is, once the coordinator that it knows is another broker."""

        def alter_consumer_group_offsets(self, request, **_):
            (answer := Future()).set_exception(
                KafkaException(KafkaError(KafkaError.NOT_COORDINATOR))
            )
            return {request[0].group_id: answer}

    clients = iter([Stale(), AdminClient(client)])
    monkeypatch.setattr(groups, "connect_admin", lambda _: next(clients))
    progress.add("ks.t/0/1", Checkpoint(90))
    with pytest.raises(UnavailableError, match="Not coordinator"):
        progress.publish()
    progress.publish()
    assert told(client) == ({0: 0}, 90, 0)
