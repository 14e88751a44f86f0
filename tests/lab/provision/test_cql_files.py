"""`scylla_cql_files` and the logins, against the lab's cluster."""

import json
import uuid
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import pytest
from cassandra import InvalidRequest

from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.provision.scylla import cql_files, login
from messina.provision.tables import missing
from messina.provision.tables.restoring import Restoring

LEDGER, FIRST = "messina_provision.statements_v2", "messina_provision.statements_v1"


@pytest.fixture
def admin(lab):
    return ScyllaSettings.model_validate(lab.info["cql"])


@pytest.fixture
def name(cql):
    """Names this test's keyspace, file and role."""
    name = f"files_{uuid.uuid4().hex[:8]}"
    yield name
    cql.execute(f"DROP KEYSPACE IF EXISTS {name}")
    cql.execute(f"DROP ROLE IF EXISTS {name}")
    for entry in entries(cql, name):
        cql.execute(f"DELETE FROM {LEDGER} WHERE id = {entry.id}")


def entries(cql, name):
    made = "SELECT * FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    if not cql.execute(made, LEDGER.split(".")).one():
        return []
    return [entry for entry in cql.execute(f"SELECT * FROM {LEDGER}") if name in str(entry.paths)]


@pytest.fixture
def schema(name):
    return (
        f"CREATE KEYSPACE {name} WITH replication ="
        " {'class': 'NetworkTopologyStrategy', 'replication_factor': 1};\n"
        f"USE {name};\n"
        "CREATE TABLE visits (k int PRIMARY KEY, pages list<text>);\n"
    )


@pytest.fixture
def apply(admin, name):
    def apply(text, directory="/a", check=False):
        change = cql_files.apply(admin, [(f"{directory}/{name}.cql", text)], check=check)
        return len(change.after["applied"])

    return apply


def visit(page):
    """A statement that shows how often it ran."""
    return f"UPDATE visits SET pages = pages + ['{page}'] WHERE k = 1;\n"


def pages(cql, name):
    return cql.execute(f"SELECT pages FROM {name}.visits").one().pages


def test_a_table_is_missing_once_its_statement_has_run_and_it_is_gone(
    admin, apply, cql, name, schema
):
    def check(scylla=admin):
        missing.refuse([TableName(name, "visits")], [(f"{name}.cql", schema)], scylla)

    check()
    apply(schema)
    check()
    cql.execute(f"DROP TABLE {name}.visits")
    with pytest.raises(MessinaError, match=f"has no table {name}.visits"):
        check()
    check(admin.model_copy(update={"port": 1}))  # a run must be able to start a stopped cluster


@pytest.mark.parametrize(
    ("options", "variables", "missing"),
    [
        ((), {"kafka_heap": "513m"}, "no.such"),
        (("--limit=scylla1",), {"scylla_managed": False}, "no.such"),
        (
            ("--check", "--limit=stream1"),
            {"messina_scylla_hosts": ["stream1"]},
            "system.local, no.such",
        ),
    ],
    ids=["live cluster", "unmanaged cluster", "blank cluster"],
)
def test_a_missing_table_stops_the_run_before_any_change(lab, options, variables, missing):
    variables = variables | {"messina_tables": [{"name": "system.local"}, {"name": "no.such"}]}
    if is_outside := "scylla_managed" in variables:
        variables["messina_outside_scylla"] = {"ca": Path(lab.info["cql"]["ca"]).read_text()}
    run = lab.playbook("site.yml", *options, variables=variables, check=False)
    if is_outside:  # to ask such a cluster, the host must first be given its authority
        lab.exec("scylla1", "sh", "-c", "rm /etc/messina/tls/scylla-ca.*")
    assert (run.returncode, run.changed) == (2, int(is_outside))
    assert f"ScyllaDB has no table {missing}, and" in " ".join(run.output.split())


def test_each_statement_runs_once_from_any_controller(apply, cql, name, schema):
    text = schema + visit("100%s") + visit("100%s")
    assert apply(text) == 4
    assert apply(text.replace("\n", "\r\n"), directory="/b") == 0
    assert apply(text + visit("new"), check=True) == 1
    assert apply(text + visit("new")) == 1
    assert pages(cql, name) == ["100%s", "100%s", "new"]


def test_a_file_that_failed_resumes(apply, cql, name, schema):
    with pytest.raises(MessinaError, match=rf"/a/{name}\.cql, line 5: "):
        apply(schema + visit("a") + visit("b").replace("visits", "typo") + visit("c"))
    assert apply(schema + visit("a") + visit("b") + visit("c")) == 2
    assert pages(cql, name) == ["a", "b", "c"]


def test_a_run_that_died_before_recording_a_table_resumes(apply, cql, name, schema):
    apply(schema)
    for entry in entries(cql, name):
        cql.execute(f"DELETE applied_at FROM {LEDGER} WHERE id = {entry.id}")
    assert apply(schema) == 2
    assert apply(schema) == 0


def test_a_renamed_file_empties_no_table(admin, apply, cql, name, schema):
    text = "CONSISTENCY ALL\n" + schema.replace(
        "CREATE TABLE", "DROP TABLE IF EXISTS visits; CREATE TABLE"
    )
    apply(text)
    cql.execute(f"INSERT INTO {name}.visits (k, pages) VALUES (1, ['kept'])")
    cql_files.apply(admin, [(f"/b/{name}_renamed.cql", text + visit("new"))], check=False)
    assert pages(cql, name) == ["kept", "new"]


def test_what_ran_after_the_records_backup_is_not_repeated(admin, apply, cql, name, schema):
    apply(schema)
    backed_up = {entry.id for entry in entries(cql, name)}
    text = schema + "ALTER TABLE visits ADD n int;\nTRUNCATE visits;\n" + visit("once")
    apply(text)
    for entry in (entry for entry in entries(cql, name) if entry.id not in backed_up):
        cql.execute(f"DELETE FROM {LEDGER} WHERE id = {entry.id}")
    cql.execute(f"INSERT INTO {name}.visits (k, pages) VALUES (1, ['later'])")
    restores, warnings = Restoring(restored_at={LEDGER: datetime.now(UTC)}), []

    def run():
        files = [(f"/a/{name}.cql", text)]
        cql_files.apply(admin, files, lambda: restores, warnings.append, check=False)

    run()
    assert "line 5 waits" in warnings[0]
    with pytest.raises(MessinaError, match=r"may have run already.*line 5"):
        run()
    assert pages(cql, name) == ["later"]


def test_the_first_releases_record_is_moved_without_its_passwords(admin, apply, cql, name):
    """Its digests are made here as that release made them."""

    def digest(*words):
        return sha256(json.dumps([None, *words]).encode()).hexdigest()

    def run(*passwords):
        text = "".join(f"ALTER ROLE {name} WITH PASSWORD = '{word}';" for word in passwords)
        files = [(f"/a/{name}.cql", text)]
        change = cql_files.apply(admin, files, warn=warnings.append, check=False, hash_key="k")
        return len(change.after["applied"])

    apply(f"CREATE ROLE {name} WITH LOGIN = true AND PASSWORD = 'new'", directory="/other")
    cql.execute(f"DROP TABLE {FIRST}")
    cql.execute(
        f"CREATE TABLE {FIRST} (file text, digest text, occurrence int, applied_at timestamp,"
        " PRIMARY KEY (file, digest, occurrence))"
    )
    old = [digest("alter", "role", name, "with", "password", "=", w) for w in ("'old'", "'new'")]
    for found in old:
        cql.execute(
            f"INSERT INTO {FIRST} (file, digest, occurrence, applied_at) VALUES (%s, %s, 1, 1)",
            [f"{name}.cql", found],
        )
    warnings = []
    assert (run("new"), warnings) == (0, [])
    assert len(kept := entries(cql, name)) == 3
    assert not any(found in str(kept) for found in old)
    with pytest.raises(InvalidRequest):  # so that release cannot take the files for new
        cql.execute(f"SELECT file, digest, occurrence, applied_at FROM {FIRST}")
    with pytest.raises(MessinaError, match="append an ALTER ROLE"):
        run("edited")
    assert run("new", "edited") == 1


def test_an_edited_table_is_refused_every_time(apply, schema):
    apply(schema)
    for _ in range(2):
        with pytest.raises(MessinaError, match=r"line 3: .*append an ALTER"):
            apply(schema.replace("k int", "k text"))


def test_a_dropped_table_stays_dropped(apply, cql, name, schema):
    apply(schema)
    cql.execute(f"DROP TABLE {name}.visits")
    assert apply(schema) == 0
    assert not list(cql.execute(f"SELECT * FROM system_schema.tables WHERE keyspace_name='{name}'"))


@pytest.mark.long
def test_the_tables_tag_applies_a_file_and_a_check_only_predicts(lab, cql, name, schema, tmp_path):
    path = tmp_path / f"{name}.cql"
    path.write_text(schema + visit("{{ 1 + 1 }} Σκύλλα"), encoding="utf-8-sig")
    query = f"SELECT * FROM system_schema.keyspaces WHERE keyspace_name = '{name}'"

    def run(*args):
        files = {"scylla_cql_files": [path]}
        return lab.playbook("molecule/scylla/converge.yml", "-t", "tables", *args, variables=files)

    assert "line 3: CREATE TABLE visits" in run("--check", "--diff").output
    assert not list(cql.execute(query))
    assert run().changed == 1
    assert pages(cql, name) == ["{{ 1 + 1 }} Σκύλλα"]


def test_a_login_follows_its_password(lab, admin, name):
    def ensure(password, check=False):
        return login.ensure(admin, name, password, ["SELECT"], check=check).changed

    assert [ensure("it's", check=True), ensure("it's"), ensure("it's")] == [True, True, False]
    assert ensure("100%s")
    with lab.cql_cluster(name, "100%s") as cluster:
        assert cluster.connect().execute("SELECT cluster_name FROM system.local").one() == ("lab",)
