"""The settings and commands of history, through the whole pipeline."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from tests.support.replication import add_again
from tests.support.traffic import steady_writes

from messina.config.settings import load
from messina.core.waiting import attempts
from messina.provision.tables import replicated

TABLES = {
    "placed": "(id int PRIMARY KEY, v int, owner text)",
    "owned": "(id int PRIMARY KEY, v int, owner text)",
    "moving": "(id int PRIMARY KEY, v int)",
    "widening": "(id int PRIMARY KEY, n int, x float)",
}
SETTINGS = {
    "placed": {
        "replica_table": '{ks}_elsewhere."Now"',
        "history_table": "{ks}_elsewhere.past",
        "stage_table": "{ks}_elsewhere.landing",
        "history_retention": "400d",
        "indexes": [{"columns": ["v"]}, {"layer": "stage", "columns": ["owner"]}],
    },
    "owned": {"required_columns": ["owner"]},
    "moving": {"history": False},
}


def before_replication(cql):
    cql.execute("INSERT INTO placed (id, v, owner) VALUES (1, 1, 'first')")
    cql.execute("INSERT INTO widening (id, n, x) VALUES (1, 1, 0.5)")
    cql.execute("INSERT INTO moving (id, v) VALUES (-1, -1)")


def test_an_erased_key_stays_gone_when_kafka_delivers_it_again(
    lab, keyspace, source, replica, sink
):
    source.execute("INSERT INTO placed (id, v, owner) VALUES (2, 1, 'forget me')")
    source.execute("UPDATE placed SET v = 2 WHERE id IN (1, 2)")
    keyspace.wait("placed")
    _, found = keyspace.run("changes", "placed", "id=2", "--since", "10m")
    assert [change["after"] for change in found["changes"]] == [
        {"v": "1", "owner": "forget me"},
        {"v": "2"},
    ]
    status, refusal = keyspace.run("erase", "placed", "id=2", "--dry-run")
    assert (status, refusal["error"]) == (1, "ScyllaDB still has key 1")

    source.execute("DELETE FROM placed WHERE id = 2")
    keyspace.wait("placed")  # so that the delete is certain to be the third version
    status, done = keyspace.run("erase", "placed", "id=2", "--confirm", lab.info["cluster_name"])
    assert (status, done["rows"][f"{keyspace.name}_elsewhere.past"]) == (0, 3)
    hours = {
        copy["place"].replace(keyspace.name, "ks"): copy["expires_at"]
        and round(
            (datetime.fromisoformat(copy["expires_at"]) - datetime.now(UTC)) / timedelta(hours=1)
        )
        for copy in done["copies"]
    }
    week = 7 * 24  # also how long Kafka may keep a segment open
    assert hours["the CDC log ks.placed_scylla_cdc_log"] == 24
    assert hours["the Kafka topic ks.placed"] == 1 + week
    assert hours["snapshots on the ScyllaDB nodes"] == week

    sink("placed", "PUT", "stop").raise_for_status()
    assert any(sink("placed", "DELETE", "offsets").is_success for _ in attempts(60, 1))
    sink("placed", "PUT", "resume").raise_for_status()
    dropped = (
        "SELECT sum((details -> 'erased')::int) FROM cdc_metadata.event_log WHERE table_name = %s"
    )
    assert any((replica(dropped, keyspace.topic("placed"))[0][0] or 0) >= 3 for _ in attempts(90))
    assert replica("SELECT id, v FROM {ks}_elsewhere.past ORDER BY _valid_from") == [(1, 1), (1, 2)]
    assert replica('SELECT id, v FROM {ks}_elsewhere."Now"') == [(1, 2)]


@pytest.mark.long
def test_a_required_column_blocks_its_table_while_another_widens(keyspace, source, replica):
    source.execute("ALTER TABLE owned DROP owner")
    source.execute("INSERT INTO owned (id, v) VALUES (3, 3)")
    source.execute("DROP TABLE widening")
    wider = "(id int PRIMARY KEY, n bigint, x double)"
    source.execute(f"CREATE TABLE widening {wider} WITH cdc = {{'enabled': true}}")
    source.execute(f"INSERT INTO widening (id, n, x) VALUES (2, {2**40}, 0.1)")
    status, found = keyspace.run("wait", "owned")
    assert (status, "required column owner" in found["tables"][0]["blocked"]) == (1, True)
    (letter,) = keyspace.dead_letters("owned")
    assert letter["exception"]["class"] == "SchemaEvolutionError"
    keyspace.wait("widening")
    assert replica("SELECT n, x FROM {ks}_history.widening ORDER BY _valid_from") == [
        (1, 0.5),
        (None, None),
        (2**40, 0.1),
    ]
    logged = "SELECT level, message FROM cdc_metadata.diagnostic_log WHERE table_name = %s"
    assert any(
        level == "ERROR" and "Schema evolution blocked" in message
        for level, message in replica(logged, keyspace.topic("owned"))
    )

    add_again(source, "owned", "owner text")
    assert any(keyspace.run("wait", "owned")[0] == 0 for _ in attempts(90, interval=1))
    assert replica("SELECT v, _origin FROM {ks}_history.owned WHERE id = 3") == [(3, "stream")]


@pytest.mark.long
def test_the_list_moves_tables_and_switches_history_on_under_writes(lab, keyspace, source, replica):
    assert replica("SELECT * FROM {ks}_history.moving") == []
    replica("CREATE VIEW report AS SELECT id, v FROM moving")
    moved = {"name": "moving", "indexes": [{"layer": "history", "columns": ["v"]}]}
    moved |= {f"{layer}_table": f"{{ks}}_elsewhere.{layer}" for layer in ("replica", "stage")}
    with steady_writes(source, "moving", pause=0.1):
        keyspace.replicate(*(moved if t["name"] == "moving" else t for t in keyspace.declared))
    keyspace.wait("moving")
    rows = sorted(map(tuple, source.execute("SELECT id, v FROM moving")))
    assert replica("SELECT * FROM report ORDER BY id") == rows
    assert replica("SELECT id, v FROM {ks}_history.moving_as_of(now()) ORDER BY id") == rows
    indexed = """SELECT table_name, layer, column_name FROM cdc_metadata.column_list
        WHERE table_name ~ '^{ks}' AND indexes::text ~ 'messina_declared' ORDER BY 1, 2"""
    assert [row[1:] for row in replica(indexed)] == [
        ("history", "v"),
        ("replica", "v"),
        ("stage", "after_owner"),
    ]
    source.execute("ALTER TABLE moving DROP v")  # PostgreSQL keeps it, and so its index
    keyspace.wait("moving")
    settings = load(lab.config)
    ours = [table for table in settings.tables if table.name.table in TABLES]
    again = settings.model_copy(update={"tables": ours})
    assert not replicated.ensure(again, "messina_sink", print, check=True)[0].changed


def test_a_second_promote_stops_cleanly_at_its_limit(lab, keyspace, replica, tmp_path):
    config = tmp_path / "messina.yml"
    config.write_text(
        json.dumps(yaml.safe_load(lab.config.read_text()) | {"limits": {"memory": "20MB"}})
    )
    done = lab.messina("promote", "--config", config, check=False, timeout=60)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    logged = "SELECT level FROM cdc_metadata.diagnostic_log WHERE message ~ '^limits.memory is 20,'"
    assert replica(f"{logged} ORDER BY id")[-2:] == [("WARNING",), ("ERROR",)]
