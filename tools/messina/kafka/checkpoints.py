"""Reading the checkpoints that capture has committed."""

from collections.abc import Iterator

from confluent_kafka import OFFSET_BEGINNING, Consumer, IsolationLevel, KafkaError, TopicPartition
from confluent_kafka.admin import OffsetSpec

from messina.config.services import KafkaSettings
from messina.errors import UnavailableError
from messina.kafka.client import client_config, connect_admin, kafka_errors, translate
from messina.kafka.names import CAPTURE_GROUP, CHECKPOINT_TOPIC
from messina.model.checkpoint import Checkpoint
from messina.waiting import attempts

_DOING = "read the checkpoints"
# Longer than a transaction may last: an open one hides the records that follow its first.
_CATCH_UP_SECONDS = 90


class CheckpointReader:
    """Follows the checkpoint topic from its beginning."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._end_reached = -1
        extra = {
            "group.id": f"{CAPTURE_GROUP}-reader",  # required, but never joined
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 100,
        }
        with kafka_errors(_DOING):
            self._consumer = Consumer(client_config(settings, extra))
            self._consumer.assign([TopicPartition(CHECKPOINT_TOPIC, 0, OFFSET_BEGINNING)])

    def __enter__(self) -> "CheckpointReader":
        return self

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    def poll(self, seconds: float) -> Iterator[tuple[str, Checkpoint]]:
        """Yield the slice and checkpoint of each record that has come, waiting for the first."""
        while (record := self._consumer.poll(seconds)) is not None:
            seconds = 0
            error, key, stored = record.error(), record.key(), record.value()
            if error is None:
                if key and stored:
                    yield key.decode(), Checkpoint.from_json(stored)
            elif error.code() == KafkaError._PARTITION_EOF:
                self._end_reached = record.offset() or 0
            else:
                raise translate(error, _DOING)

    def latest(self, part: str) -> Checkpoint | None:
        """The slice's last checkpoint of all that were committed before this call."""
        partition = TopicPartition(CHECKPOINT_TOPIC, 0)
        admin = connect_admin(self._settings)
        with kafka_errors(_DOING):
            answers = admin.list_offsets(
                {partition: OffsetSpec.latest()},
                isolation_level=IsolationLevel.READ_UNCOMMITTED,
                request_timeout=30,
            )
            end = answers[partition].result().offset
        found = None
        for _ in attempts(_CATCH_UP_SECONDS, interval=0):
            found = dict(self.poll(0.2)).get(part, found)
            if self._end_reached >= end:
                return found
        raise UnavailableError(f"Cannot {_DOING} to their end", "Check that Kafka is healthy.")
