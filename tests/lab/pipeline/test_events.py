"""What a consumer of the topics sees."""

import json
import subprocess
import time
import uuid
from select import select
from subprocess import PIPE

import pytest
from cassandra.query import BatchStatement, BatchType
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec
from tests.support.consumer import committed_events

from messina.core.waiting import attempts

TABLES = {
    "imaged": "(id int PRIMARY KEY, a text, b int)",
    "renumbered": "(id int PRIMARY KEY)",
    "crashing": "(p int, c int, PRIMARY KEY (p, c))",
}
SETTINGS = {"imaged": {"images": True}}


def test_a_stock_client_reads_whole_rows(lab, keyspace, source):
    source.execute("INSERT INTO imaged (id, a, b) VALUES (1, 'x', 5)")
    source.execute("UPDATE imaged SET b = 6 WHERE id = 1")
    ((written,),) = source.execute("SELECT WRITETIME(b) FROM imaged WHERE id = 1")
    source.execute("DELETE FROM imaged WHERE id = 1")
    keyspace.wait("imaged")
    events = committed_events(lab, keyspace.topic("imaged"))
    first, second = {"id": 1, "a": "x", "b": 5}, {"id": 1, "a": "x", "b": 6}
    assert [(e["operation"], e["before"], e["after"], e["touched"]) for e in events] == [
        ("INSERT", None, first, ["a", "b"]),
        ("UPDATE", first, second, ["b"]),
        ("DELETE", second if lab.server.images_a_partitions_only_row else None, None, []),
    ]
    update = events[1]
    assert update["table_name"] == f"{keyspace.name}.imaged"
    assert (update["primary_key"], update["schema_version"]) == ({"id": 1}, 1)
    assert update["commit_timestamp"] == written <= update["captured_at"] * 1000
    assert uuid.UUID(update["correlation_id"]).version == 4


@pytest.mark.lane("alone")
def test_a_kill_inside_a_batch_loses_and_repeats_nothing(lab, keyspace, source, replica):
    insert = source.prepare("INSERT INTO crashing (p, c) VALUES (?, ?)")
    expected = [(p, c) for p in range(60) for c in range(500)]
    keyspace.run("pause", "crashing")
    for p in range(60):
        batch = BatchStatement(BatchType.UNLOGGED)
        batch.add_all([insert] * 500, [(p, c) for c in range(500)])
        source.execute(batch)
    time.sleep(5)
    admin = AdminClient(lab.info["kafka"])
    ends = {TopicPartition(keyspace.topic("crashing"), p): OffsetSpec.latest() for p in range(4)}

    def sent():
        """Committed or not."""
        return sum(end.result(30).offset for end in admin.list_offsets(ends).values())

    # Logging in takes too long for the moment, so the command waits on the host.
    kill = "echo ready && read go && systemctl kill --signal=KILL messina-capture"
    command = ["messina-lab", "exec", "warehouse1", "--", "sh", "-c", kill]
    with subprocess.Popen(command, env=lab.env, stdin=PIPE, stdout=PIPE) as killer:
        assert select([killer.stdout], [], [], 60)[0]
        keyspace.run("resume", "crashing")
        assert any(sent() > 750 for _ in attempts(60, interval=0.01))
        killer.communicate(b"go\n", timeout=60)
    assert sent() < len(expected)
    keyspace.wait("crashing")
    events = committed_events(lab, keyspace.topic("crashing"))
    keys = [(e["primary_key"]["p"], e["primary_key"]["c"]) for e in events]
    assert sorted(keys, key=lambda key: key[0]) == expected
    assert sorted(replica("SELECT p, c FROM crashing")) == expected


def test_a_stock_client_reads_where_the_registrys_ids_differ(lab, keyspace, source, replica):
    """A schema under two subjects has one content id and two global ids."""
    schema = {"schema": json.dumps({"type": "fixed", "name": keyspace.name, "size": 1})}
    with lab.rest("registry") as registry:
        for subject in ("one", "two"):
            path = f"/subjects/{keyspace.name}-{subject}/versions"
            registry.post(path, json=schema).raise_for_status()
    source.execute("ALTER TABLE renumbered ADD added int")
    source.execute("INSERT INTO renumbered (id, added) VALUES (2, 7)")
    keyspace.wait("renumbered")
    events = committed_events(lab, keyspace.topic("renumbered"))
    (event,) = [event for event in events if event["primary_key"] == {"id": 2}]
    assert (event["after"]["added"], event["schema_version"]) == (7, 2)
    assert replica("SELECT added FROM renumbered WHERE id = 2") == [(7,)]


def test_the_sinks_do_not_hoard_connections(lab, keyspace, replica):
    tables = json.loads(lab.messina("status", "--json", check=False).stdout)["tables"]
    ((held,),) = replica("SELECT count(*) FROM pg_stat_activity WHERE usename = 'messina_sink'")
    assert 0 < held < 3 * len(tables)


def test_connect_shows_no_password_of_a_sink(lab, keyspace):
    with lab.rest("connect") as connect:
        shown = connect.get("/connectors", params={"expand": ["info", "status"]}).text
    assert "postgres_sink_password" in shown
    names = [f"messina_{name}_password" for name in ("postgres_sink", "registry", "kafka_connect")]
    assert [name for name in names if lab.secret(name) in shown] == []
