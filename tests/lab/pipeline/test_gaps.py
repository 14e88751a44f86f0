"""Changes that never reach the stage are made up for by reading the table again."""

import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient
from tests.support.consumer import committed_events
from tests.support.replication import add_again

pytestmark = pytest.mark.lane("backups")

TABLES = dict.fromkeys(["expired", "remade", "restored"], "(id int PRIMARY KEY, v text)")


def before_replication(cql):
    for table in TABLES:
        cql.execute(f"INSERT INTO {table} (id, v) VALUES (1, 'old')")


def test_events_that_kafka_deleted_unread(lab, keyspace, source, replica, sink):
    topic = keyspace.topic("expired")
    sink("expired", "PUT", "stop").raise_for_status()
    source.execute("UPDATE expired SET v = 'lost' WHERE id = 1")
    assert lab.messina("wait", topic, "--timeout", "16s", check=False).returncode == 3
    admin = AdminClient(lab.info["kafka"])
    everything = [TopicPartition(topic, partition, OFFSET_END) for partition in range(4)]
    assert sum(d.result(30).low_watermark for d in admin.delete_records(everything).values())
    sink("expired", "PUT", "resume").raise_for_status()
    keyspace.wait("expired")
    assert replica("SELECT id, v FROM expired") == [(1, "lost")]
    source.execute("UPDATE expired SET v = 'later' WHERE id = 1")
    keyspace.wait("expired")
    history = replica("SELECT v, _origin FROM {ks}_history.expired ORDER BY _valid_from")
    assert history == [("old", "backfill"), ("lost", "repair"), ("later", "stream")]


def test_a_column_dropped_and_added_while_capture_is_away(lab, keyspace, source, replica):
    with lab.stopped("warehouse1", "messina-capture"):
        source.execute("ALTER TABLE remade DROP v")
        add_again(source, "remade", "v text")
    keyspace.wait("remade")
    assert replica("SELECT id, v FROM remade") == [(1, None)]


@pytest.mark.long
def test_a_table_restored_from_a_backup_without_cdc(lab, keyspace, source, replica):
    source.execute("ALTER TABLE restored WITH cdc = {'enabled': false}")
    source.execute("INSERT INTO restored (id, v) VALUES (2, 'unlogged')")
    lab.messina("backup", "create")
    source.execute("DROP TABLE restored")
    lab.messina("restore", f"{keyspace.name}.restored", "--until", "backup", "--confirm", "lab")
    source.execute("INSERT INTO restored (id, v) VALUES (3, 'after')")
    keyspace.wait("restored")
    assert replica("SELECT v FROM restored ORDER BY id") == [("old",), ("unlogged",), ("after",)]
    events = committed_events(lab, keyspace.topic("restored"))
    events.sort(key=lambda event: event["commit_timestamp"])
    assert [event["operation"] for event in events[-2:]] == ["TRUNCATE", "INSERT"]
