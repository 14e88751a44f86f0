"""The plugins that stand for Ansible's modules must notice all that those would correct."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tests.support.lab import REPOSITORY

from messina.provision import probes

DRIFTS = {
    "content": lambda path: path.write_text("it's $other\n"),
    "newline": lambda path: path.write_text(path.read_text() + "\n"),
    "mode": lambda path: path.chmod(0o644),
    "missing": lambda path: path.unlink(),
    "none": lambda path: None,
}


def play(directory, tasks, *options):
    """Return each task's result, and how many modules Ansible started."""
    playbook = directory / "play.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), playbook, "-vvv", *options],
        cwd=REPOSITORY,
        env=os.environ | {"ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json"},
        input="",
        capture_output=True,
        text=True,
        timeout=180,
    )
    report, _ = json.JSONDecoder().raw_decode(done.stdout, done.stdout.index('{\n    "custom'))
    results = [task["hosts"]["localhost"] for task in report["plays"][0]["tasks"]]
    return results, done.stdout.count("Using module file")


def test_files_are_corrected_after_each_drift_and_otherwise_start_no_module(tmp_path):
    (tmp_path / "t.j2").write_text("{% if true %}\n{{ 1 + 1 }} é\n{% endif %}\n")
    made = tmp_path / "it's here"
    tasks = [
        {"messina.stack._directory": {"path": str(made), "state": "directory", "mode": "0750"}}
    ]
    for name in DRIFTS:
        file = {"dest": f"{made}/{name}", "mode": "0640"}
        if name == "newline":
            tasks.append({"messina.stack._template": {"src": "t.j2", **file}})
        else:
            tasks.append({"messina.stack._copy": {"content": "it's $here", **file}})
    play(tmp_path, tasks)
    results, modules = play(tmp_path, tasks)
    assert (any(result["changed"] for result in results), modules) == (False, 0)

    made.chmod(0o700)
    for name, drift in DRIFTS.items():
        drift(made / name)
    results, modules = play(tmp_path, tasks)
    assert [result["changed"] for result in results] == [True] * len(DRIFTS) + [False]
    assert modules
    assert {path.stat().st_mode & 0o777 for path in made.iterdir()} == {0o640}
    assert {path.read_text() for path in made.iterdir()} == {"it's $here", "2 é\n"}


def test_a_query_gives_what_the_command_module_gives(tmp_path):
    scripts = ["printf 'a\\r\\n\\n é \\n'; echo noise >&2", "true", "echo no; exit 3"]
    tasks = [
        {module: {"argv": ["sh", "-c", script]}, "failed_when": False}
        for module in ("messina.stack._query", "ansible.builtin.command")
        for script in scripts
    ]
    results, modules = play(tmp_path, tasks)
    found = [(result["rc"], result["stdout"], result["stdout_lines"]) for result in results]
    assert found[: len(scripts)] == found[len(scripts) :]
    assert modules == len(scripts) + 1


USER = {"name": "k", "home": "/none", "shell": "/bin/x", "system": True, "create_home": False}
UNIT = {"name": "k", "state": "started", "enabled": True, "daemon_reload": False}
FOLDER = {"path": "/k", "state": "directory", "mode": "0750", "owner": "root", "group": "k"}


@pytest.mark.parametrize(
    ("probe", "right", "wrong"),
    [
        (probes.user(USER), "Welcome\r\nk:x:9:9::/none:/bin/x\r\n", "k:x:9:9::/none:/bin/sh"),
        (probes.directory(FOLDER), "41e8 root k", "41e8 k k"),
        (probes.directory(FOLDER), "41e8 root k", "41e8 root kk"),
        (probes.directory(FOLDER), "41e8 root k", "a1ff root k"),
        (
            probes.package({"name": "k", "install_recommends": False, "fail_on_autoremove": True}),
            "installed",
            "not-installed",
        ),
        (probes.service(UNIT), "enabled\nactive", "enabled\ninactive"),
        (probes.service(UNIT), "enabled\nactive", "enabled-runtime\nactive"),
        (probes.service({"name": "k", "masked": True}), "masked\ninactive", "disabled\ninactive"),
    ],
)
def test_only_the_exact_state_spares_the_module(probe, right, wrong):
    assert (probe.result(right), probe.result(wrong)) == ({"changed": False}, None)


@pytest.mark.parametrize(
    "change", [{"state": "restarted"}, {"daemon_reload": True}, {"enabled": False}]
)
def test_what_no_probe_can_vouch_for_is_left_to_the_module(change):
    assert probes.service(UNIT | change) is None
