"""`messina reconcile` and `repair` on Messina's own replica, and their schedule."""

import itertools
import threading
import time
from contextlib import contextmanager

import pytest
from tests.support.comparing import counts, findings, until
from tests.support.replication import unlogged

TABLES = {
    **dict.fromkeys(
        ["damaged", "raced"], "(id int, c int, v text, owner text STATIC, PRIMARY KEY (id, c))"
    ),
    "busy": "(id int PRIMARY KEY, v int)",
    "compared": "(id int PRIMARY KEY, at date, v int)",
}
SETTINGS = {
    "compared": {"capture": "compare", "window_column": "at", "first_load_date": "2026-01-01"}
}
BUSY_ROWS = 2000


def before_replication(cql):
    insert = "INSERT INTO {} (id, c, v, owner) VALUES (%s, 0, %s, 'ops') USING TIMESTAMP 1"
    for table, n in itertools.product(["damaged", "raced"], range(12)):
        cql.execute(insert.format(table), [n, f"v{n}"])
    for first in range(0, BUSY_ROWS, 100):
        cql.execute(f"UPDATE busy SET v = 0 WHERE id IN {tuple(range(first, first + 100))}")
    cql.execute("INSERT INTO compared (id, at, v) VALUES (1, '2026-01-02', 1)")


def test_each_kind_of_difference_is_repaired_and_no_history_invented(keyspace, source, replica):
    keyspace.wait("damaged")  # it was paused
    replica("DELETE FROM damaged WHERE id IN (0, 2)")
    replica("UPDATE damaged SET v = CASE id WHEN 4 THEN 'v5' ELSE 'v4' END WHERE id IN (4, 5)")
    replica("INSERT INTO damaged (id, c, v) VALUES (99, 0, 'by hand')")
    replica("UPDATE damaged_static SET owner = NULL WHERE id = 9")
    behind = int((time.time() - 15) * 10**6)
    with unlogged(source, "damaged"):
        source.execute(f"DELETE FROM damaged USING TIMESTAMP {behind} WHERE id = 7 AND c = 0")
    source.execute(f"UPDATE damaged USING TIMESTAMP {behind} SET v = 'late' WHERE id = 8 AND c = 0")
    status, report = keyspace.reconcile("damaged")
    assert (status, counts(report), report["columns"]) == (1, [11, 2, 3, 2], {"v": 2, "owner": 1})

    status, done = keyspace.run("repair", "damaged")
    assert (status, done["inserted"], done["updated"], done["deleted"]) == (0, 2, 3, 2)
    assert replica("SELECT id, v FROM damaged ORDER BY id") == [
        (n, "late" if n == 8 else f"v{n}") for n in range(12) if n != 7
    ]
    assert replica("SELECT DISTINCT owner FROM damaged_static") == [("ops",)]
    repairs = "SELECT id, _deleted FROM {ks}_history.damaged%s WHERE _origin = 'repair'"
    assert (replica(repairs % ""), replica(repairs % "_static")) == ([(7, True)], [])
    assert keyspace.run("doctor", "damaged", "--deep")[0] == 0


@pytest.mark.lane("alone")
def test_a_write_stamped_before_a_repairs_read_that_lands_after_it(lab, keyspace, source, replica):
    keyspace.wait("raced")  # it was paused
    replica("UPDATE raced SET v = 'wrong' WHERE id IN (10, 11)")
    assert keyspace.reconcile("raced", "id=10", "id=11")[1]["mismatch"] == 2
    staged = "SELECT max(captured_at) FROM {ks}_stage.raced WHERE origin = 'repair'"
    with lab.stopped("warehouse1", "messina-promote"):
        repair = threading.Thread(target=keyspace.run, args=("repair", "raced"))
        # Without a watermark that moves, it still gets as far as its rechecks.
        repair.start()
        stamp = until(lambda: replica(staged)[0][0]) * 1000 - 500_000
        source.execute(
            f"UPDATE raced USING TIMESTAMP {stamp} SET v = 'late' WHERE id = 10 AND c = 0"
        )
        source.execute(f"DELETE FROM raced USING TIMESTAMP {stamp} WHERE id = 11 AND c = 0")
        status, report = keyspace.reconcile("busy", "--timeout", "2s")
        assert (status, report["verdict"]) == (3, "inconclusive")
        assert "did not catch up" in report["inconclusive"]
    repair.join(120)
    keyspace.wait("raced")
    assert replica("SELECT id, v FROM raced WHERE id >= 10") == [(10, "late")]


@contextmanager
def delayed_writes(source, sink):
    """200 a second, of every kind, while the sink keeps stopping for five seconds."""
    done = threading.Event()

    def write():
        kinds = ["UPDATE busy SET v = {n} WHERE id = {key}", "DELETE FROM busy WHERE id = {key}"]
        kinds += ["INSERT INTO busy (id) VALUES ({key})", "DELETE v FROM busy WHERE id = {key}"]
        for n in itertools.count():
            source.execute_async(kinds[n // 7 % 4].format(n=n, key=n * 31 % (500 if n % 2 else 9)))
            if done.wait(0.005):
                return

    def delay():
        while not done.is_set():
            for action, seconds in (("pause", 5), ("resume", 1)):
                sink("busy", "PUT", action)
                done.wait(seconds)

    threads = [threading.Thread(target=job) for job in (write, delay)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join(60)


def test_live_writes_and_a_slow_sink_raise_no_false_alarm(keyspace, source, replica, sink):
    replica("DELETE FROM busy WHERE id = 1500")
    with delayed_writes(source, sink):
        time.sleep(2)
        status, report = keyspace.reconcile("busy", "--repair")
    assert findings(report) == [("missing", {"id": "1500"}, [])]
    assert report["in_flight"] > 0
    assert (status, report["repair"]["inserted"]) == (0, 1)
    assert replica("SELECT v, _deleted FROM {ks}_history.busy WHERE id = 1500") == [(0, False)]
    keyspace.wait("busy")
    assert dict(replica("SELECT id, v FROM busy")) == dict(source.execute("SELECT id, v FROM busy"))


def test_the_inventory_can_list_a_table_without_a_log(keyspace, source, replica):
    source.execute("INSERT INTO compared (id, at, v) VALUES (2, toDate(now()), 2)")
    keyspace.wait("compared")
    assert replica("SELECT id, v FROM compared ORDER BY id") == [(1, 1), (2, 2)]
    assert keyspace.status("compared")["topic"] is None
