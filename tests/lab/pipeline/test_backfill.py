"""A backfill that is throttled, killed and resumed while its table is written to."""

import subprocess
import time

import pytest
import yaml
from cassandra.concurrent import execute_concurrent_with_args

from messina.core.waiting import attempts

pytestmark = pytest.mark.lane("alone")

TABLES = {"bulk": "(id int PRIMARY KEY, v int)"}
ROWS, RATE = 3000, 200


def before_replication(cql):
    insert = cql.prepare("INSERT INTO bulk (id, v) VALUES (?, 0)")
    execute_concurrent_with_args(cql, insert, [(n,) for n in range(ROWS)])


def test_it_keeps_to_its_rate_resumes_and_undoes_no_write(lab, keyspace, source, replica, tmp_path):
    settings = yaml.safe_load(lab.config.read_text())
    settings["backfill"] = {"max_rows_per_second": RATE}
    (slow := tmp_path / "slow.yml").write_text(yaml.safe_dump(settings))
    replica("UPDATE bulk SET v = -1")

    with lab.stopped("warehouse1", "messina-scan"):
        keyspace.run("resync", "bulk", "--timeout", "7s")
        began = time.monotonic()
        with subprocess.Popen(["messina", "scan", "--config", slow], env=lab.env) as scan:
            try:
                for n, _ in enumerate(attempts(60, interval=0)):
                    source.execute(f"DELETE FROM bulk WHERE id = {2 * n}")
                    source.execute(f"UPDATE bulk SET v = 1 WHERE id = {2 * n + 1}")
                    if n % 50 == 49 and keyspace.status("bulk")["backfill_rows"] > 3 * RATE:
                        break
            finally:
                scan.kill()
        seconds = time.monotonic() - began
        halfway = keyspace.status("bulk")
        assert 3 * RATE < halfway["backfill_rows"] <= RATE * (seconds + 1)
        assert 0.1 < halfway["backfill_done"] < 1
        words = ("backfill", keyspace.qualified("bulk"), "--timeout", "1s")
        watched = lab.messina(*words, env={"TTY_COMPATIBLE": "1", "TERM": "xterm"}, check=False)
        assert f"{halfway['backfill_rows']:,} rows" in watched.stderr
    status, done = keyspace.run("backfill", "bulk")
    assert (status, done["tables"][0]["backfill_rows"] <= ROWS + 2) == (0, True)
    (again,) = keyspace.run("backfill", "bulk")[1]["tables"]
    assert again["resync_requested_at"] == halfway["resync_requested_at"]
    expected = {key: int(key <= 2 * n + 1) for key in range(ROWS) if key % 2 or key > 2 * n}
    assert dict(replica("SELECT id, v FROM bulk")) == expected
