import json

from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import NewTopic

from messina.clients.kafka.progress import Progress
from messina.config.services import KafkaSettings
from messina.core.waiting import attempts
from messina.model.checkpoint import Checkpoint


def test_a_table_whose_topic_is_gone_holds_up_no_other(kafka_option, admin, name):
    topic, group = f"{name}.ks.t", f"{name}.messina-capture-progress"
    admin.create_topics([NewTopic(topic, 1)])[topic].result(30)
    assert any(topic in admin.list_topics(timeout=30).topics for _ in attempts(30))
    progress = Progress(KafkaSettings.model_validate(kafka_option | {"prefix": f"{name}."}))
    for parts in (["ks.gone/0/1"], ["ks.gone/0/1", "ks.t/0/1"]):
        for part in parts:
            progress.add(part, Checkpoint(90, {"0": 4}))
        progress.publish()
    answer = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
    (found,) = answer[group].result(30).topic_partitions
    assert (found.topic, found.offset) == (topic, 5)
    assert json.loads(found.metadata)["complete_until"] == 90
