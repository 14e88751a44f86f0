"""Reading and writing a topic with nothing but Confluent's own client."""

import secrets

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def registry_client(lab):
    registry = lab.info["registry"]
    login = f"{registry['user']}:{registry['password']}"
    # It retries after a timeout, and has none by default. docs/events.md says why it needs one.
    settings = {"url": registry["url"], "basic.auth.user.info": login, "timeout": 10}
    return SchemaRegistryClient(settings | {"ssl.ca.location": registry["ca"]})


def committed_events(lab, topic):
    """Every committed event, each partition's in order."""
    decode = AvroDeserializer(registry_client(lab))
    context = SerializationContext(topic, MessageField.VALUE)
    return [decode(record.value(), context) for record in committed_records(lab, topic)]


def committed_records(lab, topic):
    settings = {"group.id": secrets.token_hex(4), "isolation.level": "read_committed"}
    settings |= {"enable.partition.eof": True, "enable.auto.commit": False}
    consumer = Consumer(lab.info["kafka"] | settings | {"enable.metrics.push": False})
    try:
        unfinished = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions)
        consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in unfinished])
        # A busy partition never reports its end.
        ends = {
            p: consumer.get_watermark_offsets(TopicPartition(topic, p), 30)[1] for p in unfinished
        }
        records = []
        while unfinished:
            record = consumer.poll(60)
            assert record is not None, f"{topic} went silent before its end"
            if record.error():
                assert record.error().code() == KafkaError._PARTITION_EOF, record.error()
                unfinished.discard(record.partition())
            else:
                records.append(record)
                if record.offset() >= ends[record.partition()]:
                    unfinished.discard(record.partition())
        return records
    finally:
        consumer.close()


def produce(lab, topic, values, partition=0):
    producer = Producer(lab.info["kafka"] | {"enable.metrics.push": False})
    for value in values:
        producer.produce(topic, value, partition=partition)
    assert producer.flush(30) == 0
