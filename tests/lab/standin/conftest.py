import json
import uuid

import pytest
from cassandra.cluster import EXEC_PROFILE_DEFAULT
from cassandra.query import dict_factory
from tests.support import reference as reference_files
from tests.support.node import Node


@pytest.fixture
def node(lab):
    return Node(lab)


@pytest.fixture(scope="module")
def session(lab):
    with lab.cql_cluster() as cluster:
        cluster.schema_metadata_enabled = False  # refreshing it slows each schema change
        yield cluster.connect()


@pytest.fixture
def run(session):
    """Execute a statement, and return its rows as dicts with the columns' own names."""
    profile = session.execution_profile_clone_update(
        session.get_execution_profile(EXEC_PROFILE_DEFAULT), row_factory=dict_factory
    )
    return lambda *statement: list(session.execute(*statement, execution_profile=profile))


@pytest.fixture(scope="module")
def make_keyspace(lab, session):
    names = []

    def make(options=""):
        name = f"standin_{uuid.uuid4().hex[:10]}"
        replication = "{'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
        session.execute(f"CREATE KEYSPACE {name} WITH replication = {replication} {options}")
        names.append(name)
        return name

    yield make
    for name in names:
        session.execute(f"DROP KEYSPACE IF EXISTS {name}")
        if lab.has_node:
            Node(lab).call("DELETE", "/storage_service/snapshots", kn=name)


@pytest.fixture(scope="module")
def tablets(lab, make_keyspace):
    """It has vnodes on a release whose tablets lack CDC."""
    return make_keyspace(f"AND tablets = {{'enabled': {json.dumps(lab.server.has_tablets)}}}")


@pytest.fixture(scope="module")
def vnodes(make_keyspace):
    return make_keyspace("AND tablets = {'enabled': false}")


@pytest.fixture
def make_table(session, tablets):
    """Create a table from what follows its name in CQL, and return that name."""

    def make(definition, keyspace=tablets):
        name = f"{keyspace}.t_{uuid.uuid4().hex[:8]}"
        session.execute(f"CREATE TABLE {name} {definition}")
        return name

    return make


@pytest.fixture
def reference():
    return reference_files.directory()
