"""Ansible logs a module's options on its host, before the module can look at them."""

import json
import subprocess
import sys

import pytest
from tests.support.lab import REPOSITORY

from messina.provision.kafka.connectors import declare

# The real module, with what it would send to the journal or to syslog on standard error.
PROGRAM = """
import runpy, sys
from ansible.module_utils import basic
basic.has_journal = False
basic.AnsibleModule._log_to_syslog = lambda _, message: print(message, file=sys.stderr)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def run(tmp_path):
    def run(name, options):
        (path := tmp_path / "options.json").write_text(json.dumps({"ANSIBLE_MODULE_ARGS": options}))
        command = [sys.executable, "-c", PROGRAM, REPOSITORY / f"library/{name}.py", path]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)

    return run


def test_the_keys_of_a_restore_are_not_logged(run, tmp_path):
    done = run(
        "table_restore", {"table": "a.b", "only_keys": ["id=1001"], "config": f"{tmp_path}/no"}
    )
    assert json.loads(done.stdout)["failed"]
    assert "1001" not in done.stderr


def test_nor_is_a_connectors_password(run):
    connector = {"name": "a", "config": {"connection.password": "hunter2"}}
    options = {"connect": {"url": "https://127.0.0.1:1"}, "connectors": [connector, connector]}
    done = run("kafka_connector", options)
    assert "listed 2 times" in json.loads(done.stdout)["msg"]
    assert "hunter2" not in done.stdout + done.stderr


def test_nor_is_a_client_key_which_ansible_misses_for_its_line_ends(run):
    scylla = {"hosts": ["127.0.0.1"], "client_key": "-----BEGIN\nhunter2\n-----END"}
    done = run("tables_check", {"scylla": scylla, "tables": [], "files": [], "installed": False})
    assert json.loads(done.stdout)["changed"] is False
    assert "hunter2" not in done.stdout + done.stderr


def test_so_no_module_that_logs_in_to_scylladb_logs_its_options():
    texts = {path.stem: path.read_text() for path in REPOSITORY.glob("library/*.py")}
    with_a_key = {name for name, text in texts.items() if "messina.stack.shared.scylla\n" in text}
    assert "scylla_requirements" in with_a_key
    assert {name for name in with_a_key if "= AnsibleModule(" in texts[name]} == set()


@pytest.mark.parametrize(
    ("key", "value", "is_secret"),
    [
        ("connection.url", "jdbc:postgresql://db/x?user=a&password=b", True),
        ("connection.uri", "mongodb://a:b@db/x", True),
        ("value.converter.basic.auth.user.info", "a:b", True),
        ("connection.url", "jdbc:postgresql://db:5432/x", False),
        ("connection.password", "${dir:/secrets:a}", False),
        ("primary.key.mode", "none", False),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_place(key, value, is_secret):
    assert bool(declare({"name": "a", "config": {key: value}}).secrets) == is_secret
