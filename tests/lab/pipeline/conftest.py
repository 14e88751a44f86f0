"""One keyspace for all the tests of the flow, because applying a table list takes a while.

A test file declares its tables in `TABLES`, as {name: "(columns) options"}. It may also have
`SETTINGS` for them in messina_tables, and `before_replication(cql)` to write the first rows.
In those settings, `{ks}` stands for the keyspace.
A name that begins with `tablets.` is in the keyspace that has tablets.
"""

import json
from contextlib import ExitStack

import psycopg
import pytest
from tests.support import lanes
from tests.support.replication import Keyspace, new_keyspace

from messina.core.waiting import attempts


@pytest.fixture(scope="package", autouse=True)
def keyspace(lab, request):
    """The first worker makes it, and removes it once every worker has finished."""
    shared = lanes.shared_directory(request)
    record = shared / "keyspace.json"
    with ExitStack() as ours:
        with lanes.holding(shared / "in-use", with_others=True):
            with lanes.holding(shared / "making"):
                if is_ours := not record.exists():
                    record.write_text("null")  # so that no other worker tries, if this fails
                    made = ours.enter_context(new_keyspace(lab))
                    replicate_every_files_tables(lab, made, request)
                    record.write_text(json.dumps([made.name, made.declared]))
            name, declared = json.loads(record.read_text())
            yield (keyspace := Keyspace(lab, name, tuple(declared)))
        if is_ours:
            with lanes.holding(shared / "in-use"):
                assert_every_history_is_sound(lab, keyspace)


def replicate_every_files_tables(lab, keyspace, request):
    modules = {item.module for item in request.session.items if request.node in item.listchain()}
    entries = []
    with lab.cql_cluster() as cluster:
        cql = cluster.connect(keyspace.name)
        for module in sorted(modules, key=str):
            for name, fields in getattr(module, "TYPES", {}).items():
                cql.execute(f"CREATE TYPE {keyspace.qualified(name)} {lab.server.fitted(fields)}")
            for name, definition in module.TABLES.items():
                columns = lab.server.fitted(definition)
                cql.execute(f"CREATE TABLE {keyspace.qualified(name)} {columns}")
                entries.append({"name": name, **getattr(module, "SETTINGS", {}).get(name, {})})
            getattr(module, "before_replication", lambda _: None)(cql)
    keyspace.replicate(*entries)
    lab.messina("wait", "--timeout", "5m")


def assert_every_history_is_sound(lab, keyspace):
    """After all the tests, so that it covers every type, write and failure."""
    checks = json.loads(lab.messina("doctor", "--deep", "--json", check=False).stdout)["checks"]
    of_history = {"tables exist", "columns", "history's structure", "versions kept"}
    of_history |= {"no overlaps", "no gaps", "replica agrees", "seal", "seal's copy"}
    checks = [check for check in checks if check["name"] in of_history]
    assert len({check["subject"] for check in checks}) == len(keyspace.declared)
    assert [check for check in checks if not check["ok"]] == []
    mended = f"""SELECT DISTINCT table_name FROM cdc_metadata.event_log
        WHERE table_name ~ '^{keyspace.name}' AND details -> 'mended' IS NOT NULL"""
    with psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30) as db:
        found = set(db.execute(mended))
    assert found <= {(keyspace.topic("moving"),)}  # whose history was switched on


@pytest.fixture(autouse=True)
def _in_its_turn(keyspace, request, worker_id):
    """Dozens of idle tables take one of two cores, so only those of running tests are followed."""
    shared, own = lanes.shared_directory(request), list(request.module.TABLES)
    with ExitStack() as turn:
        with lanes.holding(shared / "queue"):
            is_alone = lanes.lane_of(request.node) == "alone"
            turn.enter_context(lanes.holding(shared / "turn", with_others=not is_alone))
            (mine := shared / f"{worker_id}.tables").write_text(json.dumps(own))
            others = (path for path in shared.glob("*.tables") if path != mine)
            theirs = {table for path in others for table in json.loads(path.read_text())}
            # A test of this module may be running in the other lane, and have paused its table.
            resumed = own if is_alone else set(own) - theirs
            keyspace.pause_all_but([*own, *theirs], resumed=resumed)
        yield


@pytest.fixture
def sink(lab, keyspace):
    """Calls Connect about a table's sink, as in `sink("t", "PUT", "pause")`."""
    with lab.rest("connect") as client:

        def call(table, method, action, body=None):
            path = f"/connectors/messina-sink-{keyspace.topic(table)}"
            answer = client.request(method, f"{path}/{action}", json=body)
            if action in ("pause", "stop"):  # Connect answers first, and acts afterwards
                assert any(has_halted(path) for _ in attempts(60))
            return answer

        def has_halted(path):
            tasks = client.get(f"{path}/status").json()["tasks"]
            return all(task["state"] != "RUNNING" for task in tasks)

        yield call


@pytest.fixture
def source(keyspace, cql):
    """A driver session in the keyspace."""
    cql.set_keyspace(keyspace.name)
    return cql


@pytest.fixture
def replica(keyspace, postgres):
    """Runs SQL with the keyspace's replicas in its path. `{ks}` stands for the keyspace."""
    postgres.execute(f"SET search_path = {keyspace.name}; SET timezone = 'UTC'")

    def query(statement, *values):
        result = postgres.execute(statement.replace("{ks}", keyspace.name), values or None)
        return result.fetchall() if result.description else None

    return query
