"""Reading to the present end of a topic that is never still for as long as a fetch waits."""

from itertools import count, islice
from threading import Event, Thread

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from messina.clients.kafka import checkpoints, records
from messina.config.services import KafkaSettings
from messina.model.checkpoint import Checkpoint


@pytest.fixture
def busy_topic(lab, admin, name):
    name += "messina-checkpoints"
    admin.create_topics([NewTopic(name, 1)])[name].result(30)
    producer, stop = Producer(lab.info["kafka"] | {"enable.metrics.push": False}), Event()
    producer.produce(name, Checkpoint(7).to_json(), "quiet")
    assert producer.flush(30) == 0

    def chatter():
        for time in count():
            producer.produce(name, Checkpoint(time).to_json(), "busy")
            if stop.wait(0.002):
                return

    thread = Thread(target=chatter)
    thread.start()
    yield name
    stop.set()
    thread.join(30)
    producer.flush(30)


def test_a_slice_finds_its_checkpoint_among_busy_ones(kafka_option, busy_topic, name, monkeypatch):
    monkeypatch.setattr(checkpoints, "_CATCH_UP_SECONDS", 10)
    latest = checkpoints.LatestCheckpoints(KafkaSettings(**kafka_option, prefix=name))
    assert [latest.of("quiet").time for _ in range(3)] == [7, 7, 7]


def test_a_search_ends_where_the_topic_did(kafka_option, busy_topic):
    found = records.read(KafkaSettings.model_validate(kafka_option), busy_topic, {0: 0})
    offsets = [record.offset() for record in islice(found, 5000)]
    assert offsets == list(range(len(offsets)))
    assert 0 < len(offsets) < 5000
