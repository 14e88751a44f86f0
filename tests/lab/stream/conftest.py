"""Runs one module on the pipeline host, and gives independent clients to see what it did."""

import json
import uuid

import httpx
import pytest
from confluent_kafka.admin import AdminClient


@pytest.fixture
def name():
    return f"test_{uuid.uuid4().hex[:12]}"


@pytest.fixture
def module(lab, tmp_path):
    def run(module_name, arguments, *, check=False):
        task = {f"messina.stack.{module_name}": arguments, "ignore_errors": True}
        play = {
            "hosts": "pipeline",
            "gather_facts": False,
            "vars": {"ansible_python_interpreter": "/opt/messina/venv/bin/python"},
            "tasks": [task],
        }
        playbook = tmp_path / "task.yml"
        playbook.write_text(json.dumps([play]))
        done = lab.run(
            *("ansible-playbook", "--inventory", lab.info["inventory"], playbook, "--diff"),
            *(["--check"] if check else []),
            env={"ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json"},
        )
        [result] = json.loads(done.stdout)["plays"][0]["tasks"][0]["hosts"].values()
        return result

    return run


@pytest.fixture(scope="session")
def kafka_option(lab):
    client = dict(lab.info["kafka"])
    return {"password": client.pop("sasl.password"), "client": client}


@pytest.fixture(scope="session")
def registry_option(lab):
    return {key: lab.info["registry"][key] for key in ("url", "user", "password")}


@pytest.fixture(scope="session")
def connect_option(lab):
    address = httpx.URL(lab.info["registry"]["url"]).host
    password = lab.secret("messina_connect_password")
    return {"url": f"http://{address}:8083", "user": "messina", "password": password}


@pytest.fixture
def admin(lab, name):
    """Deletes the topics whose names begin with this test's `name`."""
    client = AdminClient(lab.info["kafka"])
    yield client
    if ours := [topic for topic in client.list_topics(timeout=30).topics if topic.startswith(name)]:
        for answer in client.delete_topics(ours, request_timeout=30).values():
            answer.result()


@pytest.fixture
def registry_api(registry_option, name):
    with _client(registry_option) as client:
        yield client
        client.delete(f"/subjects/{name}-value")
        client.delete(f"/subjects/{name}-value?permanent=true")


@pytest.fixture
def connect_api(connect_option, name, admin):
    with _client(connect_option) as client:
        yield client
        client.delete(f"/connectors/{name}")


def _client(option):
    auth = (option["user"], option["password"])
    return httpx.Client(base_url=option["url"], auth=auth, timeout=60)
