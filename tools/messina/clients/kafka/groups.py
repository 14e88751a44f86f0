"""Consumer groups: their members, and their offsets."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager

from confluent_kafka import (
    OFFSET_BEGINNING,
    ConsumerGroupTopicPartitions,
    KafkaException,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient

from messina.clients.kafka import topics
from messina.clients.kafka.client import REQUEST_SECONDS, connect_admin, kafka_errors
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError


class Groups:
    """It outlasts a change of coordinator, which a bare admin client does not."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._admin: AdminClient | None = None

    def has_members(self, group: str) -> bool:
        with self._asking(f"describe the group {group}") as admin:
            answer = admin.describe_consumer_groups([group], request_timeout=REQUEST_SECONDS)
            return bool(answer[group].result().members)

    def offsets(self, group: str, topic: str) -> dict[int, int]:
        """Where the group would go on in each partition."""
        with self._asking(f"read the offsets of {group}") as admin:
            partitions = [TopicPartition(topic, p) for p in topics.first_offsets(admin, topic)]
            request = [ConsumerGroupTopicPartitions(group, partitions)]
            answer = admin.list_consumer_group_offsets(request, request_timeout=REQUEST_SECONDS)
            found = answer[group].result().topic_partitions
            for place in found:
                if place.error:
                    raise KafkaException(place.error)
        return {p.partition: p.offset if p.offset >= 0 else OFFSET_BEGINNING for p in found}

    def move(self, group: str, topic: str, offsets: Mapping[int, int]) -> None:
        self.commit(group, [TopicPartition(topic, *place) for place in offsets.items()])

    def commit(
        self, group: str, places: list[TopicPartition], harmless: Container[int] = ()
    ) -> None:
        """Kafka allows this only while the group has no member. `harmless` has errors' codes."""
        request = [ConsumerGroupTopicPartitions(group, places)]
        with self._asking(f"commit the offsets of {group}") as admin:
            answer = admin.alter_consumer_group_offsets(request, request_timeout=REQUEST_SECONDS)
            try:
                errors = [place.error for place in answer[group].result().topic_partitions]
            except KafkaException as error:
                errors = [error.args[0]]
            for failure in errors:
                if failure and failure.code() not in harmless:
                    raise KafkaException(failure)

    @contextmanager
    def _asking(self, doing: str) -> Iterator[AdminClient]:
        if (admin := self._admin) is None:
            admin = self._admin = connect_admin(self._settings)
        try:
            with kafka_errors(doing):
                yield admin
        except UnavailableError:
            # librdkafka remembers a coordinator for as long as it is used, whatever it answers.
            self._admin = None
            raise
