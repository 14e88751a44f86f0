"""A server that someone else has set up less safely than the role would."""

import re

import pytest
from psycopg.conninfo import make_conninfo

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.health.doctor import safety_checks
from messina.provision.tables.replicated import require_utf8


def test_doctor_names_a_server_that_does_not_sync(database):
    found, _ = safety_checks.check(Settings(postgres=database))  # the tests' server does not
    assert (found.subject, "With fsync off" in found.problem) == ("PostgreSQL", True)
    assert safety_checks.check(Settings(postgres=database, profile="development")) == []


def test_doctor_fails_a_sink_that_commits_early_until_its_advice_is_taken(database, pipeline):
    def verdict():
        return safety_checks.check(Settings(postgres=database))[1]

    db = pipeline.db
    db.execute('CREATE ROLE "a sink"; CREATE TABLE staged (); GRANT INSERT ON staged TO "a sink"')
    assert verdict().ok
    db.execute("ALTER DATABASE promote_test SET synchronous_commit = off")
    found = verdict()
    assert not found.ok
    db.execute(re.search("ALTER .*;", found.fix)[0])
    assert verdict().ok
    db.execute('DROP TABLE staged; DROP ROLE "a sink"; ALTER DATABASE promote_test RESET ALL')


def test_a_database_in_latin1_is_refused(database):
    latin = PostgresSettings(dsn=make_conninfo(database.dsn, dbname="latin"))
    with connect(database) as admin:
        require_utf8(admin)
        admin.execute("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        with pytest.raises(MessinaError, match="stores LATIN1"), connect(latin) as db:
            require_utf8(db)
        admin.execute("DROP DATABASE latin WITH (FORCE)")


def test_no_password_goes_to_another_machine_without_tls(database):
    # The tests' server has no TLS. This spelling of its address is not known for loopback.
    elsewhere = make_conninfo(database.dsn, host="127.1")
    with (
        pytest.raises(MessinaError, match="sslmode=disable"),
        connect(PostgresSettings(dsn=elsewhere)),
    ):
        pass
    with connect(PostgresSettings(dsn=make_conninfo(elsewhere, sslmode="disable"))):
        pass
