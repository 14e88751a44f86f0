"""Backups alone, for a cluster that something else manages, on a Linux that is not Debian."""

import json
from pathlib import Path
from uuid import uuid4

import pytest
import yaml

from messina.core.waiting import attempts

pytestmark = pytest.mark.lane("backups")

NODE = "scylla1"
OF_SCYLLA = """systemctl show --property=MainPID --value scylla-server
find /etc/scylla /etc/scylla.d /etc/default/scylla-server -type f -exec sha256sum {} + | sort"""
OURS = "/etc/messina /etc/cron.d/messina-backup /etc/cron.d/messina-drill"
# What Ansible would find on a system without apt or systemd, which the lab has no image of.
FACTS = {
    "distribution": "Void",
    "distribution_major_version": "rolling",
    "os_family": "Void",
    "architecture": "x86_64",
    "service_mgr": "runit",
}


@pytest.fixture
def inventory(lab, tmp_path):
    hosts = yaml.safe_load(Path(lab.info["inventory"], "hosts.yml").read_text())["all"]["children"]
    (tmp_path / ".ssh").symlink_to(Path(lab.info["inventory"], ".ssh"))
    s3 = lab.info["s3"]
    variables = {
        "scylla_managed": False,
        "messina_outside_scylla": {"ca": Path(lab.info["cql"]["ca"]).read_text()},
        "messina_cluster_name": lab.info["cluster_name"],
        "messina_scylla_admin_password": lab.info["cql"]["password"],
        "messina_backup_repository": f"s3://{s3['bucket']}/{uuid4().hex}",
        "messina_backup_encryption_key": "a passphrase of some length",
        "messina_controller_config": str(tmp_path / "messina.yml"),
        **{f"messina_backup_{key}": s3[key] for key in ("endpoint", "access_key", "secret_key")},
    }
    group = {"hosts": {NODE: hosts["lab"]["hosts"][NODE]}, "vars": hosts["lab"]["vars"] | variables}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"scylla": group}))
    (tmp_path / "elsewhere.yml").write_text(
        yaml.safe_dump(
            [
                {"hosts": "scylla", "gather_facts": False, "tasks": [{"set_fact": FACTS_SET}]},
                {"import_playbook": "messina.stack.site"},
            ]
        )
    )
    lab.exec(NODE, "sh", "-c", f"tar -cf /root/ours.tar {OURS} && systemctl stop messina-agent")
    yield tmp_path / "hosts.yml"
    undo = f"""rm -r {OURS}; kill $(cut -d ' ' -f 1 /run/messina-agent.pid)
        tar -xf /root/ours.tar -C / && systemctl start messina-agent"""
    lab.exec(NODE, "sh", "-c", undo)


FACTS_SET = {f"ansible_{name}": value for name, value in FACTS.items()} | {"cacheable": True}


def test_it_backs_up_and_leaves_scylladb_untouched(lab, ledger, inventory):
    def agent():
        return lab.exec(NODE, "cut", "-d", " ", "-f1", "/run/messina-agent.pid").stdout.strip()

    before = lab.exec(NODE, "sh", "-c", OF_SCYLLA).stdout
    run = lab.playbook(inventory.with_name("elsewhere.yml"), "-vv", inventory=inventory)
    assert "a passphrase of some length" not in run.output
    first = agent()
    assert lab.exec(NODE, "/opt/messina/keep-agent").stdout == ""
    lab.exec(NODE, "kill", "-9", first)
    assert any(agent() != first for _ in attempts(90, 1)), "cron did not start the agent again"

    config, copy = ("--config", inventory.with_name("messina.yml")), f"{ledger.keyspace}.copy"
    made = json.loads(lab.messina("backup", "create", "--json", *config).stdout)
    assert made["status"] == "complete"
    lab.messina("restore", ledger.name, "--into", copy, *config)
    assert ledger.read(copy) == ledger.rows
    assert lab.exec(NODE, "sh", "-c", OF_SCYLLA).stdout == before
    assert int(before.split()[0]) > 0
