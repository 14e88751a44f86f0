"""The topics, subjects and sink connectors that a list of tables needs."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from messina.clients.kafka.events import MAX_RECORD_BYTES
from messina.clients.kafka.names import SLICE_PARTITIONS, Names, sink, subject
from messina.core.errors import MessinaError
from messina.model.event import avro_schema
from messina.model.names import TableName
from messina.model.table import Table

_TRANSFORMS = "org.apache.kafka.connect.transforms"
_MOST_SINK_TASKS = 8  # a topic's partitions, by default
_NOT_STAGED = ("before", "table_name", "schema_version", "exact_bytes", "collection_changes")
_MINUTE_MS = 60_000
_DEAD_LETTER_RETENTION_MS = 30 * 24 * 60 * _MINUTE_MS


@dataclass(frozen=True)
class StreamPlan:
    names: Names
    table: Table
    topic_version: int = 1
    blocked: str | None = None
    has_source: bool = False
    """The vendor's connector reads its log."""
    slices: int = 1

    @property
    def topic(self) -> str:
        return self.names.topic(self.table.name, self.topic_version)


def refuse_clashes(
    names: Names,
    tables: Sequence[TableName],
    other_topics: Iterable[str],
    other_connectors: Iterable[str],
) -> None:
    """Two owners of one topic or connector would undo each other's settings at every run."""
    wanted = [*names.shared_topics, *(names.topic(table, 1) for table in tables), *other_topics]
    counts = Counter(topic.replace(".", "_") for topic in wanted)
    if alike := sorted({topic for topic in wanted if counts[topic.replace(".", "_")] > 1}):
        raise MessinaError(
            f"More than one topic would be called {' or '.join(alike)}; Kafka takes . and _ alike",
            "Messina declares its own topics and each table's. Rename your own topic, or leave it"
            " out.",
        )
    if taken := set(other_connectors) & set(map(sink, tables)):
        raise MessinaError(
            f"The connector {min(taken)} is a table's sink",
            "Take that connector out of messina_connectors; pipeline_sink_settings changes the"
            " sinks.",
        )


def topics(names: Names, flows: Sequence[StreamPlan]) -> list[dict[str, Any]]:
    # Whatever the defaults say: compaction would keep one event for each partition of a table.
    events: dict[str, Any] = {
        "config": {"cleanup.policy": "delete"},
        "fallback_config": {"max.message.bytes": MAX_RECORD_BYTES},
    }
    letters = events | {"config": events["config"] | {"retention.ms": _DEAD_LETTER_RETENTION_MS}}
    # Every start reads these topics whole, and Kafka compacts only the segments that it has closed.
    compacted = {"cleanup.policy": "compact", "segment.ms": 10 * _MINUTE_MS}
    # A day's transaction markers count as clean, and by default as much again may wait uncleaned.
    checkpoints = compacted | {"min.cleanable.dirty.ratio": "0.01"}
    sourced = [flow.table.name for flow in flows if flow.has_source]
    return [
        {"name": names.checkpoints, "partitions": 1, "config": checkpoints},
        {"name": names.schemas, "partitions": 1, "config": compacted},
        {"name": names.slices, "partitions": SLICE_PARTITIONS},
        *({"name": name, **letters} for name in names.dead_letters),
        *({"name": flow.topic, **events} for flow in flows),
        *({"name": names.source_topic(table), **events} for table in sourced),
        *({"name": names.heartbeat_topic(table)} for table in sourced),
    ]


def subjects(flows: Sequence[StreamPlan]) -> list[dict[str, str]]:
    return [
        {"name": subject(flow.topic), "schema": json.dumps(avro_schema(flow.table))}
        for flow in flows
        if not flow.blocked
    ]


def connectors(flows: Sequence[StreamPlan], shared: Mapping[str, Any]) -> list[dict[str, Any]]:
    """`shared` says how to reach PostgreSQL and the registry, and has the last word."""
    return [{"name": sink(f.table.name), "config": {**_sink(f), **shared}} for f in flows]


def _sink(flow: StreamPlan) -> dict[str, Any]:
    table = flow.table
    return {
        "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
        "topics": flow.topic,
        "tasks.max": min(flow.slices, _MOST_SINK_TASKS),
        "collection.name.format": table.destination.stage.dotted,
        "insert.mode": "insert",
        "primary.key.mode": "none",
        "schema.evolution": "none",
        "quote.identifiers": True,
        "connection.restart.on.errors": True,
        # A task writes on one connection. The default of five each would soon use up PostgreSQL's.
        "connection.pool.min_size": 1,
        "connection.pool.max_size": 2,
        "batch.size": 5000,
        "consumer.override.group.id": flow.names.sink_group(table.name),
        "consumer.override.max.poll.records": 5000,
        "consumer.override.isolation.level": "read_committed",
        # A dead worker keeps its partitions this long. The default is 45 s.
        "consumer.override.session.timeout.ms": 15_000,
        "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
        # A failed task loses nothing, and `promote.unreadable` gets it past a bad record.
        "errors.tolerance": "none",
        "transforms": "trim,flatten,dedupe,locate",
        "transforms.trim.type": f"{_TRANSFORMS}.ReplaceField$Value",
        "transforms.trim.exclude": list(_NOT_STAGED),
        "transforms.flatten.type": f"{_TRANSFORMS}.Flatten$Value",
        "transforms.flatten.delimiter": "_",
        "transforms.dedupe.type": f"{_TRANSFORMS}.ReplaceField$Value",
        "transforms.dedupe.exclude": [f"after_{column.field}" for column in table.primary_key],
        "transforms.locate.type": f"{_TRANSFORMS}.InsertField$Value",
        "transforms.locate.topic.field": "kafka_topic",
        "transforms.locate.partition.field": "kafka_partition",
        "transforms.locate.offset.field": "kafka_offset",
    }
