"""Reading a stretch of a topic."""

from collections.abc import Generator, Mapping
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from messina.clients.kafka import names
from messina.clients.kafka.client import REQUEST_SECONDS, client_config, kafka_errors, translate
from messina.config.services import KafkaSettings
from messina.core.errors import UnavailableError

_BUFFER_KILOBYTES = 8 * 1024


def reader(settings: KafkaSettings, *, may_skip: bool = True) -> Consumer:
    """A consumer of committed records, to be assigned partitions. It reports each one's end.

    Unless it `may_skip` them, records that have expired are an error.
    """
    extra = {
        "group.id": f"{names.of(settings).capture_group}-reader",  # required, but never joined
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "auto.offset.reset": "earliest" if may_skip else "error",
        "isolation.level": "read_committed",
        "check.crcs": True,  # a broker serves what its disk holds, unchecked
        "fetch.wait.max.ms": 100,
        "fetch.queue.backoff.ms": 10,
        "queued.max.messages.kbytes": _BUFFER_KILOBYTES,
    }
    return Consumer(client_config(settings, extra))


def read(
    settings: KafkaSettings,
    topic: str,
    starts: Mapping[int, int],
    *,
    ends: Mapping[int, int] = {},
    may_skip: bool = True,
) -> Generator[Message, None, None]:
    """Yield the records of each partition in `starts`, from that offset to its present end.

    A partition in `ends` is read only until before that offset.
    """
    if not starts:
        return
    doing = f"read the topic {topic}"
    with kafka_errors(doing), closing(reader(settings, may_skip=may_skip)) as consumer:
        # A busy partition never reports its end.
        ends = {
            p: ends.get(p)
            or consumer.get_watermark_offsets(TopicPartition(topic, p), REQUEST_SECONDS)[1]
            for p in starts
        }
        unfinished = set(starts)
        consumer.assign([TopicPartition(topic, *start) for start in starts.items()])
        while unfinished:
            record = consumer.poll(REQUEST_SECONDS)
            if record is None:
                raise UnavailableError(f"Cannot {doing}", "Check that Kafka is healthy.")
            if (error := record.error()) and error.code() != KafkaError._PARTITION_EOF:
                raise translate(error, doing)
            partition = record.partition() or 0
            # A new leader, or a follower, may report an end that is earlier than the true one.
            if (record.offset() or 0) >= ends[partition]:
                unfinished.discard(partition)
                consumer.pause([TopicPartition(topic, partition)])
            elif not error:
                yield record
