"""The shared role, on the host where no service runs Messina's own code."""

import json

import pytest

import messina

HOST = "stream1"
VENV = "/opt/messina/venv"


@pytest.fixture
def entry_point(lab, tmp_path):
    def run(tasks_from, *arguments, **options):
        role = {"name": "messina.stack.messina", "tasks_from": tasks_from}
        play = {"hosts": HOST, "gather_facts": False, "tasks": [{"import_role": role}]}
        (tmp_path / "role.yml").write_text(json.dumps([play]))
        return lab.playbook(tmp_path / "role.yml", *arguments, **options)

    return run


@pytest.fixture
def sleeper(lab, name):
    unit = f"/etc/systemd/system/{name}.service"
    text = "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    lab.exec(HOST, "tee", unit, input=text)
    yield name
    lab.exec(HOST, "systemctl", "disable", "--now", name)
    lab.exec(HOST, "rm", "-f", unit, f"/run/{name}", f"/var/lib/messina-started/{name}")


def test_an_interrupted_install_heals_and_leaves_the_dependencies(lab, entry_point):
    packages = f"{VENV}/lib/python3*/site-packages"
    identify = ("sh", "-c", f"stat --format=%y {packages}/httpx/__init__.py")
    dependency = lab.exec(HOST, *identify).stdout
    damage = f"sed -i 2d {VENV}/installed; rm -r {packages}/messina/cli {packages}/messina-*/RECORD"
    lab.exec(HOST, "sh", "-ec", damage)

    assert entry_point("main", "--check").changed == 1
    assert lab.exec(HOST, "messina", "--version", check=False).returncode != 0

    entry_point("main")
    assert lab.exec(HOST, "messina", "--version").stdout.strip() == messina.__version__
    assert lab.exec(HOST, *identify).stdout == dependency


def test_a_service_restarts_for_a_change_that_an_earlier_run_made(lab, entry_point, sleeper):
    def converge():
        variables = {"_messina_service": sleeper, "_messina_service_files": [f"/run/{sleeper}"]}
        changed = entry_point("service", variables=variables).changed
        return changed, lab.exec(HOST, "systemctl", "show", "-P", "MainPID", sleeper).stdout

    lab.exec(HOST, "tee", f"/run/{sleeper}", input="old")
    _, first = converge()
    assert converge() == (0, first)

    lab.exec(HOST, "tee", f"/run/{sleeper}", input="new")
    assert converge()[1] not in (first, "0\n")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"messina_kafka_admin_password": ""}, "messina_kafka_admin_password."),
        ({"messina_registry_password": 'sesame"'}, "messina_registry_password:"),
        ({"messina_tables": [{"name": "no_keyspace"}]}, "'no_keyspace' is not a table name"),
    ],
)
def test_a_bad_inventory_is_refused(entry_point, variables, message):
    run = entry_point("validate", variables=variables, check=False)
    assert run.returncode != 0
    assert message in " ".join(run.output.replace("''", "'").split())
    assert "sesame" not in run.output
