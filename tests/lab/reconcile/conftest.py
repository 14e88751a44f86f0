"""Comparing needs only ScyllaDB and PostgreSQL, so these tests wait for no pipeline."""

import pytest
from psycopg.conninfo import make_conninfo
from tests.support.comparing import Tables
from tests.support.replication import replication

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings

NAME = "reconcile_test"


@pytest.fixture(scope="package")
def tables(lab):
    dsn = lab.info["postgres"]["dsn"]
    with connect(PostgresSettings(dsn=dsn)) as admin, lab.cql_cluster() as cluster:
        admin.execute(f"DROP DATABASE IF EXISTS {NAME} WITH (FORCE)")
        admin.execute(f"CREATE DATABASE {NAME}")
        admin.execute(f"ALTER DATABASE {NAME} SET timezone = 'Asia/Tokyo'")
        cql = cluster.connect()
        cql.execute(f"DROP KEYSPACE IF EXISTS {NAME}")
        cql.execute(f"CREATE KEYSPACE {NAME} WITH replication = {replication()}")
        cql.set_keyspace(NAME)
        made = Tables(lab, cql, make_conninfo(dsn, dbname=NAME))
        with made.db:
            yield made
        cql.execute(f"DROP KEYSPACE {NAME}", timeout=180)
        admin.execute(f"DROP DATABASE {NAME} WITH (FORCE)")


@pytest.fixture
def numbered(tables):
    """Makes a pair of tables `(id, v)` in which v is the id as text, from each side's ids."""

    def make(source_ids, target_ids):
        rows = ([(n, str(n)) for n in ids] for ids in (source_ids, target_ids))
        definition = "(id int PRIMARY KEY, v text)"
        return tables.pair(definition, definition, "id, v", *rows)

    return make
