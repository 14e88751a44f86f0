import socket
import struct
import uuid

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from tests.support.lab import hosts_of
from tests.support.services import assert_hidden, assert_supervised

testinfra_hosts = hosts_of("kafka")

CONVERGE = "molecule/kafka/converge.yml"


@pytest.fixture
def topic(lab):
    admin, name = AdminClient(lab.info["kafka"]), f"test_{uuid.uuid4().hex}"
    admin.create_topics([NewTopic(name, 1)])[name].result(30)
    yield name
    admin.delete_topics([name])[name].result(30)


def test_the_broker_returns_by_itself_and_shows_no_password(lab, host):
    assert_supervised(host, "kafka", "kafka")
    assert_hidden(host, "kafka", lab.secret("messina_kafka_broker_password"))


def test_the_pipelines_user_commits_a_transaction(lab, topic):
    password = lab.secret("messina_kafka_pipeline_password")
    login = lab.info["kafka"] | {"sasl.username": "messina_pipeline", "sasl.password": password}
    producer = Producer(login | {"transactional.id": topic})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, b"committed")
    producer.commit_transaction(60)

    consumer = Consumer(login | {"group.id": topic, "enable.auto.commit": False})
    consumer.assign([TopicPartition(topic, 0, 0)])
    assert consumer.poll(60).value() == b"committed"
    consumer.close()


def test_asking_for_a_topic_does_not_create_it(lab):
    name = f"test_{uuid.uuid4().hex}"
    producer = Producer(lab.info["kafka"] | {"allow.auto.create.topics": True})
    error = producer.list_topics(name, timeout=30).topics[name].error
    assert error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART
    with pytest.raises(KafkaException):
        AdminClient(lab.info["kafka"]).delete_topics([name])[name].result(30)


@pytest.mark.parametrize("port", [9092, 9093])
def test_a_listener_answers_nothing_before_a_login(lab, port):
    describe_quorum = struct.pack(">hhih", 55, 0, 1, -1) + b"\x00\x01\x00"
    address = lab.info["kafka"]["bootstrap.servers"].partition(":")[0]
    with socket.create_connection((address, port), timeout=30) as connection:
        connection.sendall(struct.pack(">i", len(describe_quorum)) + describe_quorum)
        assert connection.recv(4) == b""


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"messina_cluster_name": "another"}, "belongs to"),
        ({"messina_kafka_broker_password": "another"}, "is not the one this cluster"),
    ],
)
def test_an_inventory_that_does_not_fit_the_disk_changes_nothing(lab, host, variables, message):
    observe = "grep -r '' /etc/kafka | sha256sum; systemctl show --property MainPID kafka"
    before = host.check_output(observe)

    run = lab.playbook(CONVERGE, variables=variables, check=False)

    assert run.returncode != 0
    assert message in " ".join(run.output.split())
    assert host.check_output(observe) == before
