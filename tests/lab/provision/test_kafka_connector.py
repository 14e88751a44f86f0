import json

import httpx
import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from psycopg.conninfo import conninfo_to_dict
from tests.support.consumer import registry_client

from messina.config.services import HttpSettings
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.provision.kafka import acls, connectors
from messina.provision.kafka.acls import Grant

SECRETS = "/etc/kafka-connect/secrets"
TRUSTSTORE = "value.converter.apicurio.registry.request.ssl.truststore"
SCHEMA = {"type": "record", "name": "Row", "fields": [{"name": "note", "type": "string"}]}


@pytest.fixture
def config(lab, admin, postgres, connect_api, registry_api, name):
    """A sink from a new topic into a new table."""
    admin.create_topics([NewTopic(name, 1)])[name].result(30)
    may_read = [Grant("messina_connect", "READ", "TOPIC", name)]
    acls.add_grants(admin, may_read)
    postgres.execute(f"CREATE TABLE public.{name} (note text)")
    postgres.execute(f"GRANT SELECT, INSERT ON public.{name} TO messina_sink")
    database = conninfo_to_dict(lab.info["postgres"]["dsn"])
    registry = httpx.URL(lab.info["registry"]["url"]).copy_with(path="/apis/registry/v2")
    yield {
        "connector.class": "io.debezium.connector.jdbc.JdbcSinkConnector",
        "topics": name,
        "connection.url": f"jdbc:postgresql://{database['host']}/{database['dbname']}",
        "connection.username": "messina_sink",
        "connection.password": f"${{dir:{SECRETS}:postgres_sink_password}}",
        "collection.name.format": f"public.{name}",
        "value.converter": "io.apicurio.registry.utils.converter.AvroConverter",
        "value.converter.apicurio.registry.url": str(registry),
        "value.converter.apicurio.registry.as-confluent": True,
        "value.converter.apicurio.registry.use-id": "contentId",
        "value.converter.apicurio.registry.headers.enabled": False,
        f"{TRUSTSTORE}.location": "/etc/messina/tls/ca.p12",
        f"{TRUSTSTORE}.type": "PKCS12",
        f"{TRUSTSTORE}.password": "messina",
        "value.converter.apicurio.auth.username": "messina",
        "value.converter.apicurio.auth.password": f"${{dir:{SECRETS}:registry_password}}",
    }
    connect_api.delete(f"/connectors/{name}")
    postgres.execute(f"DROP TABLE public.{name}")
    acls.remove_grants(admin, may_read)


@pytest.fixture
def ensure(connect_option, name):
    def run(check=False, **entry):
        wanted = [connectors.declare({"name": name, **entry})]
        return connectors.ensure(HttpSettings(**connect_option), wanted, check=check)

    return run


def produce(lab, topic, note):
    encode = AvroSerializer(registry_client(lab), json.dumps(SCHEMA))
    producer = Producer(lab.info["kafka"])
    producer.produce(topic, encode({"note": note}, SerializationContext(topic, MessageField.VALUE)))
    assert producer.flush(30) == 0


def eventually(observe):
    for _ in attempts(60):
        if found := observe():
            return found
    pytest.fail("It did not happen within a minute.")


def states(connect_api, name):
    status = connect_api.get(f"/connectors/{name}/status").json()
    return [part["state"] for part in (status["connector"], *status["tasks"])]


def test_check_then_apply_then_repeat(
    lab, module, connect_option, connect_api, postgres, config, name
):
    task = {"connect": connect_option, "connectors": [{"name": name, "config": config}]}

    assert module("kafka_connector", task, check=True)["changed"]
    assert name not in connect_api.get("/connectors").json()

    assert module("kafka_connector", task)["changed"]
    assert states(connect_api, name) == ["RUNNING", "RUNNING"]
    produce(lab, name, "héllo")
    assert eventually(lambda: postgres.execute(f"TABLE public.{name}").fetchall()) == [("héllo",)]

    repeated = module("kafka_connector", task)
    assert not repeated["changed"]
    assert not repeated.get("failed")


def test_notices_a_removed_setting_and_removes_the_connector(ensure, connect_api, config, name):
    ensure(config=config | {"batch.size": 7})

    assert ensure(config=config).before[name]["config"]["batch.size"] == "7"
    assert "batch.size" not in connect_api.get(f"/connectors/{name}/config").json()

    assert ensure(state="absent", check=True).changed
    assert name in connect_api.get("/connectors").json()
    assert ensure(state="absent").changed
    assert name not in connect_api.get("/connectors").json()
    assert not ensure(state="absent").changed


@pytest.mark.parametrize("check", [True, False])
def test_invalid_settings_are_never_stored(ensure, connect_api, config, name, check):
    with pytest.raises(MessinaError, match=r"tasks\.max"):
        ensure(config=config | {"tasks.max": "many"}, check=check)
    assert name not in connect_api.get("/connectors").json()


def test_restarts_a_failed_task(lab, ensure, connect_api, postgres, config, name):
    config |= {"flush.max.retries": 0}
    ensure(config=config)
    postgres.execute(f"ALTER TABLE public.{name} ADD CONSTRAINT refuse CHECK (false)")
    produce(lab, name, "kept")
    eventually(lambda: "FAILED" in states(connect_api, name))

    assert ensure(config=config, check=True).before[name]["state"] == "FAILED"
    assert "FAILED" in states(connect_api, name)

    postgres.execute(f"ALTER TABLE public.{name} DROP CONSTRAINT refuse")
    assert ensure(config=config).changed
    assert eventually(lambda: postgres.execute(f"TABLE public.{name}").fetchall()) == [("kept",)]


@pytest.mark.long
def test_the_inventory_declares_topics_and_connectors(lab, admin, connect_api, config, name):
    variables = {
        "messina_topic_defaults": {"partitions": 2},
        "messina_topics": [{"name": f"{name}-audit"}],
        "messina_connectors": [{"name": name, "config": config}],
    }
    run = lab.playbook("site.yml", "--tags", "topics,connectors", variables=variables)
    assert run.changed == 3  # the ACLs, the topic and the connector
    assert len(admin.list_topics(timeout=30).topics[f"{name}-audit"].partitions) == 2
    assert connect_api.get(f"/connectors/{name}/status").json()["tasks"][0]["state"] == "RUNNING"
