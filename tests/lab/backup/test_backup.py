import json
from datetime import datetime, timedelta, timezone

import pytest
import yaml

pytestmark = pytest.mark.lane("backups")

NODE = "scylla1"
RECORDS = "/var/lib/messina-node/snapshots"
CALL = """import sys, urllib.request as web
url = "http://127.0.0.1:10000/storage_service/" + sys.argv[2]
print(web.urlopen(web.Request(url, method=sys.argv[1]), timeout=60).read().decode() or "null")"""


@pytest.fixture
def rest(lab):
    return lambda *call: json.loads(lab.exec(NODE, "python3", "-c", CALL, *call).stdout)


@pytest.fixture
def tags(rest):
    return lambda: {entry["key"] for entry in rest("GET", "snapshots")}


def complete_backups(lab):
    listed = json.loads(lab.messina("backup", "list", "--json").stdout)["backups"]
    return [backup for backup in listed if backup["status"] == "complete"]


def tag_on_node(lab, backup):
    return backup["snapshots"][lab.info["cql"]["hosts"][0]]


def test_a_second_backup_has_its_own_tag_and_sends_only_what_is_new(lab, ledger, back_up, tags):
    first, second = back_up(), back_up()
    both = {tag_on_node(lab, first), tag_on_node(lab, second)}
    assert len(both) == 2
    assert both <= tags()
    assert first["bytes_sent"] > 0
    assert second["bytes_sent"] == 0
    for listed, made in zip(complete_backups(lab)[:2], (second, first), strict=True):
        assert listed.items() <= made.items()


@pytest.mark.long
def test_retention_clears_only_our_snapshots_past_seven_days(lab, ledger, back_up, rest, tags):
    def age(backup, **by):
        path = f"{RECORDS}/{tag_on_node(lab, backup)}.json"
        record = json.loads(lab.exec(NODE, "cat", path).stdout)
        record["started_at"] = (datetime.now(timezone.utc) - timedelta(**by)).isoformat()
        lab.exec(NODE, "tee", path, input=json.dumps(record))
        return record["tag"]

    old, recent = age(back_up(), days=7, hours=1), age(back_up(), days=6, hours=23)
    theirs = "snapshot_20200101"
    rest("POST", f"snapshots?tag={theirs}&kn={ledger.keyspace}")
    try:
        before, backups = tags(), complete_backups(lab)
        assert lab.playbook("playbooks/backup.yml", "--check").changed > 0
        assert (tags(), complete_backups(lab)) == (before, backups)

        lab.playbook("playbooks/backup.yml")
        assert before - tags() == {old}
        assert {recent, theirs} <= tags()
        assert complete_backups(lab)[1:] == backups
    finally:
        rest("DELETE", f"snapshots?tag={theirs}")


def test_a_damaged_sstable_is_not_backed_up(lab, ledger, back_up):
    back_up()
    backups = complete_backups(lab)
    directory = f"/var/lib/scylla/data/{ledger.keyspace}"
    damage = f"for f in {directory}/Ledger-*/*-Data.db; do printf 0123 1<> $f; done"
    lab.exec(NODE, "sh", "-c", damage)
    failed = lab.messina("backup", "create", check=False)
    assert failed.returncode == 1
    assert "Data.db does not match its Digest.crc32" in failed.stderr
    assert f"{directory}/Ledger-" in failed.stderr
    assert complete_backups(lab) == backups


def test_a_wrong_data_directory_leaves_no_backup_and_no_snapshot(lab, ledger, tags):
    config = yaml.safe_load(lab.exec(NODE, "cat", "/etc/messina/messina.yml").stdout)
    config["node"] = {"data_directory": "/tmp/wrong"}
    lab.exec(NODE, "mkdir", "-p", "/tmp/wrong/system")
    before = tags(), complete_backups(lab)
    # With the agent stopped, the command's own process must do this node's share.
    lab.exec(NODE, "systemctl", "stop", "messina-agent")
    try:
        command = "/opt/messina/venv/bin/messina backup create --config /dev/stdin"
        failed = lab.exec(NODE, *command.split(), input=yaml.dump(config), check=False)
    finally:
        lab.exec(NODE, "systemctl", "start", "messina-agent")
        lab.exec(NODE, "rm", "-r", "/tmp/wrong")
    assert failed.returncode == 2
    assert "/tmp/wrong" in failed.stderr
    assert (tags(), complete_backups(lab)) == before
