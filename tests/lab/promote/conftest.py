"""Promote alone, on a PostgreSQL database of its own. These tests take a second each."""

import json

import pytest
from psycopg.conninfo import make_conninfo
from tests.support.promoting import Pipeline

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings


@pytest.fixture(scope="module")
def database(lab):
    dsn = lab.info["postgres"]["dsn"]
    with connect(PostgresSettings(dsn=dsn)) as admin:
        admin.execute("DROP DATABASE IF EXISTS promote_test WITH (FORCE)")
        admin.execute("CREATE DATABASE promote_test")
        admin.execute("ALTER DATABASE promote_test SET synchronous_commit = off")
        yield PostgresSettings(dsn=make_conninfo(dsn, dbname="promote_test"))
        admin.execute("DROP DATABASE promote_test WITH (FORCE)")


@pytest.fixture
def pipeline(database):
    with connect(database) as db:
        yield Pipeline(db)


@pytest.fixture
def messina(lab, database, tmp_path):
    """Runs a command on that database. Gives its status and JSON, or with `text` its output."""
    config = tmp_path / "messina.yml"
    settings = {"postgres": {"dsn": database.dsn}, "tables": [{"name": "ks.t"}]}
    config.write_text(json.dumps(settings))

    def run(*words, text=False):
        done = lab.messina(*words, "--config", config, *[] if text else ["--json"], check=False)
        return done.returncode, done.stdout + done.stderr if text else json.loads(done.stdout)

    return run
