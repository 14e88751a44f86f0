"""Declared readers: what they can do, what they cannot, and what they lose."""

from dataclasses import replace

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege
from tests.formats import sample
from tests.support.promoting import Pipeline, table_of
from tests.support.readers import PASSWORD, estate_on, reader
from tests.support.writes import TABLE, microseconds, moment

from messina.clients.postgres.connection import connect
from messina.config.pipeline import TableSettings
from messina.core.errors import MessinaError
from messina.model.checkpoint import Checkpoint
from messina.model.names import TableName
from messina.pipeline import next_version
from messina.pipeline.history import mending
from messina.pipeline.state import catalog, gaps, migrate

SHAPE = {"p": "*int", "c": "+int", "v": "int"}
ROWS = {"ks.t", "ks_history.t"}
STATIC = {"ks.t_static", "ks_history.t_static", "ks.t_with_static"}
FRESHNESS = {"cdc_metadata.freshness"}


@pytest.fixture
def estate(server):
    with estate_on(server) as made:
        yield made


@pytest.fixture
def pipeline(estate):
    with connect(estate.settings) as db:
        pipeline = Pipeline(db)
        pipeline.reset(table_of(**SHAPE))
        catalog.register(db, replace(table_of(**SHAPE), name=TableName("ks", "secrets")), 0)
        pipeline.promote(pipeline.event(1, p=1, c=1, v=7))
        pipeline.promoter.reach(microseconds(5))
        yield pipeline


def readable(estate, user="analyst"):
    """By trying every table and view of the database."""
    listed = """SELECT format('%I.%I', nspname, relname)
        FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relkind IN ('r', 'v') AND nspname !~ '^(pg_|information_schema)'"""
    found = set()
    with estate.log_in(user) as db:
        for (name,) in db.execute(listed).fetchall():
            try:
                db.execute(f"TABLE {name}")
            except InsufficientPrivilege:
                continue
            found.add(name)
    return found


def test_a_reader_reads_its_tables_and_does_nothing_else(estate, pipeline):
    estate.declare(reader("ks.*", "!ks.secrets"))
    assert readable(estate) == ROWS | FRESHNESS
    assert estate.ask("SELECT v FROM ks_history.t_as_of(%s)", moment(2)) == [(7,)]
    assert estate.ask("SELECT p, c FROM ks.t_changes(NULL)") == [(1, 1)]
    assert estate.ask("SELECT table_name FROM cdc_metadata.freshness") == [("ks.t",)]
    with estate.log_in() as db:
        for refused in (
            "DELETE FROM ks.t",
            "INSERT INTO ks_history.t DEFAULT VALUES",
            "UPDATE cdc_metadata.freshness SET forgotten_at = now()",
            "CREATE TABLE ks.mine ()",
            "CREATE SCHEMA mine",
            "SELECT ks.secrets_changes(NULL)",
        ):
            with pytest.raises(psycopg.Error, match=r"permission denied|cannot update view"):
                db.execute(refused)


def test_a_check_changes_nothing_and_nor_does_a_second_run(estate, pipeline):
    declared = reader("ks.t", schema="models")
    planned = estate.declare(declared, check=True)
    assert not estate.admin.execute("SELECT FROM pg_roles WHERE rolname = 'analyst'").fetchall()
    assert estate.declare(declared) == planned
    assert "ks.t" in planned[1].after["analyst"]
    assert PASSWORD not in repr(planned)
    assert not any(change.changed for change in estate.declare(declared))


def test_a_password_and_a_limit_change(estate, pipeline):
    estate.declare(reader("ks.t"))
    estate.declare(reader("ks.t", password="another", connections=1))
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        estate.log_in()
    with (
        estate.log_in(password="another"),
        pytest.raises(psycopg.OperationalError, match="too many connections"),
    ):
        estate.log_in(password="another")


def test_what_leaves_the_declaration_is_taken_back(estate, pipeline):
    estate.declare(reader("ks", schema="models"))
    session = estate.log_in()
    session.execute("CREATE VIEW models.mine AS TABLE ks.t")
    estate.declare(reader("ks.secrets", schema="models"))
    assert readable(estate) == {"ks.secrets", "ks_history.secrets"} | FRESHNESS
    with pytest.raises(InsufficientPrivilege):
        session.execute("SELECT ks.t_changes(NULL)")

    estate.declare()
    with session, pytest.raises(psycopg.OperationalError):
        session.execute("SELECT pg_sleep(5)")
    with pytest.raises(psycopg.OperationalError):
        estate.log_in()
    granted = "SELECT FROM pg_shdepend WHERE refobjid = 'analyst'::regrole AND deptype = 'a'"
    assert pipeline.query(granted) == []
    assert not any(change.changed for change in estate.declare())

    estate.declare(reader("ks.t", schema="models"))
    assert estate.ask("SELECT v FROM models.mine") == [(7,)]


def test_a_role_of_the_owners_gets_grants_and_keeps_what_it_had(estate, pipeline):
    password = PASSWORD.replace("'", "''")
    estate.admin.execute(f"""CREATE ROLE "Their-own" LOGIN PASSWORD '{password}'""")
    pipeline.query("""GRANT CONNECT ON DATABASE estate TO "Their-own";
        GRANT USAGE ON SCHEMA ks TO "Their-own"; GRANT SELECT ON ks.secrets TO "Their-own\"""")
    with pytest.raises(MessinaError, match="Their-own that Messina did not make"):
        estate.declare(reader("ks.t", name="Their-own", password="taken over"))
    estate.declare({"name": "Their-own", "tables": ["ks.t"]})
    assert readable(estate, "Their-own") == ROWS | {"ks.secrets"} | FRESHNESS
    estate.declare()
    assert readable(estate, "Their-own") == {"ks.secrets"} | FRESHNESS


def test_a_role_that_was_dropped_holds_nothing_up(estate, pipeline):
    estate.admin.execute("CREATE ROLE brief ROLE keeper")
    estate.declare({"name": "brief", "tables": ["ks.t"]})
    pipeline.query("DROP OWNED BY brief")
    estate.admin.execute("DROP ROLE brief")
    pipeline.follow(table_of(**SHAPE, s="~int"))
    estate.declare()
    assert pipeline.query("TABLE cdc_metadata.reader_grants") == []


@pytest.mark.parametrize(
    ("declared", "complaint"),
    [
        ({"name": "nobody", "tables": ["ks"]}, 'no role nobody.*CREATE ROLE "nobody" LOGIN'),
        ({"name": "keeper", "tables": ["ks"]}, "the pipeline's own login"),
        (reader("ks", "!ks.secrts"), r"!ks.secrts.*did you mean !ks.secrets\?"),
        (reader("ks", "!ks.secert*"), r"did you mean !ks.secrets\*\?"),
        (reader("ks", schema="ks_stage"), "The schema ks_stage has the tables of"),
    ],
)
def test_a_mistake_grants_nothing(estate, pipeline, declared, complaint):
    with pytest.raises(MessinaError, match=complaint):
        estate.declare(declared)
    assert pipeline.query("SELECT FROM pg_class WHERE relname = 't' AND relacl IS NOT NULL") == []


def test_a_schema_that_is_anothers_is_left_to_its_owner(estate, pipeline):
    with connect(estate.settings.model_copy(update={"dsn": estate.superuser_dsn})) as db:
        db.execute("CREATE SCHEMA theirs")
    with pytest.raises(MessinaError, match='Have the owner run: GRANT CREATE ON SCHEMA "theirs"'):
        estate.declare(reader("ks.t", schema="theirs"))


def test_a_pattern_that_matches_nothing_is_named(estate, pipeline):
    estate.declare(reader("ks.t", "ks.secret"))
    assert estate.warnings == [
        "The reader analyst has ks.secret, which no replicated table matches"
        " (did you mean ks.secrets?)"
    ]


def test_grants_follow_what_the_services_make_between_runs(estate, pipeline):
    estate.declare(reader("ks.t"))
    pipeline.follow(table_of(**SHAPE, s="~int"))
    assert readable(estate) == ROWS | STATIC | FRESHNESS
    pipeline.follow(table_of(**SHAPE | {"v": "bigint"}, s="~int"))
    assert readable(estate) == ROWS | STATIC | FRESHNESS
    pipeline.query("DROP TABLE ks.t, ks_history.t_static CASCADE")
    mending.begin(pipeline.db, TABLE.name, accept_loss=True)
    assert readable(estate) == ROWS | STATIC | FRESHNESS

    blocked = replace(pipeline.entry, blocked_slices={"0": Checkpoint(microseconds(5))})
    next_version.begin(pipeline.db, blocked, table_of(name="*text", v="int"))
    kept = {"ks.t_v1", "ks_history.t_v1", "ks.t_v1_with_static"}
    kept |= {"ks.t_static_v1", "ks_history.t_static_v1"}
    assert readable(estate) == ROWS | kept | FRESHNESS
    assert estate.ask("SELECT name FROM ks.t_changes(NULL)") == []
    estate.declare(reader("ks.secrets"), reader("ks.t", name="newcomer"))
    assert readable(estate, "newcomer") == ROWS | kept | FRESHNESS
    assert readable(estate) == {"ks.secrets", "ks_history.secrets"} | FRESHNESS


def test_grants_follow_a_table_to_another_schema(estate, pipeline):
    pipeline.follow(table_of(**SHAPE, s="~int"))
    estate.declare(reader("ks.t"))
    moved = TableSettings.model_validate({"name": "ks.t", "replica_table": 'elsewhere."Now"'})
    catalog.move_tables(pipeline.db, TABLE.name, moved.destination)
    estate.declare(reader("ks.t"))
    assert estate.ask('SELECT v FROM elsewhere."Now_with_static"') == [(7,)]
    assert estate.ask('SELECT p FROM elsewhere."Now_changes"(NULL)') == [(1,)]
    assert estate.ask("SELECT has_schema_privilege('ks', 'USAGE')") == [(False,)]


def test_freshness_says_how_far_each_table_is(estate, pipeline):
    def shown(table="ks.t"):
        asked = "SELECT state, complete_until, set_aside FROM cdc_metadata.freshness"
        return estate.ask(f"{asked} WHERE table_name = %s", table)[0]

    estate.declare(reader("ks"))
    pipeline.query("UPDATE cdc_metadata.tables SET watermark = $1", microseconds(5))
    assert shown("ks.secrets") == ("backfilling", None, 0)
    assert shown() == ("following", moment(5), 0)
    lag = "SELECT complete_until + lag - now() FROM cdc_metadata.freshness WHERE lag IS NOT NULL"
    assert abs(estate.ask(lag)[0][0].total_seconds()) < 5

    pipeline.query("ALTER TABLE ks.t ADD CHECK (v > 0)")
    pipeline.promote(pipeline.event(6, p=1, c=1, v=-1))
    gaps.record(pipeline.db, TABLE.name, microseconds(3), microseconds(4), "a test")
    assert shown()[1:] == (moment(3), 1)
    for change, state in (
        ("blocked = 'why'", "blocked"),
        ("paused_at = now()", "paused"),
        ("followed = false", "stopped"),
    ):
        pipeline.query(f"UPDATE cdc_metadata.tables SET {change}")
        assert shown()[0] == state


def test_the_first_releases_database_gets_it_all_beside_a_long_query(estate):
    with connect(estate.settings) as db:
        db.execute((sample.FOLDERS[0] / "postgres.sql").read_text())
        db.execute("""CREATE FUNCTION ks.t_static_changes(timestamptz) RETURNS int RETURN 7;
            REVOKE ALL ON FUNCTION ks.t_static_changes FROM PUBLIC""")
    with connect(estate.settings) as db, connect(estate.settings) as long, long.transaction():
        long.execute("TABLE ks.t; TABLE ks.t_static; TABLE ks_history.t")
        db.execute("SET lock_timeout = '2s'")
        migrate.migrate(db)
        estate.declare(reader("ks.t"))
    assert readable(estate) == ROWS | STATIC | FRESHNESS
    assert estate.ask("SELECT c, owner FROM ks.t_with_static ORDER BY c") == [
        (1, "desk"),
        (2, "desk"),
    ]
    assert estate.ask("SELECT c FROM ks.t_changes(NULL) ORDER BY c") == [(1,), (2,)]
    # The user's own function of that name is neither replaced nor granted.
    assert "cannot make ks.t_static_changes" in estate.warnings[0]
    with pytest.raises(InsufficientPrivilege):
        estate.ask("SELECT ks.t_static_changes(NULL)")
