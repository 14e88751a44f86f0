"""The drill, on a table whose events are not archived."""

import json
import re
from decimal import Decimal

import pytest
from cassandra.concurrent import execute_concurrent

from messina.core.waiting import attempts

pytestmark = pytest.mark.lane("backups")

METRICS = "/var/lib/prometheus/node-exporter/messina-backup.prom"


def drill(lab, table):
    done = lab.messina("drill", table, "--json", check=False)
    result = json.loads(done.stdout)
    return done.returncode, result.get("tables", [result])[0], result.get("critical")


def test_one_wrong_row_in_100_000_fails_it(lab, cql, ledger, back_up):
    table = f"{ledger.keyspace}.t"
    cql.execute(f"CREATE TABLE {table} (p int, c int, v decimal, PRIMARY KEY (p, c))")
    insert = f"INSERT INTO {table} (p, c, v) VALUES (%d, %d, 1.5) USING TIMESTAMP 1"
    batches = ("; ".join(insert % (p, c) for c in range(200)) for p in range(500))
    execute_concurrent(cql, ((f"BEGIN UNLOGGED BATCH {b} APPLY BATCH", None) for b in batches), 2)
    back_up()
    # Stamped before the backup, so the backup is what is wrong.
    cql.execute(f"UPDATE {table} USING TIMESTAMP 2 SET v = %s WHERE p = 7 AND c = 9", [Decimal(2)])
    cql.execute(f"UPDATE {table} SET v = 3 WHERE p = 8 AND c = 1")
    status, found, critical = drill(lab, table)
    assert (status, critical) == (1, False), found
    assert (found["rows_checked"], found["wrong"], found["excused"]) == (100_000, 1, 1)
    assert found["examples"] == [{"key": "p=7 c=9", "columns": ["v"]}]
    evidence = lab.messina("evidence", "--since", "10m", "--json", check=False).stdout
    *_, kept = (entry for entry in json.loads(evidence)["timeline"] if entry["kind"] == "drill")
    assert (kept["result"], kept["details"]["tables"][0]["columns"]) == ("failed", ["p", "c", "v"])
    assert all(kept[name] for name in ("operator", "host", "version", "ended_at"))
    assert "p=7" not in evidence
    assert not cql.execute(
        "SELECT * FROM system_schema.keyspaces WHERE keyspace_name = 'messina_scratch'"
    )
    failed = re.compile(r"^snapshot_drill_passed\S* 0", re.M)
    assert any(failed.search(lab.exec("scylla1", "cat", METRICS).stdout) for _ in attempts(60, 1))


@pytest.mark.long
def test_too_many_changes_leave_it_inconclusive(lab, ledger, back_up):
    back_up()
    status, found, _ = drill(lab, ledger.name)
    assert (status, found["rows_checked"], found["excused"]) == (0, 400, 0), found
    assert 0 < found["data_loss_seconds"] < 60
    ledger.write(range(10))
    status, found, _ = drill(lab, ledger.name)
    assert (status, found["wrong"], found["excused"]) == (3, 0, 100)
