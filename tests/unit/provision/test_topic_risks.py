import pytest

from messina.clients.kafka.topics import Topic
from messina.provision.kafka.topic_risks import risks

ASKED = {"min.insync.replicas": "2", "max.message.bytes": "2000"}
UNCLEAN = "unclean.leader.election.enable"
SOUND = ASKED | {"cleanup.policy": "delete", "retention.bytes": "-1", UNCLEAN: "false"}


def found(config, *, replicas=3, asked=None):
    return list(risks(Topic("t", 1, 3, ASKED | (asked or {})), replicas, SOUND | config))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("min.insync.replicas", "1"),
        ("max.message.bytes", "300"),
        ("retention.bytes", "0"),
        (UNCLEAN, "true"),
    ],
)
def test_a_weaker_setting_is_a_risk_unless_it_was_asked_for(key, value):
    [risk] = found({key: value})
    assert risk.startswith(f"{key} is {value}")
    assert found({key: value}, asked={key: value}) == []


def test_fewer_replicas_are_a_risk():
    [risk] = found({}, replicas=2)
    assert risk.startswith("The replication factor is 2, not 3")


@pytest.mark.parametrize(
    "config",
    [
        {"min.insync.replicas": "3", "max.message.bytes": "10000"},
        {"cleanup.policy": "compact", "retention.bytes": "5"},
    ],
)
def test_a_stronger_or_idle_setting_is_none(config):
    assert found(config, replicas=5) == []
