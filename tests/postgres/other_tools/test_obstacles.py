"""What a copy cannot take is named before the first write, and is never taken for a race."""

import logging
import secrets

import pytest
from psycopg.conninfo import make_conninfo
from tests.support.memory_source import outcome
from tests.support.promoting import Pipeline

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.core.errors import ExitStatus, MessinaError
from messina.pipeline.compare.mirror import of_replica

ALL = {"inserted": 1, "updated": 1, "deleted": 1}


@pytest.fixture
def damaged(pair_of):
    """1 is equal, 2 is missing, 3 differs and 4 is extra."""

    def make(in_sql="(id int PRIMARY KEY, v int)"):
        pair = pair_of(in_sql, id="*int", v="int")
        pair.put((1, 1), (2, 2), (3, 3))
        pair.sql("INSERT INTO {t} (id, v) OVERRIDING SYSTEM VALUE VALUES (1, 1), (3, 0), (4, 4)")
        return pair

    return make


@pytest.fixture
def log_in(db, database):
    """Has a pair's commands run as a login with these privileges on its table."""
    role, password = f"login_{secrets.token_hex(4)}", secrets.token_hex()
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")

    def use(pair, privileges, *, may_keep_audit=True):
        pair.reconcile()
        pair.sql(f"GRANT {privileges} ON {pair.against} TO {role}")
        for what in ("SCHEMA", "ALL TABLES IN SCHEMA", "ALL SEQUENCES IN SCHEMA") * may_keep_audit:
            pair.sql(f"GRANT ALL ON {what} cdc_metadata TO {role}")
        dsn = make_conninfo(database.dsn, user=role, password=password)
        pair.postgres = PostgresSettings(dsn=dsn)
        return role

    yield use
    db.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def assert_named(pair, failing, *words):
    """By reconcile, by a dry run, and by the repair while the table is still as it was."""
    before, rows_when_told = pair.rows(), []
    expected = {name: 1 for name in ALL if name not in failing} | {"failed": len(failing)}
    report, planned = pair.reconcile(), pair.repair(dry_run=True)
    assert (outcome(planned), pair.rows()) == (expected, before)

    handler, logger = logging.Handler(), logging.getLogger("messina")
    handler.emit = lambda _: rows_when_told.append(pair.rows())
    logger.addHandler(handler)
    try:
        done = pair.repair()
    finally:
        logger.removeHandler(handler)
    assert (outcome(done), done.exit_status) == (expected, ExitStatus.DATA_PROBLEM)
    assert rows_when_told == [before] * len(done.obstacles)
    assert report.obstacles == planned.obstacles == done.obstacles
    assert set(done.errors) == set(done.obstacles)
    assert [word for word in words if word not in " ".join(done.obstacles)] == []


def test_a_materialized_view(damaged):
    pair = damaged()
    pair.view("TABLE {t}", "MATERIALIZED VIEW")
    assert_named(pair, ALL, "cannot change materialized view", "refresh it")
    pair.sql("REFRESH MATERIALIZED VIEW {t}_view WITH NO DATA")
    with pytest.raises(MessinaError, match=r"has not been populated\. Refresh it"):
        pair.reconcile()


def test_a_view_that_cannot_be_written(damaged):
    pair = damaged()
    pair.view("SELECT id, max(v) AS v FROM {t} GROUP BY id")
    assert_named(pair, ALL, "cannot insert into view", "Name the table behind it")


def test_a_view_of_messinas_own_replica(damaged, db):
    pair = damaged()
    Pipeline(db).reset(pair.table)
    pair.view("SELECT id, v FROM ks.t")
    pair.reconcile()
    assert "it shows what Messina has copied from ks.t" in pair.repair().errors[0]


@pytest.mark.parametrize(
    ("privileges", "failing", "words"),
    [
        ("SELECT", ALL, ["login INSERT", "login UPDATE", "login DELETE"]),
        ("SELECT, INSERT, UPDATE", ["deleted"], ["permission denied", "login DELETE"]),
        ("SELECT, INSERT, DELETE, UPDATE (id)", ["updated"], ["cannot update v in"]),
        ("SELECT, INSERT (id), DELETE, UPDATE", ["inserted"], ["login INSERT"]),
    ],
)
def test_a_missing_privilege(damaged, log_in, privileges, failing, words):
    log_in(pair := damaged(), privileges)
    assert_named(pair, failing, *words)


def test_a_sequence_that_the_login_may_not_use(damaged, log_in):
    pair = damaged("(id int, v int, n serial, m int GENERATED ALWAYS AS IDENTITY)")
    role = log_in(pair, "ALL")
    assert_named(pair, ["inserted"], "_n_seq. Grant this login USAGE")
    pair.sql(f"GRANT USAGE ON {{t}}_n_seq TO {role}")
    assert outcome(pair.repair()) == {"inserted": 1}


def test_a_login_that_cannot_read_or_keep_the_audit_tables(damaged, log_in):
    log_in(pair := damaged(), "SELECT", may_keep_audit=False)
    with pytest.raises(MessinaError, match="Cannot keep the audit tables"):
        pair.reconcile()
    log_in(pair := damaged(), "INSERT")
    with pytest.raises(MessinaError, match=r"permission denied.*needs SELECT"):
        pair.reconcile()


@pytest.mark.parametrize("through_a_view", [False, True])
def test_a_column_that_needs_a_value_and_has_no_default(damaged, through_a_view):
    pair = damaged(
        "(old int, id int, v int, _raw_id text NOT NULL DEFAULT '', at date NOT NULL DEFAULT now())"
    )
    pair.sql("ALTER TABLE {t} DROP old, ALTER _raw_id DROP DEFAULT")
    if through_a_view:
        pair.view("SELECT v, id FROM {t}")
    assert_named(pair, ["inserted"], "no value for _raw_id, and", "Add a default")
    pair.sql("""
        CREATE FUNCTION {t}_fill() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN NEW._raw_id = 'x'; RETURN NEW; END $$;
        CREATE TRIGGER fill BEFORE INSERT ON {t} FOR EACH ROW EXECUTE FUNCTION {t}_fill()
    """)
    assert outcome(pair.repair()) == {"inserted": 1}


def test_identity_columns(damaged):
    pair = damaged("(id int GENERATED ALWAYS AS IDENTITY, v int GENERATED ALWAYS AS IDENTITY)")
    assert_named(pair, ["updated"], "cannot update", "GENERATED BY DEFAULT")
    assert pair.rows() == [(1, 1), (2, 2), (3, 0)]


@pytest.mark.parametrize("through_a_view", [False, True])
def test_a_computed_column_follows_the_others(pair_of, through_a_view):
    twice = "" if through_a_view else ", twice int NOT NULL GENERATED ALWAYS AS (2 * v) STORED"
    pair = pair_of(f"(id int, v int{twice})", id="*int", v="int", twice="int")
    if through_a_view:
        pair.view("SELECT *, 2 * v AS twice FROM {t}")
    pair.put((1, 1, 2), (2, 2, 4), (3, 3, -1), (4, 4, -1))
    pair.sql("INSERT INTO {t} VALUES (2, 0), (3, 3)")
    assert "PostgreSQL computes it" in pair.reconcile().obstacles[0]
    done = pair.repair()
    assert outcome(done) == {"inserted": 1, "updated": 1, "failed": 2}
    assert done.errors == done.obstacles
    assert pair.rows("id, v") == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize(
    ("cql", "sql", "first", "second"),
    [
        ("text", "citext PRIMARY KEY", "Ann", "ann"),
        ("text", "text COLLATE any_case", "Ann", "ann"),
        ("text", "char(3) PRIMARY KEY", "a", "a "),
        ("text", "uuid PRIMARY KEY", "00000000-0000-0000-0000-00000000000a", "0" * 31 + "A"),
        ("double", "float8 PRIMARY KEY", 0.0, -0.0),
    ],
)
def test_two_keys_that_postgresql_takes_for_one(pair_of, cql, sql, first, second):
    pair = pair_of(f"(id {sql}, v int)", id=f"*{cql}", v="int")
    pair.put((first, 1), (second, 2))
    pair.sql(f"INSERT INTO {{t}} VALUES ('{first}', 1)")
    report = pair.reconcile()
    assert (report.missing, report.differences) == (1, 1)
    assert "can make two keys equal" in report.obstacles[0]
    for done in (pair.repair(dry_run=True), pair.repair()):
        assert outcome(done) == {"failed": 1}
        assert "takes two of the source's keys for one" in done.errors[0]
    assert pair.rows("v") == [(1,)]


def test_two_such_keys_that_are_both_missing_and_one_in_the_wrong_case(pair_of):
    pair = pair_of("(id citext PRIMARY KEY, v int)", id="*text", v="int")
    pair.put(("Ann", 1), ("ann", 1), ("Bob", 2))
    pair.sql("INSERT INTO {t} VALUES ('BOB', 0)")
    pair.reconcile()
    assert outcome(pair.repair()) == {"inserted": 2, "healed": 1, "failed": 1}
    assert pair.rows()[1] == ("Bob", 2)


@pytest.mark.parametrize("index", ["(id)", "(lower(id), c)", "(id) INCLUDE (c)"])
def test_a_unique_index_on_less_than_the_key(pair_of, index):
    pair = pair_of("(id text, c int)", id="*text", c="+int")
    pair.sql(f"CREATE UNIQUE INDEX ON {{t}} {index}; INSERT INTO {{t}} VALUES ('a', 1)")
    pair.put(("a", 1), ("A", 1) if "lower" in index else ("a", 2))
    assert "has less than the source's key" in pair.reconcile().obstacles[0]
    assert outcome(pair.repair()) == {"failed": 1}


@pytest.mark.parametrize(
    "guard",
    [
        "TRIGGER guard BEFORE {0} ON {{t}} FOR EACH ROW EXECUTE FUNCTION {{t}}_drop()",
        "RULE guard_{0} AS ON {0} TO {{t}} DO INSTEAD NOTHING",
    ],
    ids=["trigger", "rule"],
)
def test_a_write_that_is_discarded_is_no_race(damaged, guard):
    pair = damaged()
    pair.sql(
        "CREATE FUNCTION {t}_drop() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'"
    )
    for write in ("INSERT", "UPDATE", "DELETE"):
        pair.sql(f"CREATE {guard.format(write)}".replace("guard ", f"guard_{write} "))
    pair.reconcile()
    done = pair.repair()
    assert outcome(done) == {"failed": 3}
    assert ["Look for a trigger or a rule" in error for error in done.errors] == [True]


def test_any_other_refusal_fails_its_row_alone(pair_of):
    pair = pair_of("(id text PRIMARY KEY)", id="*text")
    pair.put(("short",), (secrets.token_hex(9000),))
    pair.reconcile()
    done = pair.repair()
    assert outcome(done) == {"inserted": 1, "failed": 1}
    assert "index row" in done.errors[0]


def test_a_table_that_is_locked_against_writes(damaged, db):
    pair = damaged()
    with db.transaction():
        pair.sql("LOCK {t} IN SHARE MODE")
        assert pair.reconcile().differences == 3
        assert "has locked" in pair.repair().inconclusive


def test_a_key_that_its_column_cannot_hold_is_missing(pair_of):
    pair = pair_of("(id uuid)", id="*text")
    pair.put(("no UUID",))
    assert pair.found("id=no UUID") == pair.found() == [("missing", "no UUID")]


@pytest.mark.parametrize("through_a_view", [False, True])
def test_row_security_stops_every_read(damaged, log_in, through_a_view):
    pair = damaged()
    if through_a_view:
        pair.view("TABLE {t}")
        pair.sql("ALTER VIEW {t}_view SET (security_invoker)")
    role, before = log_in(pair, "ALL"), pair.rows()
    pair.sql(f"GRANT ALL ON {{t}} TO {role}; CREATE POLICY p ON {{t}} USING (id <> 1)")
    pair.sql("ALTER TABLE {t} ENABLE ROW LEVEL SECURITY")
    for read in (pair.reconcile, lambda: pair.reconcile("id=1"), pair.repair):
        with pytest.raises(MessinaError, match=r"row-level security.*BYPASSRLS"):
            read()
    assert pair.rows() == before
    pair.sql(f"ALTER ROLE {role} BYPASSRLS")
    assert outcome(pair.repair()) == ALL


def test_and_a_policy_that_comes_during_a_run(damaged, log_in):
    log_in(pair := damaged(), "ALL")
    pair.on_read = lambda: pair.sql("ALTER TABLE {t} ENABLE ROW LEVEL SECURITY")
    with pytest.raises(MessinaError, match="row-level security"):
        pair.reconcile()


def test_and_one_on_messinas_own_replica(damaged, log_in, db):
    pipeline, pair = Pipeline(db), damaged()
    role = log_in(pair, "ALL")
    db.execute(f"""GRANT USAGE ON SCHEMA ks TO {role}; GRANT SELECT ON ks.t TO {role};
        ALTER TABLE ks.t ENABLE ROW LEVEL SECURITY""")
    with connect(pair.postgres) as limited, pytest.raises(MessinaError, match="row-level security"):
        of_replica(limited, pipeline.shape.shape(static=False))
