"""A lab that ran the first release's demo is upgraded under writes, as CHANGELOG.md says."""

import itertools
import json
import os
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import yaml
from cassandra import DriverException
from cassandra.cluster import NoHostAvailable
from tests.support import installs
from tests.support.archive import instant
from tests.support.background import repeating
from tests.support.lab import Lab

from messina.core.waiting import attempts
from messina_lab import scylla_packages, state
from messina_lab.standin.build import build_repository

pytestmark = pytest.mark.timeout(3600)  # the first test also provisions and upgrades the lab

RELEASE, RELEASED_SCHEMA = "d0ca36f", 5
SCHEMA_VERSION = "SELECT max(version) FROM cdc_metadata.migrations"
DEMO_TABLES = ("trading.balance_ledger", "aviation.flights")
# Collections are what the two releases' events spell differently.
TABLE, KEYS = "trading.accounts", 20
CREATE = f"CREATE TABLE IF NOT EXISTS {TABLE} (id int PRIMARY KEY, v int, recent set<int>)"


class Application:
    """Retries each write until it is acknowledged, and knows every state of every row."""

    def __init__(self, cql):
        self._cql, self._numbers, self._turn = cql, itertools.count(), threading.Lock()
        self.versions = defaultdict(list)

    def write(self):
        n = next(self._numbers)
        key, old = n % KEYS, n - 3 * KEYS
        statement = (
            f"UPDATE {TABLE} SET v = {n}, recent = recent + {{{n}}}, recent = recent - {{{old}}}"
            f" WHERE id = {key}"
        )
        with self._turn:
            for _ in attempts(180, 0.2):
                with suppress(DriverException, NoHostAvailable):
                    self._cql.execute(statement, timeout=5)
                    break
            else:
                raise AssertionError(f"Write {n} was never acknowledged")
            recent = [each for each in range(old + KEYS, n + 1, KEYS) if each >= 0]
            self.versions[key].append((n, recent))

    @property
    def rows(self):
        return {key: had[-1] for key, had in self.versions.items()}

    def mark(self):
        """An instant, and the rows as they were then."""
        with self._turn:
            time.sleep(0.1)
            mark = instant(), self.rows
            time.sleep(0.1)
        return mark


def query(lab, statement):
    with psycopg.connect(lab.info["postgres"]["dsn"], connect_timeout=30) as db:
        return db.execute(statement).fetchall()


def by_key(rows):
    return {key: (v, sorted(recent)) for key, v, recent in rows}


def history_of_the_demo(lab):
    columns = "user_id, asset_id, seq, avail, frozen, _valid_from, _valid_to, _deleted, _origin"
    return set(query(lab, f"SELECT {columns} FROM trading_history.balance_ledger"))


def declare(lab, name, **variables):
    Path(lab.info["inventory"], f"group_vars/all/{name}.yml").write_text(yaml.safe_dump(variables))


@contextmanager
def after_its_demo(programs):
    """MESSINA_OWN_LAB names a lab in which the first release has run its demo already."""
    if kept := os.environ.get("MESSINA_OWN_LAB"):
        yield Lab(kept, programs)
        return
    old = Lab("first-release", programs)
    old.command("down")
    old.command("demo", "--flights", "20000")
    yield old
    old.command("down")


def upgrade_the_standin(lab):
    """The first one lacks a table of ScyllaDB's. Today's refuses a query of the first capture."""
    layout = state.load(lab.name)
    build_repository(served := layout.directory / "standin-repository")
    lab.exec(
        "scylla1",
        "sh",
        "-c",
        "tee /etc/apt/keyrings/scylladb*",
        input=(served / "key.asc").read_text(),
    )
    scylla_packages.upgrade_standin(layout)


@contextmanager
def old_events_in_flight(old):
    """They reach the stage just after its migration, while the old promote still runs."""

    def release_once_migrated():
        asked = ("runuser", "-u", "postgres", "--", "psql", "-At", "messina", "-c", SCHEMA_VERSION)
        if int(old.exec("warehouse1", *asked, check=False).stdout or 0) > RELEASED_SCHEMA:
            with suppress(httpx.HTTPError):  # Connect restarts too
                connect.put(f"{sink}/resume")

    with old.rest("connect") as connect:
        sink = f"/connectors/messina-sink-{TABLE}"
        connect.put(f"{sink}/pause").raise_for_status()
        time.sleep(15)
        with repeating(release_once_migrated, 2):
            yield


def follow_the_changelog(lab):
    lab.messina("secrets", "init", lab.info["inventory"])
    lab.forget()
    declare(lab, "upgrade", postgres_superuser_clients=[state.load(lab.name).machine_address])
    assert lab.playbook("messina.stack.site", "--check", "--diff").changed
    lab.playbook("messina.stack.site")
    lab.messina("wait", "--timeout", "5m")
    lab.messina("reconcile", "--repair")
    lab.messina("backup", "create")


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    with after_its_demo(installs.of_release(tmp_path_factory.mktemp("first"), RELEASE)) as old:
        lab, marks = Lab(old.name), {}
        with old.cql_cluster() as cluster:
            cql = cluster.connect()
            cql.execute(CREATE)
            demo = Path(old.info["inventory"], "group_vars/all/demo.yml").read_text()
            listed = yaml.safe_load(demo)["messina_tables"]
            declare(old, "more", messina_tables=[*listed, {"name": TABLE}])
            old.playbook("messina.stack.site", "--tags", "tables")
            old.messina("wait")
            history, application, during = history_of_the_demo(old), Application(cql), []
            with repeating(application.write, 0.1, seconds_to_end=200):
                time.sleep(45)  # until the archive has begun
                backup = json.loads(old.messina("backup", "create", "--json").stdout)["id"]
                time.sleep(10)
                marks["before"] = application.mark()
                with (
                    repeating(lambda: during.append(application.mark()), 20, seconds_to_end=200),
                    old_events_in_flight(old),
                ):
                    upgrade_the_standin(old)
                    follow_the_changelog(lab)
                marks |= {"during": during[len(during) * 2 // 3], "after": application.mark()}
                time.sleep(5)
            lab.messina("wait")
            yield SimpleNamespace(
                lab=lab, cql=cql, application=application, marks=marks, backup=backup, old=history
            )


def test_nothing_is_lost(upgraded):
    lab, select = upgraded.lab, f"SELECT id, v, recent FROM {TABLE}"
    assert by_key(upgraded.cql.execute(select)) == upgraded.application.rows
    assert by_key(query(lab, select)) == upgraded.application.rows
    for table in DEMO_TABLES:
        lab.messina("reconcile", table)


def test_history_is_whole(upgraded):
    assert history_of_the_demo(upgraded.lab) == upgraded.old
    found = defaultdict(list)
    versions = "SELECT id, v, recent, _origin FROM trading_history.accounts ORDER BY _valid_from"
    for key, v, recent, origin in query(upgraded.lab, versions):
        assert origin == "stream"  # and not a repair, which would hide a loss
        found[key].append((v, sorted(recent)))
    # A write that was sent again can make the same version twice.
    distinct = {key: [each for each, _ in itertools.groupby(had)] for key, had in found.items()}
    assert distinct == upgraded.application.versions


@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_the_old_backup_restores_to_an_instant(upgraded, when):
    (until, rows), copy = upgraded.marks[when], f"{TABLE}_{when}"
    upgraded.lab.messina(
        "restore", TABLE, "--backup", upgraded.backup, "--until", until, "--into", copy
    )
    assert by_key(upgraded.cql.execute(f"SELECT id, v, recent FROM {copy}")) == rows
    as_of = f"SELECT id, v, recent FROM trading_history.accounts_as_of('{until}')"
    assert by_key(query(upgraded.lab, as_of)) == rows


def test_all_that_the_first_release_stored_verifies(upgraded):
    lab = upgraded.lab
    lab.messina("backup", "verify", "--deep")
    lab.messina("doctor", "--deep")
    lab.messina("status")
    assert lab.playbook("messina.stack.site").changed == 0


def test_the_table_goes_back_to_before_the_upgrade_and_returns(upgraded):
    lab, select = upgraded.lab, f"SELECT id, v, recent FROM {TABLE}"
    until, rows = upgraded.marks["before"]
    back = lab.messina(
        "restore", TABLE, "--until", until, "--confirm", "lab", "--accept-inexact"
    ).stdout
    assert by_key(upgraded.cql.execute(select)) == by_key(query(lab, select)) == rows
    lab.run("bash", "-c", re.search("The way back: `(.*?)`", back)[1])
    assert by_key(upgraded.cql.execute(select)) == upgraded.application.rows


def test_postgres_goes_back_to_before_the_upgrade_and_catches_up(upgraded):
    lab, (until, _) = upgraded.lab, upgraded.marks["before"]
    asked = {"recovery_until": until, "recovery_confirm": "lab"}
    run = lab.playbook("messina.stack.recovery.replica", variables=asked)
    assert "caught up, with 0 gap(s)" in run.output
    assert by_key(query(lab, f"SELECT id, v, recent FROM {TABLE}")) == upgraded.application.rows
    assert history_of_the_demo(lab) == upgraded.old
    lab.messina("doctor", "--deep")
