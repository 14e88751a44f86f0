"""The settings of the vendor's Scylla CDC Source Connector, one connector for each table."""

from collections.abc import Mapping, Sequence
from typing import Any

from messina.clients.kafka.events import MAX_RECORD_BYTES
from messina.clients.kafka.names import source
from messina.provision.tables.stream_plan import StreamPlan

_JSON = "org.apache.kafka.connect.json.JsonConverter"


def connectors(
    flows: Sequence[StreamPlan], confidence: float, shared: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """`shared` says how to reach ScyllaDB, and has the last word."""
    return [
        {"name": source(flow.table.name), "config": {**_source(flow, confidence), **shared}}
        for flow in flows
        if flow.has_source
    ]


def _source(flow: StreamPlan, confidence: float) -> dict[str, Any]:
    table = flow.table.name
    return {
        "connector.class": "com.scylladb.cdc.debezium.connector.ScyllaConnector",
        # One task cannot read two tables whose tablets split at different times.
        "scylla.table.names": table.dotted,
        "tasks.max": 1,
        "topic.prefix": flow.names.source_stem(table),
        "scylla.confidence.window.size": round(confidence * 1000),
        # Any other form shows an untouched column as null.
        "cdc.output.format": "advanced",
        "cdc.include.after": "full",
        # With the row before too, it loses updates.
        "cdc.include.before": "none",
        # Its advertised default is not applied, and a delete has its key nowhere else.
        "cdc.include.primary-key.placement": "kafka-key,payload-after,payload-before,payload-key",
        # Heartbeats are what moves an idle table's offsets, and so its watermark.
        "heartbeat.interval.ms": 5000,
        "heartbeat.topics.prefix": flow.names.heartbeat_stem,
        "topic.heartbeat.prefix": flow.names.heartbeat_stem,
        # Any tolerance drops a record and leaves no trace.
        "errors.tolerance": "none",
        "key.converter": _JSON,
        "value.converter": _JSON,
        "producer.override.compression.type": "lz4",
        "producer.override.batch.size": 256 * 1024,
        "producer.override.max.request.size": MAX_RECORD_BYTES,
    }
