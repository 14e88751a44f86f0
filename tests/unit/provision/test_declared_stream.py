"""Declarations are checked before any service is called."""

from unittest.mock import Mock

import pytest

from messina.clients.kafka.names import Names
from messina.clients.kafka.topics import Topic
from messina.config.services import HttpSettings, KafkaSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.kafka import subjects, topics, users
from messina.provision.tables import stream_plan

KAFKA = KafkaSettings(client={})


def test_a_topic_is_laid_over_the_defaults_and_spelt_as_kafka_does():
    defaults = {"partitions": 8, "replication_factor": 3, "config": {"a": 1, "b": 2, "c": 3}}
    config = {"b": None, "c": True, "d": ["compact", "delete"]}
    entry = {"name": "t", "partitions": 1, "replication_factor": None, "config": config}
    assert topics.declare(entry, defaults) == Topic(
        "t", 1, 3, {"a": "1", "c": "true", "d": "compact,delete"}
    )


def test_no_default_has_events_compacted():
    defaults = {"partitions": 8, "replication_factor": 3, "config": {"cleanup.policy": "compact"}}
    entries = stream_plan.topics(Names(), [Mock(topic="ks.t", has_source=False)])
    declared = {e["name"]: topics.declare(e, defaults).config for e in entries}
    for name in ("ks.t", "dlq-scylla-source", "dlq-postgres-sink"):
        assert declared[name]["cleanup.policy"] == "delete"


@pytest.mark.parametrize(("config", "limit"), [({}, "17825792"), ({"max.message.bytes": 9}, "9")])
def test_the_inventory_can_lower_the_size_limit(config, limit):
    defaults = {"partitions": 8, "replication_factor": 3, "config": config}
    entries = stream_plan.topics(Names(), [Mock(topic="ks.t", has_source=False)])
    declared = {e["name"]: topics.declare(e, defaults).config for e in entries}
    for name in ("ks.t", "dlq-scylla-source", "dlq-postgres-sink"):
        assert declared[name]["max.message.bytes"] == limit


def hosted(topic):
    """The rules that a hosted Kafka publishes."""
    is_too_large = int(topic.config.get("max.message.bytes", 0)) > 8388608
    if is_too_large or "segment.ms" in topic.config or topic.replication_factor != 3:
        return MessinaError("Policy violation")
    return None


def test_a_topic_gets_what_a_hosted_kafka_allows():
    kept, warnings = {"cleanup.policy": "delete", "retention.bytes": "-1"}, []
    asked = Topic("t", 1, 3, kept | {"max.message.bytes": "17825792", "segment.ms": "1"})
    made = topics.as_allowed(asked, hosted, warnings.append)
    assert made.config == kept | {"max.message.bytes": "8388608"}
    assert "without max.message.bytes=17825792, segment.ms=1. Policy" in warnings[0]
    with pytest.raises(MessinaError, match="Policy"):
        topics.as_allowed(Topic("t", 1, 1, kept), hosted, warnings.append)


def test_a_topic_needs_its_size():
    with pytest.raises(MessinaError, match="replication_factor"):
        topics.declare({"name": "t", "partitions": 1})


def test_a_topic_is_listed_once():
    with pytest.raises(MessinaError, match="t is listed 2 times"):
        topics.ensure(KAFKA, [Topic("t", 1, 1, {}), Topic("t", 2, 1, {})], check=True)


@pytest.mark.parametrize(
    ("tables", "topics", "connectors", "complaint"),
    [
        (["a.b_c", "a_b.c"], [], [], "a.b_c or a_b.c"),
        (["a.b"], ["a.b"], [], "called a.b;"),
        ([], ["dlq-scylla-source"], [], "called dlq-scylla-source"),
        (["a.b"], [], ["messina-sink-a.b"], "is a table's sink"),
    ],
)
def test_a_name_has_one_owner(tables, topics, connectors, complaint):
    with pytest.raises(MessinaError, match=complaint):
        stream_plan.refuse_clashes(Names(), list(map(TableName.parse, tables)), topics, connectors)


def test_a_user_needs_a_password():
    with pytest.raises(MessinaError, match="empty password"):
        users.ensure(KAFKA, [{"name": "u", "password": ""}], check=True)


@pytest.mark.parametrize("schema", ["{", {"type": "record"}, {"type": "no_such_type"}])
def test_a_schema_must_be_avro(server, schema):
    with pytest.raises(MessinaError, match="not valid Avro"):
        subjects.ensure(
            HttpSettings(url=server.url), [{"name": "s", "schema": schema}], check=False
        )
    assert server.requests == []
