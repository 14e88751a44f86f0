"""What a consumer of the topics sees."""

import json
import time
import uuid

from cassandra.concurrent import execute_concurrent_with_args
from tests.support.consumer import committed_events

TABLES = {
    "imaged": "(id int PRIMARY KEY, a text, b int)",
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
        ("DELETE", second, None, []),
    ]
    update = events[1]
    assert update["table_name"] == f"{keyspace.name}.imaged"
    assert (update["primary_key"], update["schema_version"]) == ({"id": 1}, 1)
    assert update["commit_timestamp"] == written <= update["captured_at"] * 1000
    assert uuid.UUID(update["correlation_id"]).version == 4


def test_each_event_is_published_once_across_kills(lab, keyspace, source, replica):
    insert = source.prepare("INSERT INTO crashing (p, c) VALUES (?, ?)")
    expected = []
    for round_number in range(3):
        keys = [(p, round_number * 100 + c) for c in range(100) for p in range(40)]
        execute_concurrent_with_args(source, insert, keys, concurrency=40)
        expected += keys
        time.sleep(2 + 2 * round_number)  # before, as and after capture reaches these writes
        lab.exec("warehouse1", "systemctl", "kill", "--signal=KILL", "messina-capture", check=False)
    keyspace.wait("crashing")
    events = committed_events(lab, keyspace.topic("crashing"))
    assert sorted((e["primary_key"]["p"], e["primary_key"]["c"]) for e in events) == sorted(
        expected
    )
    for p in range(40):
        times = [e["commit_timestamp"] for e in events if e["primary_key"]["p"] == p]
        assert times == sorted(times)
    assert sorted(replica("SELECT p, c FROM crashing")) == sorted(expected)


def test_the_sinks_do_not_hoard_connections(lab, keyspace, replica):
    tables = json.loads(lab.messina("status", "--json").stdout)["tables"]
    ((held,),) = replica("SELECT count(*) FROM pg_stat_activity WHERE usename = 'messina_sink'")
    assert 0 < held < 3 * len(tables)
