"""`messina reconcile`, `wait` and `backfill`, and their exit statuses."""

import threading
import time

TABLES = {
    "damaged": "(id int PRIMARY KEY, v text)",
    "busy": "(id int PRIMARY KEY, v int)",
}
COUNTS = ("rows_checked", "missing", "mismatch", "extra")


def before_replication(cql):
    for n in range(12):
        cql.execute(f"INSERT INTO damaged (id, v) VALUES ({n}, 'v{n}') USING TIMESTAMP 1")
    for n in range(200):
        cql.execute(f"INSERT INTO busy (id, v) VALUES ({n}, 0)")


def test_each_kind_of_difference_is_found_and_a_backfill_mends_it(lab, keyspace, source, replica):
    replica("DELETE FROM damaged WHERE id IN (0, 2)")
    replica("UPDATE damaged SET v = CASE id WHEN 4 THEN 'v5' ELSE 'v4' END WHERE id IN (4, 5)")
    replica("INSERT INTO damaged (id, v) VALUES (99, 'by hand')")
    # So far back that capture has passed it: the log has the delete, and nobody reads it.
    behind = int((time.time() - 15) * 10**6)
    source.execute(f"DELETE FROM damaged USING TIMESTAMP {behind} WHERE id = 7")
    status, report = keyspace.reconcile("damaged")
    assert (status, [report[count] for count in COUNTS]) == (1, [11, 2, 2, 2])

    lab.messina("backfill", f"{keyspace.name}.damaged")
    expected = [(n, f"v{n}") for n in range(12) if n != 7]
    assert replica("SELECT id, v FROM damaged WHERE id < 99 ORDER BY id") == expected
    history = "SELECT id, _deleted FROM {ks}_history.damaged WHERE _origin = 'repair'"
    assert replica(history) == [(7, True)]
    replica("DELETE FROM damaged WHERE id = 99")


def test_live_writes_raise_no_false_alarm(keyspace, source, replica):
    done = threading.Event()

    def keep_writing():
        for n in range(1, 100_000):
            source.execute(f"UPDATE busy SET v = {n} WHERE id = {n % 100}")
            if done.wait(0.01):
                return

    replica("DELETE FROM busy WHERE id = 150")
    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        time.sleep(1)
        status, report = keyspace.reconcile("busy")
    finally:
        done.set()
        writer.join(60)
    assert (status, [report[count] for count in COUNTS]) == (1, [200, 1, 0, 0])
    assert report["in_flight"] > 0

    assert keyspace.run("doctor", "busy", "--deep")[0] == 1
    assert keyspace.run("mend", "busy")[0] == keyspace.run("doctor", "busy", "--deep")[0] == 0
    assert replica("SELECT v, _deleted FROM {ks}_history.busy WHERE id = 150") == [(0, False)]


def test_a_stalled_pipeline_is_inconclusive(lab, keyspace):
    with lab.stopped("warehouse1", "messina-promote"):
        assert keyspace.reconcile("busy", "--timeout", "7s")[0] == 3
        waited = lab.messina("wait", f"{keyspace.name}.busy", "--timeout", "1s", check=False)
    assert waited.returncode == 3
    assert "did not catch up" in waited.stderr
