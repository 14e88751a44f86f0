"""Writes that the first pass cannot see: late, early, or in no log at all."""

import json
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime

import pytest
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.consumer import committed_events

from messina.core.waiting import attempts
from messina.model import clock

PLAIN = "(id int PRIMARY KEY, v text)"
TABLES = dict.fromkeys(("slow", "tablets.slow", "absurd", "rewound", "unaided"), PLAIN)


def before_replication(cql):
    insert = "INSERT INTO absurd (id, v) VALUES (%s, 'absurd') USING TIMESTAMP %s"
    cql.execute(insert, [1, clock.ago(-3600)])
    cql.execute(insert, [2, clock.ago(-2 * 86_400)])  # by default, ScyllaDB takes three days


def write(source, statement, seconds_behind):
    stamp = clock.ago(seconds_behind)
    source.execute(statement.replace("$USING", f"USING TIMESTAMP {stamp}"))
    return stamp


def rows_of(source, table):
    return dict(source.execute(f"SELECT id, v FROM {table}"))


@pytest.mark.parametrize("table", ["slow", "tablets.slow"])
def test_a_slow_clocks_writes_arrive_once_at_their_own_times(lab, keyspace, source, replica, table):
    name = keyspace.qualified(table)
    keyspace.wait(table)
    behind = keyspace.status(table)["lag_seconds"] + 3
    insert = f"INSERT INTO {name} (id, v) VALUES"
    stamps = [
        write(source, f"{insert} (1, 'on time') $USING", 0),
        write(source, f"{insert} (1, 'late') $USING", behind),
        write(source, f"{insert} (2, 'late') $USING", behind),
        write(source, f"DELETE FROM {name} $USING WHERE id = 2", behind),
        write(source, f"{insert} (3, 'lives on') $USING AND TTL 600", behind),
    ]
    landed = clock.now()
    lab.messina("wait", name, "--audited")
    stamps.append(write(source, f"{insert} (4, 'later still') $USING", behind + 3))
    lab.messina("wait", name, "--audited")

    events = {e["commit_timestamp"]: e for e in committed_events(lab, keyspace.topic(table))}
    published = committed_events(lab, keyspace.topic(table))
    assert Counter(event["commit_timestamp"] for event in published) == Counter(stamps)
    assert events[stamps[0]]["arrived_at"] is None
    assert landed - 3 * clock.SECOND < events[stamps[1]]["arrived_at"] <= landed
    history = name.replace(".", "_history.")
    versions = replica(f"SELECT id, v, _valid_from FROM {history} ORDER BY 1, 3")
    at = list(map(clock.as_datetime, stamps))
    assert versions == [
        (1, "late", at[1]),
        (1, "on time", at[0]),
        (2, "late", at[2]),
        (2, None, at[3]),
        (3, "lives on", at[4]),
        (4, "later still", at[5]),
    ]
    assert dict(replica(f"SELECT id, v FROM {name}")) == rows_of(source, name)
    [(due,)] = replica(f'SELECT due FROM {name.split(".")[0]}_stage."slow$expiries"')
    assert abs(due - (landed + 600 * clock.SECOND)) < 3 * clock.SECOND
    audited = datetime.fromisoformat(keyspace.status(table)["fully_audited_until"])
    assert clock.from_datetime(audited) > landed


def test_wait_covers_a_fast_clock_and_absurd_times_can_be_corrected(keyspace, source, replica):
    write(source, "INSERT INTO absurd (id, v) VALUES (3, 'early') $USING", -4.8)
    keyspace.wait("absurd")
    found = dict(replica("SELECT id, v FROM {ks}_history.absurd_as_of(now())"))
    assert found == {1: "absurd", 2: "absurd", 3: "early"}

    source.execute("TRUNCATE absurd")
    source.execute("INSERT INTO absurd (id, v) VALUES (1, 'sane')")
    write(source, "INSERT INTO absurd (id, v) VALUES (4, 'slow') $USING", 1)
    keyspace.wait("absurd")
    assert dict(replica("SELECT id, v FROM absurd")) == {1: "sane", 4: "slow"}


@pytest.mark.lane("backups")
def test_restores_go_by_when_a_write_landed_and_honour_a_truncation(lab, keyspace, source):
    def restored(until, into):
        into = keyspace.qualified(into)
        status, result = keyspace.run("restore", "rewound", f"--until={until}", f"--into={into}")
        assert status == 0, result
        return rows_of(source, into), result["warnings"]

    source.execute("INSERT INTO rewound (id, v) VALUES (1, 'backed up')")
    back_up_under_the_archive(lab, keyspace.qualified("rewound"))
    write(source, "INSERT INTO rewound (id, v) VALUES (2, 'late') $USING", 20)
    time.sleep(1.5)
    before_the_delete = instant()
    time.sleep(1.5)
    write(source, "DELETE FROM rewound $USING WHERE id = 2", 20)
    time.sleep(2.5)
    source.execute("TRUNCATE rewound")
    time.sleep(3.5)
    write(source, "INSERT INTO rewound (id, v) VALUES (3, 'late too') $USING", 20)
    time.sleep(1.5)

    chosen = [
        b["id"] for b in json.loads(lab.messina("backup", "list", "--json").stdout)["backups"]
    ]
    assert restored(instant(), "after") == ({3: "late too"}, [])
    assert restored(before_the_delete, "before") == ({1: "backed up", 2: "late"}, [])
    assert "audited until" in lab.messina("backup", "list").stdout
    plan = keyspace.run(
        "restore", "rewound", "--until=latest", "--dry-run", f"--backup={chosen[0]}"
    )[1]
    assert any(step.startswith("Load the files") for step in plan["steps"])
    assert any("was emptied at" in warning for warning in plan["warnings"])
    kinds = [event["operation"] for event in committed_events(lab, keyspace.topic("rewound"))]
    assert kinds.count("TRUNCATE") == 1


@contextmanager
def unasked_backups(lab):
    def allow(old, new):
        edit = (
            f"sed -i 's/when_unprotected: {old}/when_unprotected: {new}/' /etc/messina/messina.yml"
        )
        lab.exec("scylla1", "sh", "-c", f"{edit} && systemctl restart messina-agent")

    allow("false", "true")
    try:
        yield
    finally:
        allow("true", "false")


@pytest.mark.long
@pytest.mark.lane("alone")
def test_with_no_ones_help(lab, keyspace, source, replica):
    """A late write arrives, a difference is repaired, and a backup makes the table restorable."""

    def spans():
        listed = json.loads(lab.messina("backup", "list", "--json").stdout)
        return listed["restorable_spans"].get(keyspace.topic("unaided"), [])

    def is_restorable():
        metrics = lab.exec(
            "scylla1", "cat", "/var/lib/prometheus/node-exporter/messina-backup.prom"
        )
        return f'table="{keyspace.qualified("unaided")}"}} 1.0' in metrics.stdout

    keyspace.wait("unaided")
    write(source, "INSERT INTO unaided (id, v) VALUES (1, 'late') $USING", 59)
    assert any(replica("SELECT v FROM unaided") for _ in attempts(180, 2))

    back_up_under_the_archive(lab, keyspace.qualified("unaided"))
    assert any(is_restorable() for _ in attempts(90, 2))
    replica("UPDATE unaided SET v = 'wrong'; INSERT INTO unaided (id, v) VALUES (9, 'stray')")
    status, report = keyspace.reconcile("unaided", "--repair", "--scheduled")
    assert (status, report["repair"]["updated"], report["repair"]["skipped"]) == (3, 1, 1)
    assert dict(replica("SELECT id, v FROM unaided")) == {1: "late", 9: "stray"}
    replica("DELETE FROM unaided WHERE id = 9")
    assert any(not is_restorable() for _ in attempts(120, 2))
    with unasked_backups(lab):
        assert any(len(spans()) == 2 and is_restorable() for _ in attempts(240, 3))
