import json
import subprocess
import sys
from pathlib import Path

import pytest


def messina(*arguments):
    command = [Path(sys.executable).with_name("messina"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


@pytest.fixture
def config(tmp_path):
    """PostgreSQL is at a socket directory where nothing listens."""
    path = tmp_path / "messina.yml"
    path.write_text(f"postgres: {{dsn: host={tmp_path}}}\ntables: [{{name: ks.t}}]")
    return path


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["status"], "PostgreSQL did not answer"),
        (["wait", "ks.other"], "ks.other is not a replicated table"),
        (["wait", "--timeout", "soon"], "'soon' is not a duration"),
        (["reconcile", "ks.t"], "no `scylla` section"),
        (["reconcile", "ks.t", "--shard", "0/4"], "There is no shard 0 of 4"),
        (["reconcile", "ks.t", "--sample", "1"], "--sample 1 is not a share"),
        (["reconcile", "ks.t", "--token-range", "5:-5"], "5:-5 is not a range of tokens"),
        (["reconcile", "ks.t", "id=1", "--sample", "1%"], "Keys do not go with"),
        (["reconcile", "ks.t", "--settle", "5s"], "Name that table with --against"),
        (["reconcile", "--against", "public.t"], "--against needs the source table"),
        (["repair", "ks.t", "--postgres", "postgresql://u:pw@h/d"], "export it as PGPASSWORD"),
        (
            ["reconcile", "ks.t", "--cql", "127.0.0.1:1"],
            "ScyllaDB did not answer: 127.0.0.1:1: Connection refused. Check",
        ),
        (["load", "ks.t"], "ks.t follows its CDC log"),
        (["pause", "ks.other"], "ks.other is not a replicated table"),
        (["dlq", "replay", "ks.other"], "ks.other is not a replicated table"),
        (["trace", "37"], "'37' is not a correlation id"),
        (["changes", "ks.t", "--since", "2026-03-01 12:00"], "has no time zone"),
        (["changes", "ks.t", "--until", "2026"], "'2026' is not a time"),
        (["capture"], "no `kafka` section"),
    ],
)
def test_a_command_that_cannot_run_exits_2_with_the_cause(config, arguments, complaint):
    done = messina("--config", config, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_one_address_without_a_configuration_asks_for_the_other(tmp_path, monkeypatch):
    monkeypatch.setenv("MESSINA_CONFIG", str(tmp_path / "absent.yml"))
    done = messina("reconcile", "ks.t", "--against", "public.t", "--cql", "127.0.0.1:1")
    assert done.returncode == 2
    assert "Only one of --cql and --postgres is given" in done.stderr


def test_with_json_a_failure_is_json_too(tmp_path):
    done = messina("status", "--json", "--config", tmp_path / "absent.yml")
    assert done.returncode == 2
    assert "absent.yml" in json.loads(done.stdout)["error"]


def test_wait_outlasts_an_outage_until_its_timeout(config):
    done = messina("--config", config, "wait", "--timeout", "1s")
    assert done.returncode == 3
    assert "PostgreSQL did not answer" in done.stderr
