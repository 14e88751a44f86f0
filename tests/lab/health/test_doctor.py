"""`doctor` names the cause, and `status` prints what it can. test_alerts.py has more faults."""

import json
import subprocess
from contextlib import contextmanager, suppress
from itertools import islice

import pytest
from psycopg.conninfo import make_conninfo

from messina import __version__
from messina.config.fields import Secret
from messina.config.pipeline import TableSettings
from messina.config.settings import load
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.provision.scylla import needed_cql

HOST = "warehouse1"
SHORT_LIVED = """cd /etc/messina/tls; cp postgres.crt /run/kept.crt
    openssl req -x509 -key postgres.pem -subj /CN=postgres -days 20 -out postgres.crt"""


def named(doctor, subject, check, cause, seconds=90):
    for _ in attempts(seconds, 1):
        if cause in (problems := doctor().problems).get((subject, check), ""):
            return problems
    raise AssertionError(f"{check} of {subject} did not say {cause!r}: {problems}")


def test_status_shows_everything_on_one_screen(lab, keyspace):
    found = json.loads(lab.messina("status", "--json").stdout)
    assert [bool(table["reconciled_at"]) for table in found["tables"]] == [True, True]
    assert found["backups"]["newest"]["status"] == "complete"
    assert {name: host["version"] for name, host in found["hosts"].items()} == dict.fromkeys(
        ("scylla1", "stream1", HOST), __version__
    )
    screen = lab.exec(HOST, "messina", "status").stdout
    assert len(screen.splitlines()) < 24
    assert all(word in screen for word in ("RECONCILED", "Drill", "Restorable", "SNAPSHOTS"))
    watching = ["timeout", "120", "messina", "status", "--watch", "--tables-only"]
    with subprocess.Popen(watching, env=lab.env, stdout=subprocess.PIPE, text=True) as watch:
        headings = list(islice((line for line in watch.stdout if "RECONCILED" in line), 2))
        watch.terminate()
    assert len(headings) == 2


def test_postgresql_and_an_exporter_are_down(lab, keyspace, doctor):
    with lab.stopped(HOST, "postgresql"), lab.stopped("stream1", "messina-exporter"):
        problems, status = doctor().problems, lab.messina("status", check=False)
    assert "PostgreSQL did not answer" in problems["PostgreSQL", "answers"]
    assert "No answer" in problems["stream1", "answers"]
    assert status.returncode == 3
    assert all(said in status.stdout for said in ("complete", "no answer", "PostgreSQL did not"))
    lab.messina("wait")


def test_wrong_passwords(keyspace, doctor):
    wrong = {"password": "wrong"}
    problems = doctor(kafka=wrong, scylla=wrong, connect=wrong, backup={"secret_key": "x"}).problems
    assert "Authentication failed" in problems["Kafka", "answers"]
    assert problems["ScyllaDB", "answers"] == "ScyllaDB refused the login"
    assert "was refused" in problems["Kafka Connect", "answers"]
    assert "Signature" in problems["The backup repository", "answers"]


def test_a_certificate_nears_its_end(lab, keyspace, doctor):
    lab.exec(HOST, "sh", "-ec", SHORT_LIVED)
    try:
        named(doctor, HOST, "certificates", "within 30 days: postgres")
    finally:
        lab.exec(HOST, "cp", "/run/kept.crt", "/etc/messina/tls/postgres.crt")


@contextmanager
def changed(run, statement, undoing):
    run(statement)
    try:
        yield
    finally:
        run(undoing)


def test_the_sink_loses_its_grant_and_another_table_its_log(lab, keyspace, cql, postgres, doctor):
    ledger, other = keyspace.qualified("ledger"), keyspace.qualified("other")
    on_stage, cdc = f"INSERT ON {keyspace.name}_stage.ledger", f"ALTER TABLE {other} WITH cdc ="
    with (
        changed(
            postgres.execute,
            f"REVOKE {on_stage} FROM messina_sink",
            f"GRANT {on_stage} TO messina_sink",
        ),
        changed(cql.execute, f"{cdc} {{'enabled': false}}", f"{cdc} {{'enabled': true}}"),
    ):
        cql.execute(f"INSERT INTO {ledger} (id, v) VALUES (101, 1)")
        named(doctor, other, "every change", "CDC was off")
        problems = named(doctor, ledger, "jobs", "permission denied")
    assert "CDC is off" in problems[other, "source"]


@pytest.mark.long
def test_a_frozen_service_looks_active_and_is_found_by_the_lag(lab, keyspace, doctor):
    lab.messina("wait")
    for service, cause in (("capture", "so is capture"), ("promote", "its events are in Kafka")):
        with lab.frozen(HOST, f"messina-{service}"):
            problems = named(doctor, keyspace.qualified("ledger"), "lag", cause, 120)
        assert (HOST, "services") not in problems
        lab.messina("wait")


def test_preflight_changes_nothing_and_names_what_is_lacking(lab, keyspace, cql, postgres, doctor):
    name = keyspace.name
    cql.execute(f"CREATE TABLE {name}.tally (id int PRIMARY KEY, n counter)")
    cql.execute(f"CREATE TABLE {name}.big (id int PRIMARY KEY, note text)")
    for first in range(0, 30_000, 500):
        rows = (f"INSERT INTO {name}.big (id, note) VALUES ({first + n}, 'x');" for n in range(500))
        cql.execute(f"BEGIN UNLOGGED BATCH {''.join(rows)} APPLY BATCH")
    tables = [{"name": f"{name}.{table}"} for table in ("big", "tally", "absent")]
    schema = cql.execute("SELECT schema_version FROM system.local").one()
    report = doctor("--preflight", tables=tables)

    assert cql.execute("SELECT schema_version FROM system.local").one() == schema
    assert "counter" in report.problems[f"{name}.tally", "can be replicated"]
    assert "has no table" in report.problems[f"{name}.absent", "can be replicated"]
    assert (f"{name}.big", "CDC") in report.problems
    release = ".".join(map(str, lab.server.release))
    assert {"version 15", f"version {release}"} <= {check["name"] for check in report}
    (size,) = [check["detail"] for check in report if check["detail"]]
    assert int(size.split()[1].replace(",", "")) == pytest.approx(30_000, rel=0.1)

    sink = {
        "dsn": make_conninfo(lab.info["postgres"]["dsn"], user="messina_sink"),
        "password": lab.secret("messina_postgres_sink_password"),
    }
    login = f"CREATE ROLE {name} WITH LOGIN = true AND PASSWORD = 'stranger'"
    with changed(cql.execute, login, f"DROP ROLE {name}"):
        stranger = {"user": name, "password": "stranger"}
        report = doctor("--preflight", tables=tables[:1], scylla=stranger, postgres=sink)
    fixes = " ".join(check["fix"] for check in report if not check["ok"])
    assert f'GRANT SELECT ON system.versions TO "{name}";' in fixes
    assert "GRANT CREATE, TEMPORARY ON DATABASE messina TO messina_sink;" in fixes


def test_the_printed_grants_are_enough_and_a_broad_one_is_narrowed(lab, keyspace, cql):
    name, admin = keyspace.name, load(lab.config).scylla
    reader = admin.model_copy(update={"user": name, "password": Secret.model_validate("reader")})
    tables = [TableSettings(name=f"{name}.ledger")]
    login = f"CREATE ROLE {name} WITH LOGIN = true AND PASSWORD = 'reader'"
    with changed(cql.execute, login, f"DROP ROLE {name}"):
        with pytest.raises(MessinaError) as lacking:
            needed_cql.require(admin, reader, tables)
        printed = lacking.value.hint.splitlines()[1:]
        assert f'GRANT SELECT ON "{name}"."ledger_scylla_cdc_log" TO "{name}";' in printed

        cql.execute(f"GRANT SELECT ON ALL KEYSPACES TO {name}")
        narrowing = needed_cql.narrowing(admin, name, tables)
        assert narrowing == [*printed, f'REVOKE SELECT ON ALL KEYSPACES FROM "{name}";']
        for statement in narrowing:
            cql.execute(statement)
        assert needed_cql.narrowing(admin, name, tables) == []
        for _ in attempts(15, 1):  # the nodes cache what they have refused
            with suppress(MessinaError):
                return needed_cql.require(admin, reader, tables)
        pytest.fail("The printed grants are not enough")


def test_the_self_test_leaves_nothing_behind(lab, keyspace, cql, doctor):
    def state():
        backups = json.loads(lab.messina("backup", "list", "--json").stdout)["backups"]
        snapshots = lab.exec(
            "scylla1", "find", "/var/lib/scylla/data", "-path", "*/messina_scratch/*", "-type", "f"
        )
        keyspaces = set(cql.execute("SELECT keyspace_name FROM system_schema.keyspaces"))
        return backups, keyspaces, snapshots.stdout

    before = state()
    passed = [(check["name"], check["problem"]) for check in doctor("--self-test")]
    assert passed == [("capture", None), ("replay", None), ("backup and restore", None)]
    assert state() == before


def test_in_production_it_names_what_does_not_sync(lab, keyspace, doctor):
    problems = doctor(profile="production").problems
    assert lab.info["cql"]["hosts"][0] in problems["ScyllaDB", "durability"]
    assert keyspace.topic("ledger") in problems["Kafka", "durability"]
    assert ("PostgreSQL", "durability") not in problems
