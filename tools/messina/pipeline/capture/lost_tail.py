"""Noticing that a Kafka partition has lost events that a checkpoint counts on."""

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import records, topics
from messina.config.services import KafkaSettings
from messina.model.checkpoint import Checkpoint


def shortened(admin: AdminClient, topic: str, checkpoint: Checkpoint) -> dict[int, int]:
    """By partition, how many offsets it lacks through the checkpoint's last event."""
    ends = topics.ends(admin, topic) if checkpoint.offsets else {}
    lacking = {int(p): last + 1 - ends.get(int(p), 0) for p, last in checkpoint.offsets.items()}
    return {partition: count for partition, count in lacking.items() if count > 0}


def regrown(
    admin: AdminClient, kafka: KafkaSettings, topic: str, checkpoint: Checkpoint
) -> set[int]:
    """The partitions that have another record where the checkpoint's last event was."""
    if not checkpoint.sent_at:
        return set()
    firsts, ends = topics.first_offsets(admin, topic), topics.ends(admin, topic)
    lasts = {int(partition): checkpoint.offsets[partition] for partition in checkpoint.sent_at}
    kept = {p: last for p, last in lasts.items() if firsts.get(p, 0) <= last < ends.get(p, 0)}
    found = records.read(kafka, topic, kept, ends={p: last + 1 for p, last in kept.items()})
    intact = {
        record.partition()
        for record in found
        if record.timestamp()[1] == checkpoint.sent_at[str(record.partition())]
    }
    return kept.keys() - intact
