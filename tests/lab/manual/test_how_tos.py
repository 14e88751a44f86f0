"""Every transcript of the manual is run, and must print what the manual shows."""

import re
import shutil
from contextlib import closing

import psycopg
import pytest
import yaml
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.lab import REPOSITORY
from tests.support.ledger import Ledger
from tests.support.manual import Page, assert_shown, follow_runbook, runbook_blocks, transcripts
from tests.support.replication import new_keyspace
from tests.support.repositories import catalog, publish, table

from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.core.waiting import attempts

TABLES = {
    "balance_ledger": """user_id bigint, asset_id text, seq bigint, avail decimal,
        PRIMARY KEY ((user_id, asset_id), seq)""",
    "accounts": "account int PRIMARY KEY, balance decimal, updated_by text",
    "orders": "id int PRIMARY KEY, total int",
    "assets": "id text PRIMARY KEY, name text",
}
LISTED = ("balance_ledger", "accounts", "orders", {"name": "assets", "capture": "compare"})
ENTRIES = ((1001, "BTC", 10), (1002, "ETH", 4), (1003, "BTC", 15))
NOON = "2026-03-01T12:00:00Z"
FOLLOWED_ELSEWHERE = {
    "docs/clusters.md",  # molecule/cluster
    "docs/events.md",  # tests/lab/pipeline/test_consumers.py
    "docs/existing-systems.md",  # tests/lab/provision/test_cql_only.py
    "docs/removing.md",  # tests/lab/provision/test_remove_table.py
    "docs/uninstalling.md",  # tests/lab/provision/test_uninstall.py
}


def on(name):
    return pytest.mark.parametrize("page", [name], indirect=True)


@pytest.fixture(scope="module")
def keyspace(lab):
    with new_keyspace(lab) as keyspace, lab.cql_cluster() as cluster:
        cql = cluster.connect(keyspace.name)
        for name, columns in TABLES.items():
            cql.execute(f"CREATE TABLE {name} ({columns})")
        keyspace.replicate(*LISTED)
        yield keyspace


@pytest.fixture
def ledger(lab, keyspace, cql):
    """The name of the table, which has ENTRIES, as its replica does."""
    name = keyspace.qualified("balance_ledger")
    for entry in ENTRIES:
        cql.execute(
            f"INSERT INTO {name} (user_id, asset_id, seq, avail) VALUES (%s, %s, %s, 15.015)", entry
        )
    lab.messina("wait")
    return name


@pytest.fixture
def page(request, lab, keyspace, ledger):
    failures, page = request.session.testsfailed, Page(lab, request.param, keyspace.name)
    yield page
    assert not page.left or request.session.testsfailed > failures


def set_balance(cql, ledger, entry, balance):
    where = "user_id = %s AND asset_id = %s AND seq = %s"
    cql.execute(f"UPDATE {ledger} SET avail = {balance} WHERE {where}", entry)


def test_no_page_is_left_out():
    followed = {
        mark.args[1][0] for test in globals().values() for mark in getattr(test, "pytestmark", ())
    }
    pages = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
    showing = {str(path.relative_to(REPOSITORY)) for path in pages if transcripts(path)}
    assert showing == followed | FOLLOWED_ELSEWHERE


@on("README.md")
def test_the_readme(page, ledger, cql):
    began = instant()
    for entry in ENTRIES:
        set_balance(cql, ledger, entry, 1501.5)
    times = {"BEGAN": began, "ENDED": instant()}
    page.follow("messina undo", env=times)
    page.follow("messina undo", env=times)


@on("docs/getting-started.md")
def test_getting_started(page):
    for command in ("wait", "reconcile", "backup create", "backup list", "backup verify"):
        page.follow(f"messina {command}")


@on("docs/backup.md")
def test_backing_up(page, lab, ledger):
    back_up_under_the_archive(lab, ledger)
    page.follow("messina backup create")
    page.follow("messina backup verify")
    assert any(
        re.search(rf"{ledger} .* audited until", lab.messina("backup", "list").stdout)
        for _ in attempts(180, 3)
    )
    page.follow("messina backup list")


@on("docs/backup-hardening.md")
def test_rotating_the_key(page, tmp_path):
    (folder := tmp_path / "repository").mkdir()
    backup = {"repository": str(folder), "encryption_key": "the old passphrase, of some length"}
    publish(Repository.open(Settings(cluster_name="lab", backup=backup)), "one", catalog(table()))
    backup["previous_encryption_key"] = backup["encryption_key"]
    backup["encryption_key"] = "the new passphrase, of some length"
    (config := tmp_path / "messina.yml").write_text(
        yaml.safe_dump({"cluster_name": "lab", "backup": backup})
    )
    page.follow("messina backup rotate-key", env={"MESSINA_CONFIG": str(config)})


@on("docs/restore.md")
def test_restoring(page, lab, ledger, cql):
    back_up_under_the_archive(lab, ledger)
    set_balance(cql, ledger, ENTRIES[0], 1)
    until = instant()
    set_balance(cql, ledger, ENTRIES[0], 2)
    page.follow("messina restore", typed={NOON: until})
    page.follow("messina restore", typed={NOON: until})
    page.follow("messina drill")


@on("docs/undo.md")
def test_undoing(page, keyspace, cql):
    def write(account, balance, version):
        cql.execute(
            f"UPDATE {keyspace.name}.accounts SET balance = {balance},"
            f" updated_by = 'payments-v{version}' WHERE account = {account}"
        )

    for account in (3, 4):
        write(account, 11.5, 1)
        write(account, 1050, 2)
    write(3, 1049, 1)
    keyspace.wait("accounts")
    page.follow("messina changes")
    advised = re.search("To do that: (.*)", page.follow("messina undo", exits=1))[1]
    page.follow("messina undo", typed={page.left[0][1]: advised}, exits=1)


@on("docs/reconciliation.md")
def test_reconciling(page, ledger, postgres):
    postgres.execute(f"UPDATE {ledger} SET user_id = 9 WHERE user_id = 1001")
    postgres.execute(f"UPDATE {ledger} SET avail = 0 WHERE user_id = 1002")
    page.follow("messina reconcile", exits=1)
    page.follow("messina repair", exits=1)
    page.follow("messina repair")
    page.follow("messina reconcile")


@on("docs/other-tools.md")
def test_repairing_the_table_of_another_tool(page, lab, keyspace, cql, postgres):
    orders, copy = keyspace.qualified("orders"), f"{keyspace.name}_elsewhere.orders"
    for key in (1, 2):
        cql.execute(f"INSERT INTO {orders} (id, total) VALUES ({key}, 10)")
    postgres.execute(f"CREATE SCHEMA {keyspace.name}_elsewhere AUTHORIZATION messina_pipeline")
    postgres.execute(
        f"CREATE TABLE {copy} (id int PRIMARY KEY, total int, _airbyte_raw_id text NOT NULL)"
    )
    postgres.execute(f"INSERT INTO {copy} VALUES (2, 0, 'a'), (3, 0, 'b')")
    postgres.execute(f"ALTER TABLE {copy} OWNER TO messina_pipeline")
    lab.messina("reconcile", orders, "--against", copy, "--settle=1s", check=False)
    page.names[r"public\.orders"] = copy
    page.follow("messina repair", exits=1)


@on("docs/history.md")
def test_using_history(page, lab, ledger, cql, postgres):
    set_balance(cql, ledger, ENTRIES[0], -1)
    lab.messina("wait")
    page.follow("messina changes")
    page.follow("messina changes")
    history = ledger.replace(".", "_history.")
    postgres.execute(f"UPDATE {history} SET avail = -avail WHERE _valid_to < now()")
    page.follow("messina doctor --deep", exits=1)
    page.follow("messina mend", exits=1)
    page.follow("messina mend")
    assert "FAILED" not in lab.messina("doctor", "--deep", ledger, check=False).stdout


@on("docs/reading.md")
def test_reading(page, lab, ledger, cql, postgres):
    page.follow("SELECT table_name")
    (cursor,) = postgres.execute(f"SELECT max(_cursor) FROM {ledger}_changes(NULL)").fetchone()
    for entry in ENTRIES[:2]:
        set_balance(cql, ledger, entry, 7)
        lab.messina("wait")
    page.follow("SELECT * FROM", typed={"2027-01-02 08:04:31.116512+00": cursor})


@on("docs/erasure.md")
def test_erasing(page):
    page.follow("messina erase")
    page.follow("messina erase")


@on("docs/operating.md")
def test_operating(page, lab, keyspace, ledger, cql, postgres):
    page.follow("messina wait")
    page.follow("messina pause")
    lab.messina("resume", ledger)
    postgres.execute(f"ALTER TABLE {ledger} ADD CONSTRAINT solvent CHECK (avail >= 0)")
    set_balance(cql, ledger, ENTRIES[0], -1)
    lab.messina("wait", check=False)
    postgres.execute(f"ALTER TABLE {ledger} DROP CONSTRAINT solvent")
    (letter,) = keyspace.dead_letters("balance_ledger")
    page.follow("messina dlq discard", typed={"19": letter["id"]})
    page.follow("messina dlq list")


@on("docs/without-cdc.md")
def test_copying_without_cdc(page):
    page.follow("messina wait")


@on("docs/replication.md")
def test_adding_a_table(page, lab, keyspace, cql):
    cql.execute(f"CREATE TABLE {keyspace.name}.refunds (id int PRIMARY KEY)")
    keyspace.declare(*LISTED, "refunds")
    output = page.follow("ansible-playbook", typed={"INVENTORY": lab.info["inventory"]})
    assert len(output.splitlines()) < 40, output
    page.follow("messina wait")


@on("docs/monitoring.md")
def test_watching(page, lab, keyspace, cql):
    lab.messina("reconcile")
    lab.messina("backup", "create")
    page.follow("messina status")
    cql.execute(f"CREATE TABLE {keyspace.name}.carts (id int PRIMARY KEY)")
    page.follow("messina doctor")
    page.follow("messina doctor --preflight", typed={"mine.yml": lab.config})
    page.follow("messina doctor --self-test")


@on("docs/evidence.md")
def test_reporting_to_an_auditor(page, lab):
    since = instant()
    lab.messina("reconcile")
    lab.messina("backup", "create")
    page.follow("messina evidence", typed={"24h": since})


@on("docs/security.md")
def test_changing_a_password(page, lab, tmp_path):
    inventory = shutil.copytree(lab.info["inventory"], tmp_path / "inventory")
    page.follow("messina secrets rotate", typed={"INVENTORY_DIR": inventory})


def test_the_runbooks_steps_for_a_replica_that_is_behind(lab, ledger, cql, postgres):
    [(_, shown), (_, commands)] = runbook_blocks("The replica is behind")
    with closing(psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30)) as holder:
        holder.execute(f"LOCK TABLE {ledger} IN SHARE MODE")
        session = holder.info.backend_pid
        set_balance(cql, ledger, ENTRIES[0], 77)
        reports = (lab.messina("doctor", ledger, check=False).stdout for _ in attempts(90, 2))
        assert_shown(shown, next(report for report in reports if f"session {session} " in report))
        ended = lab.exec("warehouse1", "sh", "-ec", commands.replace("7600", str(session)))
        assert "LOCK TABLE" in ended.stdout
        lab.messina("wait", ledger)
    assert postgres.execute(f"SELECT user_id FROM {ledger} WHERE avail = 77").fetchall() == [
        (1001,)
    ]


def test_the_runbooks_commands_for_a_table(lab, keyspace, cql):
    """The playbooks that it gives after them are run by the tests of each recovery."""
    name = keyspace.qualified("accounts")
    cql.execute(f"INSERT INTO {name} (account, balance) VALUES (7, 70)")
    back_up_under_the_archive(lab, name)
    values = {"TABLE": name, "UNTIL": instant()}
    cql.execute(f"DELETE FROM {name} WHERE account = 7")
    follow_runbook(lab, "Some rows are gone", "messina", **values)
    cql.execute(f"UPDATE {name} SET balance = 0 WHERE account = 7")
    for step in (0, 1):
        follow_runbook(lab, "A table is wrong", "messina", step, **values)
    assert cql.execute(f"SELECT balance FROM {name} WHERE account = 7").one() == (70,)


def test_the_runbooks_commands_for_a_view_and_a_keyspace(lab, cql):
    ledger = Ledger(cql, tablets=False)
    try:
        follow_runbook(lab, "A view is wrong", "messina", VIEW=f"{ledger.keyspace}.by_note")
        lab.messina("backup", "create")
        ledger.drop()
        follow_runbook(lab, "A keyspace is gone", "messina", KEYSPACE=ledger.keyspace)
        ledger.assert_whole()
    finally:
        ledger.drop()
