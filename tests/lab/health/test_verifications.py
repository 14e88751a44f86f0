"""The weekly jobs, started as cron and systemd start them."""

import json

from tests.lab.health.test_alerts import eventually

from messina.config.settings import load
from messina.health.verification import records

HOST = "warehouse1"


def run_cron_job(lab, host, file, having):
    lines = lab.exec(host, "cat", f"/etc/cron.d/{file}").stdout.splitlines()
    (line,) = (line for line in lines if having in line and not line.startswith("#"))
    user, command = line.split(maxsplit=6)[5:]
    return lab.exec(host, "runuser", f"--user={user}", "--", "sh", "-c", command, check=False)


def test_each_job_leaves_its_record_and_its_age(lab, keyspace, postgres, query):
    ledger, earlier = keyspace.qualified("ledger"), records.read(load(lab.config))
    done = run_cron_job(lab, "scylla1", "messina-drill", "backup verify --deep")
    assert (done.returncode, done.stdout) == (0, "")
    assert run_cron_job(lab, HOST, "messina-postgres", "verify").returncode == 0
    lab.exec("scylla1", "systemctl", "start", "messina-node-repair")
    edit = f"UPDATE {keyspace.name}_history.ledger SET _origin = '{{}}' WHERE _origin = '{{}}'"
    postgres.execute(edit.format("edited", "backfill"))
    lab.exec(HOST, "systemctl", "start", "messina-verify-history", check=False)
    postgres.execute(edit.format("backfill", "edited"))
    assert lab.messina("verify-history", ledger).returncode == 0

    found = [r for r in records.read(load(lab.config)) if r not in earlier]
    assert [
        (r.kind, r.problems) for r in found if r.subject == ledger or r.kind.endswith("backup")
    ] == [
        ("backup", ()),
        ("postgres-backup", ()),
        ("history", ("seal",)),
        ("history", ()),
    ]
    checks = json.loads(lab.messina("doctor", ledger, "--deep", "--json", check=False).stdout)
    (copy,) = (check for check in checks["checks"] if check["name"] == "seal's copy")
    assert (copy["ok"], copy["detail"]) == (True, None)
    began = found[0].started_at.timestamp()
    ages = ("messina_job_success_age_seconds", "snapshot_verification_age_seconds")
    fresh = " or ".join(f"{age} < time() - {began} + 5" for age in ages)
    eventually(lambda: len(query(fresh)), 3)
