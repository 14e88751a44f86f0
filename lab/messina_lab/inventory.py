"""The lab's Ansible inventory. A copy of it and the Vault password serve another controller."""

import secrets
from pathlib import Path
from typing import Any

import yaml

from messina.provision.secrets.generate import init as generate_secrets
from messina.provision.secrets.vault import Vault
from messina_lab import files, s3, scylla_packages, ssh
from messina_lab.state import CLUSTER_NAME, Lab

_HEADER = "# `messina-lab up` rewrites this file. Put your own variables in another one.\n"


def ensure(lab: Lab) -> None:
    ssh.ensure_keys(lab)
    _write(lab.inventory / "hosts.yml", _hosts(lab))
    _write(lab.inventory / "group_vars/all/main.yml", _variables(lab))
    lab.config.parent.mkdir(mode=0o700, exist_ok=True)
    if not lab.vault_password_file.exists():
        files.write(lab.vault_password_file, secrets.token_hex(20) + "\n", 0o600)
    generate_secrets(vault(lab))
    vault(lab).add(s3.new_keys())
    files.write(lab.ca, vault(lab).read()["messina_ca_certificate"])


def vault(lab: Lab) -> Vault:
    return Vault(lab.inventory, lab.vault_password_file)


def _hosts(lab: Lab) -> dict[str, Any]:
    groups: dict[str, Any] = {"drill": {"hosts": {}}}
    for host in lab.hosts:
        for group in host.groups:
            groups.setdefault(group, {"hosts": {}})["hosts"][host.name] = {}
    addresses = {host.name: {"ansible_host": lab.address(host)} for host in lab.hosts}
    connection = {
        "ansible_user": "root",
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_ssh_private_key_file": f"{{{{ inventory_dir }}}}/{ssh.KEY}",
        "ansible_ssh_common_args": (
            "-F /dev/null -o IdentitiesOnly=yes -o StrictHostKeyChecking=yes"
            " -o ServerAliveInterval=15"
            f" -o 'UserKnownHostsFile=\"{{{{ inventory_dir }}}}/{ssh.KNOWN_HOSTS}\"'"
        ),
    }
    # In a group of their own, since `all` would also give them to the controller.
    groups["lab"] = {"hosts": addresses, "vars": connection}
    return {"all": {"children": groups}}


def _variables(lab: Lab) -> dict[str, Any]:
    return {
        "messina_cluster_name": CLUSTER_NAME,
        "messina_profile": "development",
        "messina_controller_config": str(lab.config),
        "messina_backup_repository": f"s3://{s3.BUCKET}/{CLUSTER_NAME}",
        "messina_backup_endpoint": s3.endpoint(lab),
        "messina_backup_region": s3.REGION,
        "messina_backup_settings": {"event_interval": "20s"},
        # Nothing listens there, until a test stands in for PagerDuty.
        "monitoring_pagerduty_key": "lab",
        "monitoring_pagerduty_url": "http://127.0.0.1:9199/v2/enqueue",
        # No job starts by the calendar: it would take a lock, or judge what a test has damaged.
        "backup_schedule": "0 3 30 2 *",
        "backup_drill_schedule": "0 5 30 2 *",
        "pipeline_reconcile_schedule": "2199-01-01",
        "pipeline_connector_repair_schedule": "2199-01-01",
        "scylla_repair_schedule": "2199-01-01",
        "backup_verify_schedule": "0 6 30 2 *",
        "pipeline_verify_schedule": "2199-01-01",
        "postgres_backup_verify_schedule": "0 2 30 2 *",
        "postgres_extra_clients": [lab.machine_address],
        "postgres_superuser_clients": [lab.machine_address],
        "postgres_backup_schedule": {"full": "0 1 30 2 *"},
        "postgres_backup_settings": {
            "repo1-s3-endpoint": s3.tls_endpoint(lab),
            "repo1-storage-verify-tls": False,
        },
        # The hosts see all of this machine, which they share.
        "scylla_memory": lab.scylla_memory,
        "scylla_cpus": lab.scylla_cpus,
        **scylla_packages.role_variables(lab),
    }


def _write(path: Path, content: dict[str, Any]) -> None:
    files.write(path, _HEADER + yaml.safe_dump(content, sort_keys=False, width=200))
