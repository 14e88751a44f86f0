"""Faults in real processes and links, under steady writes. No operator steps in."""

import subprocess
import time

import psycopg
import pytest
from cassandra.concurrent import execute_concurrent_with_args
from tests.support.consumer import produce
from tests.support.traffic import assert_arrived_once, await_every_key, steady_writes

from messina.clients.kafka.events import SlicePublisher
from messina.config.settings import load
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Slice
from messina.model.names import TableName
from messina.pipeline.commands import wait
from messina_lab import network, state

pytestmark = pytest.mark.lane("alone")

TABLES = dict.fromkeys(["steady", "mingled"], "(id int PRIMARY KEY, v int)")
SETTINGS = {"steady": {"slices": 2}}


def await_sink(sink, table, state):
    for _ in attempts(120, interval=0.3):
        status = sink(table, "GET", "status").json()
        if state in {part["state"] for part in status["tasks"] or [status["connector"]]}:
            return
    raise AssertionError(f"The sink did not become {state}: {status}")


def test_a_network_partition_between_scylladb_and_capture(lab, keyspace, source, replica):
    layout = state.load(lab.name)
    hosts = {host.name: host for host in layout.hosts}
    route = ["ip", "-n", network.namespace(lab.name, hosts["scylla1"]), "route"]
    cut = ["blackhole", str(layout.address(hosts["warehouse1"]))]
    with steady_writes(source, "steady") as written:
        lab.run(*route, "add", *cut)
        try:
            assert keyspace.await_problem("steady", "capture: ScyllaDB did not answer") == 3
        finally:
            lab.run(*route, "delete", *cut)
    assert_arrived_once(keyspace, replica, "steady", written)


def test_a_duplicate_delivery(lab, keyspace, source, replica, sink):
    with steady_writes(source, "steady") as written:
        time.sleep(2)
        await_every_key(written)
    keyspace.wait("steady")
    with lab.stopped("warehouse1", "messina-promote"):
        sink("steady", "PUT", "stop").raise_for_status()
        assert any(sink("steady", "DELETE", "offsets").is_success for _ in attempts(60, 1))
        sink("steady", "PUT", "resume").raise_for_status()
        again = f"SELECT count(*) FROM {{ks}}_stage.steady WHERE after_v >= {written[0][1]}"
        assert any(replica(again) == [(len(written),)] for _ in attempts(60, 0.5))
    assert_arrived_once(keyspace, replica, "steady", written)


@pytest.mark.long
def test_a_killed_worker_leaves_each_key_in_the_table_or_set_aside(lab, keyspace, source, replica):
    replica("ALTER TABLE mingled ADD CHECK (v % 100 <> 7)")
    insert = source.prepare("INSERT INTO mingled (id, v) VALUES (?, ?)")
    execute_concurrent_with_args(source, insert, [(n, n) for n in range(500)])
    assert any(replica("SELECT 1 FROM mingled LIMIT 1") for _ in attempts(60))
    execute_concurrent_with_args(source, insert, [(n, n) for n in range(500, 1000)])
    lab.exec("stream1", "systemctl", "kill", "--signal=KILL", "kafka-connect", check=False)
    produce(lab, keyspace.topic("mingled"), [b"not an event"])
    source.execute(insert, (1000, 1000))
    assert keyspace.run("wait", "mingled")[0] == 1
    for _ in attempts(120, interval=1):
        if len(letters := keyspace.dead_letters("mingled")) == 11:
            break
    keys = {letter["key"] for letter in letters}
    assert keys == {None, *(f'{{ "id" : {n} }}' for n in range(7, 1000, 100))}
    assert replica("SELECT id FROM mingled ORDER BY id") == [
        (n,) for n in range(1001) if n % 100 != 7
    ]
    assert keyspace.run("dlq discard", "mingled") == (0, {"discarded": 11})


@pytest.mark.long
def test_outages_of_the_registry_the_grant_postgresql_and_kafka(lab, keyspace, source, sink):
    def query(statement):
        with psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30) as db:
            result = db.execute(statement)
            return result.fetchall() if result.description else None

    stage = f"{keyspace.name}_stage.steady"
    with steady_writes(source, "steady", pause=0.05) as written:
        with lab.stopped("stream1", "schema-registry"):
            sink("steady", "POST", "restart?includeTasks=true")  # so that it forgets the schema
            keyspace.await_problem("steady", "sink: .*Schema Registry")
        keyspace.wait("steady")

        query(f"REVOKE INSERT ON {stage} FROM messina_sink")
        try:
            keyspace.await_problem("steady", "sink: .*permission denied")
        finally:
            query(f"GRANT INSERT ON {stage} TO messina_sink")
        keyspace.wait("steady")

        with lab.stopped("warehouse1", "postgresql@15-main"):
            await_sink(sink, "steady", "FAILED")
        with lab.stopped("stream1", "kafka"):
            time.sleep(10)
    assert_arrived_once(keyspace, query, "steady", written)


@pytest.mark.long
def test_a_sink_that_has_its_schema_needs_no_registry(lab, keyspace, source, replica):
    with steady_writes(source, "steady", pause=0.05) as written:
        await_every_key(written)
        keyspace.wait("steady")
        with lab.frozen("stream1", "schema-registry"):
            time.sleep(35)  # the converter's own default is to ask again after 30 s
            keyspace.wait("steady", "1m")
    assert_arrived_once(keyspace, replica, "steady", written)


@pytest.mark.long
def test_a_sink_that_hangs_on_a_silent_registry_is_restarted(lab, keyspace, source, replica, sink):
    def was_restarted():
        log = lab.exec("warehouse1", "journalctl", "--unit=messina-promote", "--since=-5min").stdout
        return f"{keyspace.qualified('steady')}: The sink stopped reading its topic" in log

    config = sink("steady", "GET", "config").json()
    impatient = config | {"consumer.override.max.poll.interval.ms": "15000"}
    with steady_writes(source, "steady", pause=0.05) as written:
        try:
            with lab.frozen("stream1", "schema-registry"):
                # Its new task has to ask for the schema.
                sink("steady", "PUT", "config", impatient).raise_for_status()
                assert any(was_restarted() for _ in attempts(240, interval=5))
            keyspace.wait("steady")
        finally:
            sink("steady", "PUT", "config", config).raise_for_status()
    assert_arrived_once(keyspace, replica, "steady", written)


def test_a_slow_clock_does_not_cut_a_wait_short(lab, keyspace, source, replica, monkeypatch):
    keyspace.wait("steady")
    true_now = clock.now
    monkeypatch.setattr(clock, "now", lambda: true_now() - 5 * clock.SECOND)
    source.execute("UPDATE steady SET v = -1 WHERE id = 0")
    wait(load(lab.config), [TableName.parse(keyspace.qualified("steady"))], timeout=180)
    assert replica("SELECT v FROM steady WHERE id = 0") == [(-1,)]


def test_another_capture_takes_over_from_a_frozen_one(lab, keyspace, source, replica):
    with subprocess.Popen(["messina", "capture"], env=lab.env) as second:
        try:
            with steady_writes(source, "steady") as written:
                time.sleep(8)
                with lab.frozen("warehouse1", "messina-capture"):
                    keyspace.wait("steady")  # which only the second process can bring about
                time.sleep(5)
        finally:
            second.terminate()
            second.wait(60)
    assert_arrived_once(keyspace, replica, "steady", written)


def test_a_publisher_that_was_replaced_cannot_commit(lab):
    kafka, part = load(lab.config).kafka, Slice(TableName("fenced", "off"))
    frozen = SlicePublisher(kafka, part)
    frozen.commit(Checkpoint(1))
    SlicePublisher(kafka, part)
    with pytest.raises(MessinaError, match="fenced"):
        frozen.commit(Checkpoint(2))
