"""Against librdkafka's own mock broker, which listens on loopback."""

import gc
import json
import socket
from unittest.mock import Mock

import pytest
from confluent_kafka import Producer

from messina.clients.kafka import events
from messina.clients.kafka.events import SlicePublisher
from messina.config.services import KafkaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.dead_letter import DeadLetter
from messina.model.names import TableName

SLICE = Slice(TableName("ks", "t"))
MOCKED = KafkaSettings(client={"test.mock.num.brokers": 1, "allow.auto.create.topics": True})


@pytest.fixture
def unreachable(monkeypatch):
    monkeypatch.setattr(events, "REQUEST_SECONDS", 0.2)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield KafkaSettings(client={"bootstrap.servers": f"127.0.0.1:{bound.getsockname()[1]}"})


def live_producers():
    gc.collect()
    return sum(type(found) is Producer for found in gc.get_objects())


def test_an_outage_leaves_no_producer_behind(unreachable):
    before = live_producers()
    with pytest.raises(UnavailableError):
        events.publish_one(unreachable, "topic", "key", b"value")
    assert live_producers() == before


def test_nor_does_a_transaction_that_was_never_ended():
    before = live_producers()
    publisher = SlicePublisher(MOCKED, SLICE)
    publisher.send("ks.t", "key", b"value")
    del publisher
    assert live_producers() == before


def test_a_checkpoint_has_the_offset_of_its_last_event():
    publisher = SlicePublisher(MOCKED, SLICE)
    for _ in range(3):
        publisher.send("ks.t", "key", b"value")
    assert list(publisher.commit(Checkpoint(7)).offsets.values()) == [2]


def test_no_checkpoint_follows_an_event_that_was_delivered_without_an_offset():
    """librdkafka reports so a retry that the broker called a duplicate."""
    publisher = SlicePublisher(MOCKED, SLICE)
    publisher._begin()
    publisher._sender.deliveries.track(None, Mock(partition=lambda: 0, offset=lambda: None))
    with pytest.raises(MessinaError, match="offset"):
        publisher.commit(Checkpoint(7))


@pytest.mark.parametrize(("room", "has"), [(9000, (1, 1)), (3000, (1, 0)), (600, (0, 0))])
def test_a_dead_letter_is_cut_to_fit_its_topic(room, has):
    about = {"table_name": "ks.t", "queue": "q", "original_topic": "ks.t", "exception_class": "E"}
    key, value = events._fitted(
        DeadLetter(**about, error="e", key="é" * 500, record=b"x" * 3000), room
    )
    assert len(value) + len((key or "").encode()) <= room
    assert (bool(key), bool(json.loads(value)["value"])) == has
