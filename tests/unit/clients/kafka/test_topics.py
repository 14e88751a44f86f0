"""The brokers of a cluster learn of a new or a deleted topic at different moments."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigEntry, ConfigSource

from messina.clients.kafka import topics
from messina.core.errors import MessinaError


class DisagreeingBrokers:
    """One lists the topic. Another, which is asked for its settings, at first does not know it."""

    def __init__(self, denials):
        self.denials = denials

    def list_topics(self, timeout):
        partition = SimpleNamespace(replicas=[1, 2, 3])
        return SimpleNamespace(topics={"ledger": SimpleNamespace(partitions={0: partition})})

    def describe_configs(self, resources, request_timeout):
        answer, self.denials = Future(), self.denials - 1
        if self.denials >= 0:
            answer.set_exception(KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART)))
        else:
            own = ConfigSource.DYNAMIC_TOPIC_CONFIG.value
            answer.set_result({"retention.ms": ConfigEntry("retention.ms", "7", source=own)})
        return {resources[0]: answer}


def test_a_new_topic_is_described_once_the_slower_broker_knows_it():
    config = {"retention.ms": "7"}
    assert topics.describe(DisagreeingBrokers(2), "ledger") == topics.Topic("ledger", 1, 3, config)
    assert topics.effective_config(DisagreeingBrokers(2), "ledger") == config


def test_a_deleted_topic_that_a_broker_still_lists_is_missing(monkeypatch):
    monkeypatch.setattr(topics, "_SPREAD_SECONDS", 0.2)
    assert topics.describe(DisagreeingBrokers(1000), "ledger") is None
    with pytest.raises(MessinaError, match="Kafka has no topic ledger"):
        topics.effective_config(DisagreeingBrokers(1000), "ledger")
