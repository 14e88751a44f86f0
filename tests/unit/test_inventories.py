"""The examples that users copy are ones that Ansible and the roles accept."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from tests.support.lab import REPOSITORY

from messina.config.settings import Settings, parse


def documented_variables():
    specs = (
        yaml.safe_load(p.read_text()) for p in REPOSITORY.glob("roles/*/meta/argument_specs.yml")
    )
    return {
        name for spec in specs for name in spec["argument_specs"].get("main", {}).get("options", {})
    }


@pytest.mark.parametrize("example", ["single_host", "production", "existing_cluster"])
def test_an_example_sets_only_variables_that_exist(example):
    command = [Path(sys.executable).with_name("ansible-inventory"), "--list", "-i"]
    strict = os.environ | {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true"}
    listing = subprocess.check_output(
        [*command, REPOSITORY / "inventories" / example],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=strict,
        timeout=60,
    )
    inventory = json.loads(listing)
    variables = inventory["_meta"]["hostvars"][inventory["scylla"]["hosts"][0]]
    unknown = set(variables) - documented_variables() - {"ansible_host"}
    assert not {name for name in unknown if not name.endswith("_password")}
    parse(Settings, {"tables": variables.get("messina_tables", [])}, example)


@pytest.mark.parametrize(
    ("profile", "partitions", "replicas", "in_sync", "hours"),
    [("production", 8, 3, 2, 7 * 24), ("development", 4, 1, 1, 1)],
)
def test_the_topics_of_each_profile(profile, partitions, replicas, in_sync, hours):
    role = REPOSITORY / "roles/messina"
    command = [Path(sys.executable).with_name("ansible"), "localhost", "--module-name=debug"]
    for variables in ("defaults/main.yml", "vars/main/hosts.yml", "vars/main/services.yml"):
        command.append(f"--extra-vars=@{role / variables}")
    chosen = {"messina_profile": profile, "messina_kafka_hosts": ["a", "b", "c"]}
    command += [f"--extra-vars={json.dumps(chosen)}", "--args=var=_messina_topic_defaults"]
    shown = subprocess.check_output(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=REPOSITORY, timeout=60
    )
    assert yaml.safe_load(shown.partition(b"=>")[2])["_messina_topic_defaults"] == {
        "partitions": partitions,
        "replication_factor": replicas,
        "config": {
            "cleanup.policy": "delete",
            "compression.type": "snappy",
            "min.insync.replicas": in_sync,
            "retention.ms": hours * 3600 * 1000,
        },
    }
