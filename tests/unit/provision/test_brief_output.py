"""The callback that ansible.cfg chooses."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from tests.support.lab import REPOSITORY

TASKS = [
    {"name": "Idle", "set_fact": {"one": 1}},
    {"name": "Needless", "debug": {"msg": "never"}, "when": False},
    {"name": "Changing", "set_fact": {"two": 2}, "changed_when": True},
    {"name": "Warning", "find": {"paths": "/no/such/folder"}},
    {"name": "Result", "ansible.builtin.debug": {"msg": ["It's done: 'all'", "Next, run `x`."]}},
    {"name": "Program", "command": "sh -c 'echo the cause >&2; exit 3'", "ignore_errors": True},
    {"name": "Refusal", "assert": {"that": False, "fail_msg": "What's wrong.\nWhat to do."}},
]


@pytest.fixture
def run(tmp_path):
    plays = [
        {"name": "Empty", "hosts": "!all", "tasks": TASKS},
        {"name": "Work", "hosts": "localhost", "gather_facts": False, "tasks": TASKS},
    ]
    (playbook := tmp_path / "play.yml").write_text(yaml.safe_dump(plays, sort_keys=False))
    command = [Path(sys.executable).with_name("ansible-playbook")]

    def run(*options):
        done = subprocess.run(
            [*command, playbook, *options],
            cwd=REPOSITORY,
            input="",
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 2, done.stderr
        return done.stdout + done.stderr

    return run


def test_only_changes_warnings_results_and_failures_are_shown(run):
    output = run()
    assert [name for name in ("Empty", "Idle", "Needless") if name in output] == []
    assert "TASK [Changing]" in output
    assert "[WARNING]: Skipped '/no/such/folder'" in output
    assert "\nlocalhost:\n  It's done: 'all'\n  Next, run `x`.\n" in output
    assert "the cause" in output
    assert "*\nfatal: [localhost]: What's wrong.\nWhat to do.\n\nPLAY RECAP" in output


def test_verbosity_brings_every_task_back(run):
    output = run("-v")
    assert [task["name"] for task in TASKS if f"TASK [{task['name']}]" not in output] == []
