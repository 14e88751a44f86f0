"""The topics and the sink connectors that a list of tables needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from messina.kafka import names
from messina.kafka.events import MAX_EVENT_BYTES
from messina.model.table import Table
from messina.stage import layout

_TRANSFORMS = "org.apache.kafka.connect.transforms"
_MINUTE_MS = 60_000
_DEAD_LETTER_RETENTION_MS = 30 * 24 * 60 * _MINUTE_MS


def topics(tables: Sequence[Table]) -> list[dict[str, Any]]:
    events = {"max.message.bytes": MAX_EVENT_BYTES}
    dead_letters = events | {"retention.ms": _DEAD_LETTER_RETENTION_MS}
    # Every start reads this topic whole, and Kafka compacts only the segments that it has closed.
    checkpoints = {"cleanup.policy": "compact", "segment.ms": 10 * _MINUTE_MS}
    return [
        {"name": names.CHECKPOINT_TOPIC, "partitions": 1, "config": checkpoints},
        {"name": names.SLICE_TOPIC, "partitions": names.SLICE_PARTITIONS},
        *({"name": name, "config": dead_letters} for name in names.DEAD_LETTER_TOPICS),
        *({"name": names.topic(table.name), "config": events} for table in tables),
    ]


def connectors(tables: Sequence[Table], shared: Mapping[str, Any]) -> list[dict[str, Any]]:
    """`shared` says how to reach PostgreSQL and the registry, and has the last word."""
    return [{"name": names.sink(t.name), "config": {**_sink(t), **shared}} for t in tables]


def _sink(table: Table) -> dict[str, Any]:
    return {
        "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
        "topics": names.topic(table.name),
        "tasks.max": 1,
        "collection.name.format": f"{layout.stage_schema(table.name)}.{table.name.table}",
        "insert.mode": "insert",
        "primary.key.mode": "none",
        "schema.evolution": "none",
        "quote.identifiers": True,
        "connection.restart.on.errors": True,
        # A task writes on one connection. The default of five each would soon use up PostgreSQL's.
        "connection.pool.min_size": 1,
        "connection.pool.max_size": 2,
        "batch.size": 5000,
        "consumer.override.max.poll.records": 5000,
        "consumer.override.isolation.level": "read_committed",
        # A dead worker keeps its partitions this long. The default is 45 s.
        "consumer.override.session.timeout.ms": 15_000,
        "key.converter": "org.apache.kafka.connect.converters.ByteArrayConverter",
        # A failed task loses nothing, and promote restarts it. Skipping a record would.
        "errors.tolerance": "none",
        "transforms": "trim,flatten,dedupe,locate",
        "transforms.trim.type": f"{_TRANSFORMS}.ReplaceField$Value",
        "transforms.trim.exclude": ["before", "table_name", "schema_version"],
        "transforms.flatten.type": f"{_TRANSFORMS}.Flatten$Value",
        "transforms.flatten.delimiter": "_",
        "transforms.dedupe.type": f"{_TRANSFORMS}.ReplaceField$Value",
        "transforms.dedupe.exclude": [f"after_{column.field}" for column in table.primary_key],
        "transforms.locate.type": f"{_TRANSFORMS}.InsertField$Value",
        "transforms.locate.partition.field": "kafka_partition",
        "transforms.locate.offset.field": "kafka_offset",
    }
