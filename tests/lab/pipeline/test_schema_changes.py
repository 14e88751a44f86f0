"""Tables that are altered, made again, or changed beyond what their replica can follow."""

import json

import pytest
from tests.support.consumer import committed_events, committed_records

from messina.config.settings import load
from messina.core.errors import InconclusiveError
from messina.core.waiting import attempts
from messina.provision.tables import migration

pytestmark = pytest.mark.lane("backups")

CDC = "WITH cdc = {'enabled': true}"
TYPES = {"place": "(x int)"}
AGES = ("retyped", "rekeyed", "contested", "undone", "made_again", "unaffected", "in_use")
TABLES = {
    **dict.fromkeys(AGES, "(id int PRIMARY KEY, age int)"),
    "altered": "(p int, at frozen<place>, a int, b int, PRIMARY KEY (p, at))",
}
SETTINGS = {"contested": {"slices": 2}, "undone": {"slices": 2}}


def before_replication(cql):
    for table in AGES:
        cql.execute(f"INSERT INTO {table} (id, age) VALUES (1, 30)")
    cql.execute("INSERT INTO altered (p, at, a) VALUES (0, {x: 1}, 1)")


def test_a_dropped_column_takes_the_rows_that_had_nothing_else(lab, keyspace, source, replica):
    source.execute("UPDATE altered SET b = 2 WHERE p = 0 AND at IN ({x: 1}, {x: 2}, {x: 3})")
    source.execute("UPDATE altered SET a = 3 WHERE p = 0 AND at = {x: 3}")
    keyspace.wait("altered")
    source.execute("ALTER TABLE altered DROP b")
    source.execute("ALTER TYPE place ADD y int")
    source.execute("UPDATE altered SET a = null WHERE p = 0 AND at = {x: 3}")
    source.execute("UPDATE altered SET a = 9 WHERE p = 0 AND at = {x: 1}")
    assert keyspace.reconcile("altered")[0] == 0
    assert replica("SELECT at, a, b FROM altered") == [({"x": 1}, 9, 2)]
    journal = lab.exec("warehouse1", "journalctl", "--unit=messina-*", "--since=-2min").stdout
    assert f"WARNING {keyspace.name}.altered no longer gives b" in journal


def test_undoing_a_refused_change_captures_its_events_after_all(keyspace, source, replica):
    source.execute("ALTER TABLE undone ADD xmin int")
    for age in (31, 32):
        source.execute(f"UPDATE undone SET age = {age} WHERE id = 1")
    status, found = keyspace.run("wait", "undone")
    assert (status, found["tables"][0]["set_aside"]) == (1, 2)
    assert "xmin is reserved" in found["tables"][0]["blocked"]
    source.execute("ALTER TABLE undone DROP xmin")
    keyspace.wait("undone")
    ages = replica("SELECT age FROM {ks}_history.undone ORDER BY _valid_from")
    assert ages == [(30,), (31,), (32,)]


def test_a_reader_of_postgresql_does_not_stop_kafka(lab, keyspace, source, replica, postgres):
    def published():
        events = committed_events(lab, keyspace.topic("in_use"))
        return [event["after"].get("extra") for event in events]

    with postgres.transaction():
        replica("TABLE in_use; TABLE {ks}_stage.in_use")
        source.execute("ALTER TABLE in_use ADD extra int")
        source.execute("UPDATE in_use SET extra = 7 WHERE id = 1")
        assert any(published() == [7] for _ in attempts(60, 1))
        source.execute("ALTER TABLE in_use DROP extra")
    keyspace.wait("in_use")
    history = replica("SELECT age, extra FROM {ks}_history.in_use ORDER BY _valid_from")
    assert history == [(30, None), (30, 7)]


def test_a_table_made_again_counts_as_truncated(lab, keyspace, source, replica):
    source.execute("DROP TABLE made_again")
    source.execute(f"CREATE TABLE made_again (id int PRIMARY KEY, age int) {CDC}")
    source.execute("INSERT INTO made_again (id, age) VALUES (2, 20)")
    keyspace.wait("made_again")
    events = committed_events(lab, keyspace.topic("made_again"))
    events.sort(key=lambda event: event["commit_timestamp"])
    assert [(e["operation"], e["scope"]) for e in events] == [
        ("TRUNCATE", "TABLE"),
        ("INSERT", "ROW"),
    ]
    history = "SELECT id, _deleted, _correlation_id::text FROM {ks}_history.made_again"
    assert replica(f"{history} ORDER BY _valid_from")[1:] == [
        (1, True, events[0]["correlation_id"]),
        (2, False, events[1]["correlation_id"]),
    ]
    assert replica("SELECT id, age FROM made_again") == [(2, 20)]


@pytest.mark.lane("alone")  # its playbook starts every sink and service that is stopped
def test_incompatible_changes_go_to_the_dead_letters_until_migrated(
    lab, keyspace, source, replica, sink
):
    sink("contested", "PUT", "pause").raise_for_status()
    source.execute("INSERT INTO contested (id, age) VALUES (4, 40)")
    assert keyspace.run("wait", "contested", "--timeout", "8s")[0] == 3
    conflicting = {"type": "record", "name": "ChangeEvent", "namespace": "com.scylla.cdc"}
    conflicting["fields"] = [{"name": "correlation_id", "type": "long"}]
    subject = f"{keyspace.topic('contested')}-value"
    with lab.rest("registry") as registry:
        registry.put(f"/config/{subject}", json={"compatibility": "NONE"}).raise_for_status()
        schema = {"schema": json.dumps(conflicting)}
        registry.post(f"/subjects/{subject}/versions", json=schema).raise_for_status()
        registry.put(f"/config/{subject}", json={"compatibility": "BACKWARD"}).raise_for_status()
    for statement in (
        "ALTER TABLE contested ADD added int",
        "INSERT INTO contested (id, added) VALUES (5, 5)",
        "DROP TABLE retyped",
        f"CREATE TABLE retyped (id int PRIMARY KEY, age text) {CDC}",
        "INSERT INTO retyped (id, age) VALUES (2, 'young')",
        "UPDATE retyped SET age = 'old' WHERE id = 2",
        "DROP TABLE rekeyed",
        "CREATE TABLE rekeyed (name text PRIMARY KEY, age int)",
        "INSERT INTO rekeyed (name, age) VALUES ('a', 1)",
        "INSERT INTO unaffected (id, age) VALUES (7, 7)",
    ):
        source.execute(statement)

    keyspace.wait("unaffected")
    assert replica("SELECT count(*) FROM unaffected WHERE age = 7") == [(1,)]
    assert keyspace.run("wait", "retyped")[0] == keyspace.run("wait", "contested")[0] == 1
    alert = lab.messina("status", keyspace.qualified("retyped"), check=False)
    assert alert.returncode == 1
    assert "schema evolution blocked" in alert.stdout
    assert "age was int and is now text" in alert.stdout
    queue = [json.loads(record.value()) for record in committed_records(lab, "dlq-scylla-source")]
    letters = [letter for letter in queue if letter["original_topic"] == keyspace.topic("retyped")]
    assert [(d["value"]["after_age"], d["exception"]["class"]) for d in letters] == [
        ("young", "SchemaEvolutionError"),
        ("old", "SchemaEvolutionError"),
    ]
    (refused,) = keyspace.dead_letters("contested")
    assert refused["exception"]["class"] == "IncompatibleSchemaError"
    assert keyspace.run("dlq replay", "retyped")[0] == 2
    assert keyspace.reconcile("retyped")[0] == 3

    with pytest.raises(InconclusiveError, match="not all promoted yet"):
        migration.ensure(load(lab.config), keyspace.qualified("contested"), 1, check=False)
    sink("contested", "PUT", "resume").raise_for_status()
    # The playbook takes a while, and applies the whole list: one run serves all three.
    for table in ("rekeyed", "contested"):
        migration.ensure(load(lab.config), keyspace.qualified(table), 120, check=False)
    variables = {"migrate_table": keyspace.qualified("retyped")}
    assert lab.playbook("playbooks/migrate_table.yml", variables=variables).changed
    source.execute("INSERT INTO rekeyed (name, age) VALUES ('b', 2)")
    for table in ("retyped", "rekeyed", "contested"):
        assert keyspace.reconcile(table)[0] == 0
        assert keyspace.status(table)["topic"] == f"{keyspace.topic(table)}-v2"
        assert not keyspace.dead_letters(table)
    assert not migration.ensure(
        load(lab.config), variables["migrate_table"], 1, check=False
    ).changed

    moved = committed_events(lab, f"{keyspace.topic('retyped')}-v2")
    assert [e["after"]["age"] for e in moved if e["after"]] == ["young", "old"]
    assert replica(
        "SELECT id, age_v1, age, _deleted FROM {ks}_history.retyped ORDER BY _valid_from"
    ) == [
        (1, 30, None, False),
        (1, None, None, True),
        (2, None, "young", False),
        (2, None, "old", False),
    ]
    assert replica("SELECT name, age FROM rekeyed ORDER BY name") == [("a", 1), ("b", 2)]
    assert replica(
        "SELECT count(*) > 0, count(*) = count(_valid_to) FROM {ks}_history.rekeyed_v1"
    ) == [(True, True)]
    assert replica("SELECT _origin FROM {ks}_history.contested WHERE added = 5") == [("stream",)]
