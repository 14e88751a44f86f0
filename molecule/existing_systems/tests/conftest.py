"""A lab whose ScyllaDB, Kafka, registry and PostgreSQL belong to someone else."""

import shutil
from pathlib import Path

import psycopg
import pytest
import yaml
from confluent_kafka.admin import AdminClient
from psycopg.conninfo import conninfo_to_dict
from tests.support.lab import own_lab
from tests.support.replication import replication

from messina.provision.kafka import acls, users
from messina.provision.kafka.acls import Grant

PREFIX, PASSWORD = "team.", "given-by-the-owner"
# What docs/existing-systems.md asks of the owners.
IN_POSTGRESQL = (
    f"CREATE ROLE team_pipeline LOGIN PASSWORD '{PASSWORD}'",
    f"CREATE ROLE team_sink LOGIN PASSWORD '{PASSWORD}'",
    "ALTER ROLE team_sink SET synchronous_commit = on",
    "GRANT team_pipeline TO CURRENT_USER",
    "CREATE DATABASE team OWNER team_pipeline ENCODING 'UTF8' TEMPLATE template0",
)
IN_KAFKA = [
    Grant(user, operation, resource, PREFIX, is_prefix=True)
    for user in ("team_pipeline", "team_connect")
    for resource, operations in (
        ("TOPIC", ("READ", "WRITE", "DESCRIBE_CONFIGS")),
        ("GROUP", ("READ",)),
        ("TRANSACTIONAL_ID", ("WRITE",)),
    )
    for operation in operations
] + [Grant("team_connect", "CREATE", "TOPIC", f"{PREFIX}connect-", is_prefix=True)]


class Team:
    """Has only Connect and the pipeline in its own care."""

    def __init__(self, lab, directory):
        self.lab, self.config = lab, directory / "messina.yml"
        self.inventory = shutil.copytree(lab.info["inventory"], directory / "inventory")
        hosts = yaml.safe_load((self.inventory / "hosts.yml").read_text())
        for group in ("kafka", "schema_registry", "postgres"):
            del hosts["all"]["children"][group]
        (self.inventory / "hosts.yml").write_text(yaml.safe_dump(hosts))
        ca = Path(lab.info["cql"]["ca"]).read_text()
        self.variables = {
            "messina_controller_config": str(self.config),
            "scylla_managed": False,
            "messina_outside_scylla": {"ca": ca, "pipeline_user": "team_reader"},
            "messina_outside_kafka": {
                "servers": lab.info["kafka"]["bootstrap.servers"],
                "ca": ca,
                "pipeline_user": "team_pipeline",
                "connect_user": "team_connect",
            },
            "messina_kafka_prefix": PREFIX,
            "messina_kafka_client": {"client.id": "the-team"},
            "messina_topic_defaults": {"replication_factor": 1},
            "messina_outside_registry": {"url": lab.info["registry"]["url"], "ca": ca},
            "messina_outside_postgres": {
                "host": conninfo_to_dict(lab.info["postgres"]["dsn"])["host"],
                "ca": ca,
                "database": "team",
                "pipeline_user": "team_pipeline",
                "sink_user": "team_sink",
            },
        }
        logins = ("scylla_pipeline", "kafka_pipeline", "kafka_connect")
        for login in (*logins, "postgres_pipeline", "postgres_sink"):
            self.variables[f"messina_{login}_password"] = PASSWORD

    def playbook(self, *arguments, **options):
        (self.inventory / "group_vars/all/zz.yml").write_text(yaml.safe_dump(self.variables))
        return self.lab.playbook(*arguments, inventory=self.inventory, **options)

    def messina(self, *words, **options):
        return self.lab.messina(*words, "--config", self.config, **options)

    def sql(self, query):
        with psycopg.connect(self.lab.info["postgres"]["dsn"], dbname="team") as db:
            return db.execute(query).fetchall()


@pytest.fixture(scope="session")
def lab():
    with own_lab("existing") as made:
        yield made


@pytest.fixture(scope="session")
def admin(lab):
    return AdminClient(lab.info["kafka"] | {"enable.metrics.push": False})


@pytest.fixture(scope="session")
def team(lab, admin, tmp_path_factory):
    with psycopg.connect(lab.info["postgres"]["dsn"], autocommit=True) as db:
        if not db.execute("SELECT FROM pg_database WHERE datname = 'team'").fetchall():
            for statement in IN_POSTGRESQL:
                db.execute(statement)
    for user in ("team_pipeline", "team_connect"):
        users.set_password(admin, user, PASSWORD)
    acls.add_grants(admin, IN_KAFKA)
    with lab.cql_cluster() as cluster:
        cluster.connect().execute(
            f"CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {replication()}"
            " AND tablets = {'enabled': false}"
        )
    return Team(lab, tmp_path_factory.mktemp("team"))
