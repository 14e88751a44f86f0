"""Patterns in the list, and adding a table beside one that is being written to."""

import threading
import time
from contextlib import contextmanager
from itertools import count

import pytest
import yaml
from confluent_kafka.admin import AdminClient
from tests.support.replication import new_keyspace

from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.config.settings import load
from messina.core.waiting import attempts

pytestmark = pytest.mark.long

HOSTS = ("scylla1", "stream1", "warehouse1")
PROCESSES = (
    "systemctl show --property=Id,MainPID 'messina-*.service' 'kafka*' 'schema-*' 'scylla-*'"
)
LONGEST_DELAY_SECONDS = 10  # the lab's confidence window is 2.5


@pytest.fixture(scope="module")
def ks(lab):
    with new_keyspace(lab) as keyspace, lab.cql_cluster() as cluster:
        cql = cluster.connect(keyspace.name)
        for table in ("busy", "own", "tmp_a"):
            cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v text)")
        cql.execute("CREATE INDEX ON own (v)")
        cql.execute(
            "CREATE MATERIALIZED VIEW by_v AS SELECT * FROM own"
            " WHERE v IS NOT NULL AND id IS NOT NULL PRIMARY KEY (v, id)"
        )
        apply(keyspace)
        lab.messina("wait", f"{keyspace.name}.*", "--timeout", "3m")
        yield keyspace


def apply(ks, *excluded, **options):
    pattern = ",".join(["*", *(f"!{ks.name}.{table}" for table in ("tmp_*", *excluded))])
    return ks.replicate({"name": pattern, "writers": 1}, {"name": "own", "images": True}, **options)


def said(run):
    return " ".join(run.output.split())


def listed(lab, host):
    settings = yaml.safe_load(lab.exec(host, "cat", "/etc/messina/messina.yml").stdout)
    return {entry.pop("name").split(".")[1]: entry for entry in settings["tables"]}


def processes(lab, ks):
    """A sink's task that is started again joins its group as another member."""
    admin, group = AdminClient(lab.info["kafka"]), f"connect-messina-sink-{ks.name}.busy"
    (member,) = admin.describe_consumer_groups([group])[group].result(30).members
    units = [lab.exec(host, "sh", "-c", PROCESSES).stdout.split("\n\n") for host in HOSTS]
    return member.member_id, [sorted(map(str.strip, of_host)) for of_host in units]


@contextmanager
def delays(cql, postgres, table):
    """Writes five rows a second, and gives how old the oldest that PostgreSQL lacked was."""
    stop, written, found = threading.Event(), [], []

    def write():
        for number in count():
            cql.execute(f"INSERT INTO {table} (id) VALUES ({number})")
            written.append(time.monotonic())
            (arrived,) = postgres.execute(f"SELECT count(*) FROM {table}").fetchone()
            found.append(time.monotonic() - written[min(arrived, number)])
            if stop.wait(0.2):
                return

    (writer := threading.Thread(target=write)).start()
    try:
        yield found
        assert writer.is_alive()
    finally:
        stop.set()
        writer.join(60)


def test_hosts_get_plain_names_and_a_second_run_changes_nothing(lab, ks):
    expected = {"own": {"images": True}, "busy": {"writers": 1}}
    assert listed(lab, "scylla1") == listed(lab, "warehouse1") == expected
    assert apply(ks).changed == 0
    # Without the pipeline's role, as in a recovery, a node finds the same list.
    lab.exec("scylla1", "rm", "/etc/messina/messina.yml")
    lab.playbook("molecule/backup/converge.yml", "--tags", "tables")
    assert listed(lab, "scylla1") == expected


def test_adding_a_table_restarts_nothing_and_delays_no_other(lab, ks, cql, postgres):
    cql.execute(f"CREATE TABLE {ks.name}.added (id int PRIMARY KEY)")
    cql.execute(f"INSERT INTO {ks.name}.added (id) VALUES (1)")
    before, began = processes(lab, ks), int(time.time())
    with delays(cql, postgres, f"{ks.name}.busy") as found:
        run = apply(ks, env={"ANSIBLE_STDOUT_CALLBACK": "messina.stack.brief"})
        cql.execute(f"INSERT INTO {ks.name}.added (id) VALUES (2)")
        ks.wait("added")
    print(run.output, f"The longest delay was {max(found):.1f} s.")
    assert postgres.execute(f"SELECT id FROM {ks.name}.added ORDER BY id").fetchall() == [
        (1,),
        (2,),
    ]
    assert processes(lab, ks) == before
    assert max(found) < LONGEST_DELAY_SECONDS
    assert f"Add {ks.name}.added." in said(run)
    assert len(run.output.splitlines()) < 40

    journal = lab.exec("warehouse1", "journalctl", "--unit=messina-*", f"--since=@{began}").stdout
    assert f"capture of {ks.name}.added is running" in journal
    assert f"{ks.name}.busy is running" not in journal
    repository = Repository.open(load(lab.config))
    heads = (EventIndex.read(repository, f"{ks.name}.added").head for _ in attempts(30, 1))
    assert any(head.archived_at and head.schemas for head in heads)


def test_a_match_that_cannot_be_replicated_is_named_with_its_exclusion(ks, cql):
    cql.execute(f"CREATE TABLE {ks.name}.tmp_hits (id int PRIMARY KEY, n counter)")
    run = ks.replicate({"name": "*"}, check=False)
    assert (run.returncode, run.changed) == (2, 0)
    assert f"add to the pattern: ,!{ks.name}.tmp_hits" in said(run)


def test_a_dropped_table_keeps_its_place_until_it_is_excluded(lab, ks, cql):
    cql.execute(f"CREATE TABLE {ks.name}.lost (id int PRIMARY KEY)")
    apply(ks)
    cql.execute(f"DROP TABLE {ks.name}.lost")
    assert f"{ks.name}.lost is left as it is. ScyllaDB no longer has it" in said(apply(ks))
    assert "lost" in listed(lab, "scylla1")
    assert f"Stop, and keep the copy of {ks.name}.lost." in said(apply(ks, "lost"))
    assert "lost" not in listed(lab, "scylla1")


@pytest.mark.timeout(1200)
def test_a_whole_run_picks_up_a_new_table_too(lab, ks, cql):
    cql.execute(f"CREATE TABLE {ks.name}.later (id int PRIMARY KEY)")
    assert f"Add {ks.name}.later." in said(lab.playbook("site.yml"))
    ks.wait("later")
    assert "later" in listed(lab, "scylla1")
    again = lab.playbook("site.yml", "--tags", "tables")
    assert (again.changed, "catch_up" in again.output) == (0, False)
