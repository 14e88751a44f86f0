"""Fixtures that connect to the lab. Each lasts one test, because some tests reboot the hosts."""

import psycopg
import pytest


@pytest.fixture
def cql(lab):
    """A driver session, as admin."""
    with lab.cql_cluster() as cluster:
        yield cluster.connect()


@pytest.fixture
def postgres(lab):
    """A connection to the database `messina`, as the administrator."""
    dsn = lab.info["postgres"]["dsn"]
    with psycopg.connect(dsn, autocommit=True, connect_timeout=30) as connection:
        yield connection
