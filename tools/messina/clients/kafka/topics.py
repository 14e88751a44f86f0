"""Read and change topics."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    OFFSET_INVALID,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ConfigSource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewPartitions, NewTopic, TopicPartition

from messina.clients.kafka.client import REQUEST_SECONDS, kafka_errors
from messina.core.errors import APPLY_TABLES, MessinaError, UnavailableError
from messina.core.waiting import attempts

_SPREAD_SECONDS = 5
_FOR_EVER_SECONDS = 1000 * 365 * 24 * 3600


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    replication_factor: int
    config: Mapping[str, str]
    """Only what is set on the topic itself, not what it inherits from the broker."""


def describe(admin: AdminClient, name: str) -> Topic | None:
    with kafka_errors(f"describe the topic {name}"):
        # Asking for one topic by name would create it on a broker that allows that.
        found = admin.list_topics(timeout=REQUEST_SECONDS).topics.get(name)
        if found is None or not found.partitions:
            return None
    if (entries := _settings(admin, name)) is None:
        return None  # just deleted
    own = {e.name: e.value for e in entries if e.source == ConfigSource.DYNAMIC_TOPIC_CONFIG.value}
    replicas = min(len(partition.replicas) for partition in found.partitions.values())
    return Topic(name, len(found.partitions), replicas, own)


def effective_config(admin: AdminClient, name: str) -> dict[str, str]:
    """The topic's own settings, and those that it inherits."""
    if (entries := _settings(admin, name)) is None:
        raise _missing(name)
    return {entry.name: entry.value for entry in entries if entry.value is not None}


def under_replicated(admin: AdminClient) -> list[str]:
    """The topics that have a partition without a leader, or with a replica that is behind."""
    with kafka_errors("list the topics"):
        found = admin.list_topics(timeout=REQUEST_SECONDS).topics
    return sorted(
        name
        for name, topic in found.items()
        if any(p.leader < 0 or set(p.replicas) - set(p.isrs) for p in topic.partitions.values())
    )


def replicas(admin: AdminClient) -> dict[tuple[str, int], list[int]]:
    """The brokers that hold each partition of each topic."""
    with kafka_errors("list the topics"):
        found = admin.list_topics(timeout=REQUEST_SECONDS).topics
    return {(name, p.id): p.replicas for name in found for p in found[name].partitions.values()}


def racks(admin: AdminClient) -> dict[int, str | None]:
    """Of each broker that is up."""
    with kafka_errors("list the brokers"):
        found = admin.describe_cluster(request_timeout=REQUEST_SECONDS).result()
    return {node.id: node.rack for node in found.nodes}


def longest_life(admin: AdminClient, name: str) -> float | None:
    """The seconds until a record that is written now is deleted. None is never."""
    found = effective_config(admin, name)
    retention = int(found["retention.ms"])
    if retention < 0 or "delete" not in found["cleanup.policy"]:
        return None
    # Kafka deletes a segment by its newest record, which may come this much later.
    seconds = (retention + int(found["segment.ms"])) / 1000
    return seconds if seconds < _FOR_EVER_SECONDS else None


def retentions(admin: AdminClient) -> dict[str, float | None]:
    """For each topic that this login can see, the seconds that a record surely stays, or None."""
    found: dict[str, float | None] = {}
    with kafka_errors("describe the topics"):
        listed = admin.list_topics(timeout=REQUEST_SECONDS).topics
        if not (asked := [ConfigResource(ResourceType.TOPIC, name) for name in listed]):
            return found
        for topic, answer in admin.describe_configs(asked, request_timeout=REQUEST_SECONDS).items():
            # Someone else's topic may be visible, and its settings not.
            retention = -1 if answer.exception() else int(answer.result()["retention.ms"].value)
            found[topic.name] = retention / 1000 if retention >= 0 else None
    return found


def _settings(admin: AdminClient, name: str) -> list[Any] | None:
    """Any broker may answer, and each learns of a new topic in its own time."""
    resource = ConfigResource(ResourceType.TOPIC, name)
    for _ in attempts(_SPREAD_SECONDS, 0.1):
        with kafka_errors(f"describe the topic {name}"), _ignoring_unknown_topic():
            answer = admin.describe_configs([resource], request_timeout=REQUEST_SECONDS)
            return list(answer[resource].result().values())
    return None


@contextmanager
def _ignoring_unknown_topic() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise


def _missing(name: str) -> MessinaError:
    return MessinaError(f"Kafka has no topic {name}", APPLY_TABLES)


def identify(admin: AdminClient, name: str) -> str | None:
    """An id that differs when the topic is made anew."""
    return identify_all(admin, {name})[name]


def identify_all(admin: AdminClient, wanted: set[str]) -> dict[str, str | None]:
    found: dict[str, str | None] = dict.fromkeys(wanted)
    with kafka_errors("describe the topics"):
        answers = admin.describe_topics(TopicCollection([*wanted]), request_timeout=REQUEST_SECONDS)
        for name, answer in answers.items():
            with _ignoring_unknown_topic():
                found[name] = str(answer.result().topic_id)
    return found


def first_offsets(admin: AdminClient, name: str) -> dict[int, int]:
    """For each partition, the first offset that it still has."""
    return _offsets(admin, name, OffsetSpec.earliest())


def committed_ends(admin: AdminClient, name: str) -> dict[int, int]:
    """For each partition, the offset before which no transaction is open."""
    return _offsets(admin, name, OffsetSpec.latest())


def ends(admin: AdminClient, name: str) -> dict[int, int]:
    """For each partition, the offset after its last record, committed or not."""
    return _offsets(admin, name, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED)


def offsets_since(admin: AdminClient, name: str, milliseconds: int) -> dict[int, int]:
    """Where the records produced from that time on begin, in each partition that has any."""
    spec = OffsetSpec.for_timestamp(max(milliseconds, 0))
    found = _offsets(admin, name, spec, IsolationLevel.READ_UNCOMMITTED)
    return {partition: offset for partition, offset in found.items() if offset >= 0}


def _offsets(
    admin: AdminClient, name: str, spec: Any, isolation: Any = IsolationLevel.READ_COMMITTED
) -> dict[int, int]:
    doing = f"find the extent of the topic {name}"
    with kafka_errors(doing):
        found = admin.list_topics(timeout=REQUEST_SECONDS).topics.get(name)
        if found is None or not found.partitions:
            raise _missing(name)
        answers = admin.list_offsets(
            {TopicPartition(name, index): spec for index in found.partitions},
            isolation_level=isolation,
            request_timeout=REQUEST_SECONDS,
        )
        offsets = {asked.partition: answer.result().offset for asked, answer in answers.items()}
    # librdkafka gives this, and no error, for the partitions of a leader that stays silent.
    if OFFSET_INVALID in offsets.values():
        raise UnavailableError(
            f"Cannot {doing}: a broker did not answer", "Check that every Kafka broker is up."
        )
    return offsets


def create(admin: AdminClient, topic: Topic, *, validate_only: bool = False) -> None:
    new = NewTopic(
        topic.name,
        num_partitions=topic.partitions,
        replication_factor=topic.replication_factor,
        config=dict(topic.config),
    )
    with kafka_errors(f"create the topic {topic.name}"):
        admin.create_topics([new], request_timeout=REQUEST_SECONDS, validate_only=validate_only)[
            topic.name
        ].result()


def delete(admin: AdminClient, name: str) -> None:
    with kafka_errors(f"delete the topic {name}"):
        admin.delete_topics([name], request_timeout=REQUEST_SECONDS)[name].result()


def add_partitions(admin: AdminClient, name: str, total: int) -> None:
    with kafka_errors(f"add partitions to the topic {name}"):
        request = [NewPartitions(name, total)]
        admin.create_partitions(request, request_timeout=REQUEST_SECONDS)[name].result()


def alter_config(
    admin: AdminClient, name: str, changes: Mapping[str, str | None], *, validate_only: bool = False
) -> None:
    """Set each key of `changes`; None returns it to the broker's value."""
    entries = [
        ConfigEntry(
            key,
            value,
            incremental_operation=AlterConfigOpType["DELETE" if value is None else "SET"],
        )
        for key, value in changes.items()
    ]
    resource = ConfigResource(ResourceType.TOPIC, name, incremental_configs=entries)
    with kafka_errors(f"change the settings of the topic {name}"):
        admin.incremental_alter_configs(
            [resource], request_timeout=REQUEST_SECONDS, validate_only=validate_only
        )[resource].result()
