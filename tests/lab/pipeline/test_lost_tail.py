"""A partition whose last records never reached the broker's disk."""

import pytest
from tests.support.consumer import committed_events, committed_records

from messina.core.waiting import attempts

TABLES = {"docked": "(id int, n int, PRIMARY KEY (id, n))"}


@pytest.mark.long
@pytest.mark.lane("alone")
def test_its_events_are_read_again_from_the_log(lab, keyspace, source, replica, sink):
    def insert(*numbers):
        for n in numbers:
            source.execute("INSERT INTO docked (id, n) VALUES (1, %s)", [n])

    def published():
        return sorted(event["primary_key"]["n"] for event in committed_events(lab, topic))

    topic = keyspace.topic("docked")
    insert(0, 1)
    keyspace.wait("docked")
    partition = committed_records(lab, topic)[0].partition()
    folder = lab.exec("stream1", "find", "/var/lib", "-name", f"{topic}-{partition}").stdout.strip()
    segment = f"{folder}/{0:020}.log"
    size = lab.exec("stream1", "stat", "--format=%s", segment).stdout.strip()
    sink("docked", "PUT", "stop").raise_for_status()
    insert(2, 3, 4)
    assert any(published() == [0, 1, 2, 3, 4] for _ in attempts(60, 1))
    with lab.frozen("warehouse1", "messina-capture"):
        lab.exec("stream1", "systemctl", "kill", "--signal=STOP", "kafka")
        lab.exec("stream1", "truncate", f"--size={size}", segment)
        lab.exec("stream1", "systemctl", "kill", "--signal=KILL", "kafka")
        lab.exec("stream1", "systemctl", "restart", "kafka")
        assert published() == [0, 1]
    sink("docked", "PUT", "resume").raise_for_status()
    insert(5)
    lab.messina("wait", topic, "--audited")
    assert published() == list(range(6))
    origins = replica("SELECT n, _origin FROM {ks}_history.docked ORDER BY n")
    assert origins == [(n, "stream") for n in range(6)]
