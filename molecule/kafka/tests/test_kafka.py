import json
import uuid

import pytest
from confluent_kafka import KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType
from tests.support.lab import hosts_of
from tests.support.services import assert_hidden, assert_supervised

testinfra_hosts = hosts_of("kafka")

CONVERGE = "molecule/kafka/converge.yml"


def test_the_broker_returns_by_itself_and_shows_no_password(lab, host):
    assert_supervised(host, "kafka", "kafka")
    assert_hidden(host, "kafka", lab.secret("messina_kafka_admin_password"))


def test_asking_for_a_topic_does_not_create_it(lab):
    name = f"test_{uuid.uuid4().hex}"
    producer = Producer(lab.info["kafka"] | {"allow.auto.create.topics": True})
    error = producer.list_topics(name, timeout=30).topics[name].error
    assert error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART
    with pytest.raises(KafkaException):
        AdminClient(lab.info["kafka"]).delete_topics([name])[name].result(30)


@pytest.mark.long
def test_adding_brokers_sets_the_clusters_own_quorum(lab, tmp_path):
    """The first broker's min.insync.replicas became a cluster setting, which outranks the files."""
    rebalance = {"import_role": {"name": "messina.stack.kafka", "tasks_from": "rebalance"}}
    play = {"hosts": "kafka", "gather_facts": False, "tasks": [rebalance]}
    (playbook := tmp_path / "play.yml").write_text(json.dumps([play]))
    admin, broker = AdminClient(lab.info["kafka"]), ConfigResource(ResourceType.BROKER, "1")

    def quorum():
        return admin.describe_configs([broker])[broker].result(30)["min.insync.replicas"].value

    usual = quorum()
    try:
        lab.playbook(playbook, variables={"kafka_settings": {"min.insync.replicas": 3}})
        assert quorum() == "3" != usual
    finally:
        lab.playbook(playbook)
    assert quorum() == usual


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"messina_cluster_name": "another"}, "belongs to"),
        ({"kafka_controller_hosts": []}, "Name their hosts in kafka_controller_hosts"),
    ],
)
def test_an_inventory_that_does_not_fit_the_disk_changes_nothing(lab, host, variables, message):
    observe = "grep -r '' /etc/kafka | sha256sum; systemctl show --property MainPID kafka"
    before = host.check_output(observe)

    run = lab.playbook(CONVERGE, variables=variables, check=False)

    assert run.returncode != 0
    assert message in " ".join(run.output.split())
    assert host.check_output(observe) == before
