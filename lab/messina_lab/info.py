"""How to connect to a lab."""

import os
import shlex
from typing import Any
from urllib.parse import quote

from messina_lab import inventory, s3
from messina_lab.state import CLUSTER_NAME, Engine, Lab

# For a log, or a program that reads what Ansible prints.
WHOLE_OUTPUT = {
    "ANSIBLE_STDOUT_CALLBACK": "default",
    "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
    "ANSIBLE_NOCOLOR": "1",
}


def describe(lab: Lab) -> dict[str, Any]:
    """Return what `messina-lab info --json` prints."""
    secret = inventory.vault(lab).read()
    postgres_password = quote(secret["messina_postgres_admin_password"], safe="")
    (postgres,), (registry, *_) = lab.addresses("postgres"), lab.addresses("schema_registry")
    return {
        "inventory": str(lab.inventory),
        "config": str(lab.config),
        "env": _ansible_environment(lab),
        "cluster_name": CLUSTER_NAME,
        "cql": {
            "hosts": lab.addresses("scylla"),
            "port": 9042,
            "user": "admin",
            "password": secret["messina_scylla_admin_password"],
            "ca": str(lab.ca),
        },
        "postgres": {
            "dsn": f"postgresql://postgres:{postgres_password}@{postgres}:5432/messina"
            f"?sslmode=verify-full&sslrootcert={lab.ca}"
        },
        "kafka": {
            "bootstrap.servers": ",".join(f"{host}:9092" for host in lab.addresses("kafka")),
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(lab.ca),
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": "admin",
            "sasl.password": secret["messina_kafka_admin_password"],
        },
        "registry": {
            "url": f"https://{registry}:8443/apis/ccompat/v7",
            "user": "messina",
            "password": secret["messina_registry_password"],
            "ca": str(lab.ca),
        },
        "prometheus": {
            "url": f"https://{lab.addresses('monitoring')[0]}:9090",
            "user": "messina",
            "password": secret["messina_monitoring_password"],
            "ca": str(lab.ca),
        },
        "s3": {
            "endpoint": s3.endpoint(lab),
            "bucket": s3.BUCKET,
            "access_key": secret["messina_backup_access_key"],
            "secret_key": secret["messina_backup_secret_key"],
            "ca": None,
        },
    }


def environment(lab: Lab) -> dict[str, str]:
    """The variables with which `ansible-playbook` and `messina` need no options."""
    return {
        **_ansible_environment(lab),
        "ANSIBLE_INVENTORY": str(lab.inventory),
        "MESSINA_CONFIG": str(lab.config),
        "MESSINA_LAB": lab.name,
    }


def as_exports(lab: Lab) -> str:
    return "\n".join(f"export {k}={shlex.quote(v)}" for k, v in environment(lab).items())


def as_text(lab: Lab) -> str:
    """For people, and so for logs and screen shares: it holds no password."""
    info = describe(lab)
    engine = "the stand-in, not ScyllaDB" if lab.engine is Engine.STANDIN else "ScyllaDB"
    rows = [
        *((host.name, f"{lab.address(host)}  {', '.join(host.groups)}") for host in lab.hosts),
        ("", ""),
        ("CQL", f"{', '.join(info['cql']['hosts'])}, port 9042, user admin ({engine})"),
        ("PostgreSQL", f"{lab.addresses('postgres')[0]}:5432, database messina, user postgres"),
        ("Kafka", f"{info['kafka']['bootstrap.servers']}, user admin (SCRAM-SHA-512)"),
        ("Registry", f"{info['registry']['url']}, user messina"),
        ("Prometheus", f"{info['prometheus']['url']}, user messina"),
        ("S3", f"{info['s3']['endpoint']}, bucket {s3.BUCKET}"),
        ("CA", str(lab.ca)),
        ("Inventory", info["inventory"]),
        ("", ""),
        ("Passwords", "messina-lab info --json"),
        ("A shell", f"messina-lab exec scylla1, or ssh -F {lab.ssh_config} scylla1"),
        ("Ansible", 'eval "$(messina-lab info --env)"; ansible-playbook messina.stack.site'),
    ]
    table = "\n".join(f"  {label:<12}{text}".rstrip() for label, text in rows)
    return f"Lab {lab.name}\n\n{table}"


def _ansible_environment(lab: Lab) -> dict[str, str]:
    variables = {
        "ANSIBLE_VAULT_PASSWORD_FILE": str(lab.vault_password_file),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_STDOUT_CALLBACK": "messina.stack.brief",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    if any(name.lower() in ("http_proxy", "all_proxy") for name in os.environ):
        # Not every client understands a subnet here.
        direct = os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).split(",")
        direct += [lab.bridge_address, *map(lab.address, lab.hosts)]
        variables["no_proxy"] = variables["NO_PROXY"] = ",".join(dict.fromkeys(direct)).strip(",")
    return variables
