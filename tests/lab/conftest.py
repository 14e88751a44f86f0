"""One lab for all these tests, converged once. If it cannot start, they fail."""

import os

import psycopg
import pytest
from tests.support.lab import Lab

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def lab():
    lab = Lab()
    lab.command("up")
    if os.environ.get("MESSINA_LAB_CONVERGED") != "1":
        lab.playbook("site.yml")
    return lab


# Connections last one test, because some tests reboot the hosts.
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
