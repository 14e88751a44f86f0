"""The examples that users copy are ones that Ansible and the roles accept."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from tests.support.lab import REPOSITORY

from messina.provision.secrets.variables import CA_CERTIFICATE, CA_KEY, HASH_KEY, PASSWORDS

EXAMPLES = sorted(path.name for path in (REPOSITORY / "inventories").iterdir())
# A check that contacted a host would fail at once, and reach nothing.
NO_SSH = {"ANSIBLE_SSH_EXECUTABLE": "/bin/false", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1"}


@pytest.fixture
def validate(tmp_path):
    def run(example, *, of_pipeline=None, verbosity=("-vvv",), **variables):
        inventory = shutil.copytree(REPOSITORY / "inventories" / example, tmp_path / example)
        passwords = dict.fromkeys([*PASSWORDS, CA_KEY, HASH_KEY], "sesame")
        passwords[CA_CERTIFICATE] = "unread"
        (inventory / "group_vars/all/zz.yml").write_text(yaml.safe_dump(passwords | variables))
        (inventory / "group_vars/pipeline").mkdir(exist_ok=True)
        (inventory / "group_vars/pipeline/zz.yml").write_text(yaml.safe_dump(of_pipeline or {}))
        command = [Path(sys.executable).with_name("ansible-playbook"), "messina.stack.validate"]
        done = subprocess.run(
            [*command, *verbosity, "--inventory", inventory],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=REPOSITORY,
            env=os.environ | NO_SSH,
            timeout=120,
        )
        assert "sesame" not in done.stdout + done.stderr
        assert "ok=" in done.stdout, done.stderr
        return done.returncode, " ".join(done.stdout.split())

    return run


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_example_passes_validation(validate, example):
    status, output = validate(example)
    assert status == 0, output


def test_a_cluster_that_is_not_ours_must_say_whether_it_has_tls(validate):
    status, output = validate("existing_cluster", messina_outside_scylla={})
    assert (status, "give `tls: false`" in output) == (2, True), output[-3000:]


def test_what_only_looks_like_a_mistake_passes(validate):
    status, output = validate(
        "single_host",
        kafka_exporter_port=9308,
        messina_backup_keyspaces=["shop.*", "!shop.tmp_*"],  # "key" does not make it a secret
        messina_other_variables=["kafka_exporter_*"],
        scylla_repository_url="https://mirror.example/{{ scylla_version }}",  # a role's default
        kafka_settings={"default.replication.factor": "{{ kafka_heap | length - 9 }}"},  # likewise
        messina_backup_encryption_key="sesame, at some length",
        postgres_backup_passphrase="sesame",
    )
    assert status == 0, output


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"kafka_haep": "1g"}, "kafka_haep, which kafka1 has (did you mean kafka_heap?)"),
        ({"scylla_start_timeout": "long"}, "scylla_start_timeout"),
        ({"messina_topics": [{"name": "a", "partition": 1}]}, "(did you mean partitions?)"),
        (
            {"messina_backup_settings": {"acess_key": "sesame"}},
            "messina_backup_settings.acess_key: unknown key (did you mean access_key?)",
        ),
        ({"messina_topic_defaults": {"replication_factor": 4}}, "asks for 4 replicas"),
        (
            {"kafka_settings": {"offsets.topic.replication.factor": "5"}},
            "offsets.topic.replication.factor in kafka_settings asks for 5 replicas",
        ),
        ({"messina_outside_postgres": {"host": "db"}}, "both hosts and an outside service"),
        ({"messina_kafka_client": {"sasl.password": "sesame"}}, "readable on the hosts"),
        ({"of_pipeline": {"messina_kafka_client": {"ssl.key.pem": "sesame"}}}, "readable on the"),
        (
            {"messina_consumers": [{"name": "a", "password": "sesame $", "tables": ["shop.*"]}]},
            "for the password of the consumer a:",
        ),
        (
            {"messina_consumers": [{"name": "a.b", "password": "sesame", "tables": ["shop.*"]}]},
            "cannot be a consumer's name",
        ),
        ({"messina_drill_hosts": ["kafka1"]}, "kafka1 is in the group drill and in another"),
        (
            {"messina_readers": [{"name": "a", "password": "sesame", "tables": ["b"]}]},
            "a needs `clients`",
        ),
        ({"messina_postgres_hosts": []}, "need a host in each of these groups: postgres."),
    ],
)
def test_a_mistake_is_named(validate, variables, cause):
    status, output = validate("production", **variables)
    assert (status, cause in output) == (2, True), output[-3000:]


def test_a_mistake_is_told_once_and_briefly_however_many_hosts_have_it(validate):
    tables = [{"name": "bank.ledger", "histroy": False}]
    status, output = validate("production", verbosity=(), messina_tables=tables)
    failure = output.partition("fatal:")[2].partition("PLAY RECAP")[0]
    assert status == 2
    assert "entry 1 (bank.ledger): unknown key histroy (did you mean history?)" in failure
    assert output.count("fatal:") == 1
    assert len(failure) < 4 * 80


def test_aliases_of_aliases_are_refused_before_ansible_expands_them(validate):
    vast = ["x"] * 10
    for _ in range(12):
        vast = [vast] * 10
    tables = [{"name": "bank.ledger", "log_ttl": vast}]
    status, output = validate("production", messina_tables=tables)
    assert (status, "messina_tables has over 200,000 values" in output) == (2, True), output[-3000:]


@pytest.mark.parametrize(
    ("profile", "partitions", "replicas", "in_sync", "hours"),
    [("production", 8, 3, 2, 7 * 24), ("development", 4, 3, 2, 1)],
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
