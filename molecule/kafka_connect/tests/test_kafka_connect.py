"""tests/lab/provision/test_kafka_connector.py sends a record through both plug-ins."""

import httpx
import pytest
from tests.support.lab import hosts_of
from tests.support.services import assert_hidden, assert_supervised

testinfra_hosts = hosts_of("kafka_connect")


@pytest.fixture
def url(host):
    settings = host.file("/etc/kafka-connect/worker.properties").content_string
    address = settings.partition("rest.advertised.host.name=")[2].split()[0]
    return f"https://{address}:8083"


@pytest.fixture
def api(lab, url):
    auth = ("messina", lab.secret("messina_connect_password"))
    with httpx.Client(base_url=url, auth=auth, verify=lab.tls, timeout=60) as client:
        yield client


def test_the_worker_returns_by_itself_and_shows_no_password(lab, host):
    assert_supervised(host, "kafka-connect", "kafka-connect")
    names = ["connect", "kafka_connect", "postgres_sink", "registry"]
    assert_hidden(host, "kafka-connect", *(lab.secret(f"messina_{n}_password") for n in names))


def test_the_worker_is_healthy_and_has_both_plug_ins(api):
    assert api.get("/health").json()["status"] == "healthy"
    plugins = api.get("/connector-plugins", params={"connectorsOnly": False}).json()
    assert {plugin["class"] for plugin in plugins} >= {
        "io.debezium.connector.jdbc.JdbcSinkConnector",
        "io.apicurio.registry.utils.converter.AvroConverter",
    }


def test_the_worker_can_read_but_not_change_its_secrets(lab, host):
    secret = "/etc/kafka-connect/secrets/postgres_sink_password"
    as_worker = "runuser -u kafka-connect --"
    assert host.check_output(f"{as_worker} cat {secret}") == lab.secret(
        "messina_postgres_sink_password"
    )
    assert host.run(f"{as_worker} test -w {secret}").rc == 1
