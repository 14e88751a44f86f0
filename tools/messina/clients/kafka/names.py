"""The names that the pipeline uses in Kafka, the registry and Connect."""

import zlib
from dataclasses import dataclass

from messina.config.services import KafkaSettings
from messina.model.checkpoint import Slice
from messina.model.dead_letter import SINK_QUEUE, SOURCE_QUEUE
from messina.model.names import TableName

SLICE_PARTITIONS = 16
SINKS = "messina-sink-"
SOURCES = "messina-source-"


@dataclass(frozen=True)
class Names:
    """Those in Kafka, which others may share, and which therefore take a prefix."""

    prefix: str = ""

    @property
    def checkpoints(self) -> str:
        return f"{self.prefix}messina-checkpoints"

    @property
    def schemas(self) -> str:
        return f"{self.prefix}messina-schemas"

    @property
    def slices(self) -> str:
        """Stays empty. Owning one of its partitions is owning the slices that hash to it."""
        return f"{self.prefix}messina-slices"

    @property
    def dead_letters(self) -> list[str]:
        return [self.of_queue(SOURCE_QUEUE), self.of_queue(SINK_QUEUE)]

    @property
    def shared_topics(self) -> list[str]:
        return [self.checkpoints, self.schemas, self.slices, *self.dead_letters]

    @property
    def capture_group(self) -> str:
        return f"{self.prefix}messina-capture"

    @property
    def progress_group(self) -> str:
        """Has no members. Its offsets tell consumers how far each topic is complete."""
        return f"{self.capture_group}-progress"

    @property
    def sink_groups(self) -> str:
        return f"{self.prefix}connect-{SINKS}"

    @property
    def source_topics(self) -> str:
        """What the topics of the vendor's connector begin with."""
        return f"{self.prefix}{SOURCES}"

    def of_queue(self, queue: str) -> str:
        return f"{self.prefix}{queue}"

    def topic(self, table: TableName, version: int) -> str:
        """With a hyphen, which no table's name has: Kafka would take `t.v2` and `t_v2` alike."""
        return f"{self.prefix}{table.dotted}" + ("" if version == 1 else f"-v{version}")

    def sink_group(self, table: TableName) -> str:
        return f"{self.sink_groups}{table.dotted}"

    def transactional_id(self, part: Slice) -> str:
        return f"{self.capture_group}/{part}"

    def source_stem(self, table: TableName) -> str:
        """The vendor's `topic.prefix`, which no two connectors may share."""
        return f"{self.source_topics}{zlib.crc32(table.dotted.encode()):08x}"

    def source_topic(self, table: TableName) -> str:
        return f"{self.source_stem(table)}.{table.dotted}"

    @property
    def heartbeat_stem(self) -> str:
        return f"{self.source_topics}heartbeat"

    def heartbeat_topic(self, table: TableName) -> str:
        return f"{self.heartbeat_stem}.{self.source_stem(table)}"


def of(kafka: KafkaSettings | None) -> Names:
    return Names(kafka.prefix if kafka else "")


def subject(topic_name: str) -> str:
    return f"{topic_name}-value"


def sink(table: TableName) -> str:
    return f"{SINKS}{table.dotted}"


def source(table: TableName) -> str:
    return f"{SOURCES}{table.dotted}"
