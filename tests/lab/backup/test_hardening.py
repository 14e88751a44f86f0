"""The commands on a node, with real SSTables and a configuration of each test's own."""

import json
from contextlib import contextmanager
from datetime import datetime
from uuid import uuid4

import pytest
import yaml

from messina.core.waiting import attempts

pytestmark = pytest.mark.lane("backups")

NODE = "scylla1"
OLD, NEW = "the first passphrase", "the second passphrase"
METRICS = "/var/lib/prometheus/node-exporter/messina-backup.prom"


@pytest.fixture
def on_node(lab):
    """Runs `messina` with changes to the node's settings, on a repository of its own."""
    usual = yaml.safe_load(lab.exec(NODE, "cat", "/etc/messina/messina.yml").stdout)
    own = {"repository": f"s3://{lab.info['s3']['bucket']}/{uuid4().hex}"}

    def run(*command, backup=None, check=True, **sections):
        config = usual | {"backup": usual["backup"] | own | (backup or {})} | sections
        words = ("messina", *command, "--json", "--config", "/dev/stdin")
        done = lab.exec(NODE, *words, input=yaml.dump(config), check=check)
        return json.loads(done.stdout) | {"exit": done.returncode}

    login = ("endpoint", "region", "access_key", "secret_key")
    run.store = {key: usual["backup"][key] for key in login} | own
    return run


def test_an_encrypted_backup_is_restored_from_its_copy_under_a_new_key(ledger, on_node):
    far = on_node.store | {"repository": on_node.store["repository"] + "-far"}
    made = on_node("backup", "create", backup={"encryption_key": OLD}, backup_copy=far)
    assert made["copied"] == [made["id"]]
    both = {"encryption_key": NEW, "previous_encryption_key": OLD}
    rotated = on_node("backup", "rotate-key", backup=both, backup_copy=far)
    assert list(rotated["rewrapped"].values()) == [True, True]
    refused = on_node("backup", "list", backup=far | {"encryption_key": OLD}, check=False)
    assert (refused["exit"], "is not its key" in refused["error"]) == (2, True)

    alone, copy = far | {"encryption_key": NEW}, f"{ledger.keyspace}.copy"
    assert on_node("backup", "verify", "--deep", backup=alone)["problems"] == []
    on_node("restore", ledger.name, "--into", copy, backup=alone)
    assert ledger.read(copy) == ledger.rows


@pytest.mark.long
def test_a_table_is_restored_from_a_monthly_archive(ledger, on_node):
    tiers = dict.fromkeys(("keep_all", "keep_daily", "keep_weekly", "keep_monthly"), 0)
    policy = tiers | {"keep_at_least": 1, "archive_months": 12}
    first, then = on_node("backup", "create", backup=policy), dict(ledger.rows)
    ledger.write(range(5))
    cron = on_node("backup", "create", "--scheduled", backup=policy)
    listed = on_node("backup", "list")
    assert [backup["id"] for backup in listed["backups"]] == [cron["id"]]
    assert [backup["id"] for backup in listed["archives"]] == [first["id"]]
    copy = f"{ledger.keyspace}.copy"
    result = on_node("restore", ledger.name, "--into", copy, "--backup", first["id"])
    assert ledger.read(copy) == then
    assert "Thaw" in result["steps"][0]


def test_markers_and_a_pause_bracket_the_snapshot(lab, ledger, on_node):
    snapshots = f"ls /var/lib/scylla/data/{ledger.keyspace}/Ledger-*/snapshots 2>/dev/null | wc -l"
    made = on_node(
        "backup", "create", backup={"consistency": "markers", "marker_command": snapshots}
    )
    assert made["consistency"] == "markers"
    assert [marker["value"] for marker in made["markers"]] == ["0", "1"]
    before, after = (datetime.fromisoformat(marker["at"]) for marker in made["markers"])
    assert 0 < made["spread_seconds"] < (after - before).total_seconds()

    story = f"/tmp/{ledger.keyspace}"
    commands = dict.fromkeys(("pause_command", "resume_command"), f"{snapshots} >>{story}")
    paused = {"consistency": "paused", **commands}
    assert on_node("backup", "create", backup=paused)["consistency"] == "paused"
    assert lab.exec(NODE, "cat", story).stdout.split() == ["1", "2"]

    failed = on_node("backup", "create", backup=paused | {"pause_command": "false"}, check=False)
    assert (failed["exit"], "only eventually consistent" in failed["error"]) == (2, True)
    assert on_node("backup", "list")["backups"][0]["consistency"] == "eventual"


def test_an_unreadable_data_directory_leaves_no_backup_and_no_snapshot(lab, ledger, on_node):
    state, table = f"/tmp/{ledger.keyspace}", f"/var/lib/scylla/data/{ledger.keyspace}"
    login = {key: lab.info["s3"][key] for key in ("access_key", "secret_key")}
    cql = {key: lab.info["cql"][key] for key in ("hosts", "user", "password")}
    cql["ca"] = "/etc/messina/tls/ca.pem"
    backup = on_node.store | login | {"keyspaces": [ledger.keyspace]}  # or the others are saved
    config = {"cluster_name": lab.info["cluster_name"], "backup": backup}
    config |= {"scylla": cql, "node": {"state_directory": state, "metrics_file": f"{state}/prom"}}
    lab.exec(
        NODE, "install", "--owner=nobody", "/dev/stdin", f"{state}.yml", input=yaml.dump(config)
    )
    lab.exec(NODE, "chmod", "700", table)
    command = f"runuser -u nobody -- messina backup create --config {state}.yml"
    failed = lab.exec(NODE, *command.split(), check=False)
    lab.exec(NODE, "rm", f"{state}.yml")  # it has passwords, which another test looks for
    assert (failed.returncode, "Permission denied" in failed.stderr) == (2, True)
    assert on_node("backup", "list", backup={"allow_unencrypted": True})["backups"] == []
    assert lab.exec(NODE, "find", table, "-path", "*/snapshots/*").stdout == ""
    assert metric(lab, "snapshot_failures_total", f"{state}/prom") == 1


def metric(lab, name, path=METRICS):
    lines = lab.exec(NODE, "cat", path).stdout.splitlines()
    return next(float(line.split()[-1]) for line in lines if line.startswith(name + "{"))


@contextmanager
def agent_with(lab, **node):
    path = "/etc/messina/messina.yml"
    usual = lab.exec(NODE, "cat", path).stdout
    restart = ("sh", "-c", f"cat >{path} && systemctl restart messina-agent")
    lab.exec(NODE, *restart, input=yaml.dump(yaml.safe_load(usual) | {"node": node}))
    try:
        yield
    finally:
        lab.exec(NODE, *restart, input=usual)


@pytest.mark.long
def test_between_backups_the_agent_frees_the_disk_and_the_age_rises(lab, ledger, back_up):
    tag = back_up()["snapshots"][lab.info["cql"]["hosts"][0]]
    find = ("find", f"/var/lib/scylla/data/{ledger.keyspace}", "-name", tag)
    assert lab.exec(NODE, *find).stdout
    alerts = metric(lab, "snapshot_disk_alerts_total")
    with agent_with(lab, max_disk_usage=0.0001):
        assert any(metric(lab, "snapshot_disk_alerts_total") > alerts for _ in attempts(120, 1))
        assert lab.exec(NODE, *find).stdout == ""
        assert tag in lab.exec(NODE, "journalctl", "--unit=messina-agent", "--lines=20").stdout
        age = metric(lab, "snapshot_age_hours")
        assert 0 < age < 0.1
        assert any(metric(lab, "snapshot_age_hours") > age for _ in attempts(60, 2))


def test_doctor_warns_of_a_ttl_on_a_ledger(ledger, cql, on_node):
    def warnings():
        checks = on_node("doctor", postgres=None, tables=[], check=False)["checks"]
        return [check["problem"] for check in checks if check["subject"] == ledger.name]

    assert warnings() == []
    cql.execute(f"ALTER TABLE {ledger.name} WITH default_time_to_live = 604800")
    [warning] = warnings()
    assert "after 7 days" in warning
    assert "latest balance" in warning
