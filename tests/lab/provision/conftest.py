"""Runs one module on the pipeline host, and gives independent clients to see what it did."""

import json
import ssl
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
def shared_ca(lab):
    """A path that holds the lab's authority both here and on the host where modules run."""
    path = lab.info["cql"]["ca"]
    lab.exec("warehouse1", "install", "-D", "/etc/messina/tls/ca.pem", path)
    return path


@pytest.fixture(scope="session")
def kafka_option(lab, shared_ca):
    client = lab.info["kafka"] | {"ssl.ca.location": shared_ca}
    return {"password": client.pop("sasl.password"), "client": client}


@pytest.fixture(scope="session")
def registry_option(lab, shared_ca):
    return lab.info["registry"] | {"ca": shared_ca}


@pytest.fixture(scope="session")
def connect_option(lab, shared_ca):
    address = httpx.URL(lab.info["registry"]["url"]).host
    password = lab.secret("messina_connect_password")
    return {
        "url": f"https://{address}:8083",
        "user": "messina",
        "password": password,
        "ca": shared_ca,
    }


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
    trusted = ssl.create_default_context(cafile=option["ca"])
    return httpx.Client(base_url=option["url"], auth=auth, verify=trusted, timeout=60)
