import json

import pytest
import yaml
from tests.support.archive import back_up_under_the_archive
from tests.support.replication import new_keyspace

ROWS = 20


@pytest.fixture(scope="package")
def keyspace(lab):
    """Two tables that are replicated, reconciled and backed up."""
    with new_keyspace(lab) as keyspace, lab.cql_cluster() as cluster:
        cql = cluster.connect(keyspace.name)
        for table in ("ledger", "other"):
            cql.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, v int)")
            for key in range(ROWS):
                cql.execute(f"INSERT INTO {table} (id, v) VALUES ({key}, 0)")
        keyspace.replicate("ledger", "other")
        lab.messina("wait")
        back_up_under_the_archive(lab, *map(keyspace.topic, ("ledger", "other")))
        lab.messina("reconcile")
        yield keyspace


@pytest.fixture
def query(lab):
    def ask(expression):
        answer = prometheus.get("/api/v1/query", params={"query": expression})
        return answer.raise_for_status().json()["data"]["result"]

    with lab.prometheus() as prometheus:
        yield ask


@pytest.fixture
def doctor(lab, tmp_path):
    """Runs it with sections of the configuration changed, or with None left out."""

    def run(*options, **sections):
        settings = yaml.safe_load(lab.config.read_text())
        for name, section in sections.items():
            settings[name] = settings[name] | section if isinstance(section, dict) else section
        (config := tmp_path / "messina.yml").write_text(yaml.safe_dump(settings))
        done = lab.messina("doctor", "--json", "--config", config, *options, check=False)
        found = json.loads(done.stdout)
        assert done.returncode == (0 if found["ok"] else 1), done.stderr
        assert all(check["fix"] for check in found["checks"] if check["problem"])
        return Report(found["checks"])

    return run


class Report(list):
    @property
    def problems(self):
        return {(c["subject"], c["name"]): c["problem"] for c in self if c["problem"]}
