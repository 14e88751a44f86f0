"""The names that the pipeline uses in Kafka, the registry and Connect."""

from messina.model.checkpoint import Slice
from messina.model.names import TableName

CHECKPOINT_TOPIC = "messina-checkpoints"
SLICE_TOPIC = "messina-slices"
"""Stays empty. Owning one of its partitions is owning the slices that hash to it."""
SLICE_PARTITIONS = 16
CAPTURE_GROUP = "messina-capture"
DEAD_LETTER_TOPICS = ("dlq-scylla-source", "dlq-postgres-sink")


def topic(table: TableName) -> str:
    return table.dotted


def subject(table: TableName) -> str:
    return f"{topic(table)}-value"


def sink(table: TableName) -> str:
    return f"messina-sink-{table.dotted}"


def transactional_id(part: Slice) -> str:
    return f"{CAPTURE_GROUP}/{part}"
