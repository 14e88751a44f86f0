"""An inventory and a configuration without ScyllaDB's nodes."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from tests.support.lab import REPOSITORY
from tests.support.mock_node import mock_node
from tests.unit.provision.test_inventories import NO_SSH, validate  # noqa: F401
from typer.testing import CliRunner

from messina.cli.app import app
from messina.config.settings import Settings
from messina.health.status import EVERYTHING, StatusReader

REACH = {"hosts": ["db"], "tls": True}
PEM = "-----BEGIN CERTIFICATE-----"


@pytest.mark.parametrize(
    ("example", "outside", "variables", "cause"),
    [
        ("cql_only", {"tls": True}, {}, "messina_outside_scylla.hosts"),
        ("cql_only", {"hosts": ["db"]}, {}, "give `tls: false`"),
        ("cql_only", REACH | {"hosts": "a,b:9142"}, {}, "The port goes in `port`"),
        ("cql_only", REACH | {"client_key": "sesame"}, {}, "client_key"),
        ("cql_only", REACH | {"client_certificate": PEM}, {}, "empty: messina_scylla_client_key"),
        (
            "cql_only",
            REACH | {"client_certificate": f"{PEM} PRIVATE KEY sesame"},
            {"messina_scylla_client_key": "sesame"},
            "Put its key in",
        ),
        ("production", REACH, {}, "both hosts and an outside service"),
    ],
)
def test_a_mistake_is_named(validate, example, outside, variables, cause):  # noqa: F811
    status, output = validate(example, messina_outside_scylla=outside, **variables)
    assert (status != 0, cause in output) == (True, True), output[-3000:]


@pytest.mark.parametrize("name", ["backup", "recovery.table"])
def test_a_playbook_for_the_nodes_does_not_pass_for_want_of_them(name, monkeypatch):
    for variable, value in NO_SSH.items():
        monkeypatch.setenv(variable, value)
    command = [Path(sys.executable).with_name("ansible-playbook"), f"messina.stack.{name}"]
    command.append("--inventory=inventories/cql_only")
    done = subprocess.run(
        command, input="", capture_output=True, text=True, cwd=REPOSITORY, timeout=120
    )
    assert (done.returncode, "works on ScyllaDB's nodes" in done.stdout) == (2, True), done


def test_every_playbook_that_has_only_plays_for_the_nodes_begins_with_that_refusal():
    for path in (REPOSITORY / "playbooks").rglob("[!_]*.yml"):
        first, *_ = plays = yaml.safe_load(path.read_text())
        hosts = [play["hosts"] for play in plays if "hosts" in play]
        if hosts[:1] == ["scylla"]:
            assert first.get("ansible.builtin.import_playbook", "").endswith("_need_nodes.yml"), (
                path
            )


@pytest.fixture
def settings(tmp_path):
    with mock_node() as node:
        scylla = {"hosts": ["127.0.0.1"], "port": node.settings.port, "cql_only": True}
        yield {
            "scylla": scylla | {"user": "any", "password": "any", "tls": False},
            "backup": {"repository": str(tmp_path)},
            "tables": [{"name": "ks.t"}],
        }


@pytest.mark.parametrize("has_repository", [True, False])
@pytest.mark.parametrize(
    "command", ["backup create", "backup list", "restore ks.t --until latest --dry-run", "drill"]
)
def test_a_command_that_needs_the_nodes_says_so(settings, tmp_path, command, has_repository):
    if not has_repository:
        del settings["backup"]
    (config := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
    done = CliRunner().invoke(app, [*command.split(), "--config", str(config)])
    assert "Messina has only CQL" in str(done.exception)
    assert [path.name for path in tmp_path.iterdir()] == ["messina.yml"]


@pytest.mark.parametrize("cql_only", [True, False])
def test_status_misses_backups_only_where_they_can_be_taken(settings, cql_only):
    settings["scylla"]["cql_only"] = cql_only
    parsed = Settings.model_validate(settings)
    status = StatusReader(parsed, parsed.tables, EVERYTHING).read()
    assert status.failures == {"backup": None}
    assert list(map(str, status.unprotected)) == ([] if cql_only else ["ks.t"])
