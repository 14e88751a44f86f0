"""Damage to history, crashes, and runs that meet."""

from itertools import count

import psycopg
import pytest
from tests.support.writes import TABLE, Write, microseconds, moment

from messina.clients.postgres.connection import connect
from messina.core.errors import DataError, MessinaError, UnavailableError
from messina.model import clock
from messina.pipeline.history import mending
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.retention import prune_journal
from messina.pipeline.state import catalog, run_lock

WRITES = [Write(s, "insert", p=p, cells={"a": s}) for s in (1, 2, 3) for p in (1, 2)]
REPLACE = """ALTER TABLE ks_history.t RENAME TO old;
    CREATE TABLE ks_history.t AS TABLE ks_history.old;
    DROP TABLE ks_history.old CASCADE"""
DAMAGE = {
    "DELETE FROM ks_history.t WHERE p = 1 AND a = 3": {
        "seal",
        "versions kept",
        "no gaps",
        "replica agrees",
    },
    "DELETE FROM ks_history.t WHERE p = 1 AND a = 2": {"seal", "versions kept", "no gaps"},
    "UPDATE ks_history.t SET _valid_to = _valid_to + '1 ms' WHERE p = 1 AND a = 2": {"no overlaps"},
    "UPDATE ks_history.t SET b = 'edited' WHERE p = 1 AND a = 3": {"seal", "replica agrees"},
}


@pytest.fixture
def pipeline(pipeline):
    pipeline.promote(*WRITES)
    return pipeline


def test_postgresql_refuses_a_second_open_version_and_a_backward_one(pipeline):
    with pytest.raises(psycopg.errors.UniqueViolation):
        pipeline.query("UPDATE ks_history.t SET _valid_to = NULL")
    with pytest.raises(psycopg.errors.CheckViolation):
        pipeline.query("UPDATE ks_history.t SET _valid_to = _valid_from WHERE a = 1")


@pytest.mark.parametrize(
    ("damage", "failing"),
    [
        *DAMAGE.items(),
        ("DELETE FROM ks_history.t WHERE a = 1", {"seal", "versions kept"}),
        ("TRUNCATE ks_history.t", {"seal", "versions kept", "replica agrees"}),
        ("UPDATE ks.t SET a = 9 WHERE p = 1", {"replica agrees"}),
        ("INSERT INTO ks.t (p, c) VALUES (9, 9)", {"replica agrees"}),
        (REPLACE, {"history's structure"}),
        ("DROP TABLE ks_history.t CASCADE", {"tables exist"}),
        ("ALTER TABLE ks_history.t DROP b", {"columns"}),
    ],
)
def test_the_deep_check_names_each_damage(pipeline, damage, failing):
    assert pipeline.failed_checks() == {}
    pipeline.query(damage)
    assert set(pipeline.failed_checks()) == failing


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_batch_notices_damage_to_its_keys_and_mends_it_from_the_journal(pipeline, damage, caplog):
    pipeline.query(damage)
    pipeline.promote(same := Write(4, "update", cells={"a": 3}))
    assert pipeline.last_run()[1]["mended"] == 1
    assert "messina doctor --deep" in caplog.text
    pipeline.assert_equals_model([*WRITES, same])


def test_doctor_fails_a_replica_that_is_behind_though_it_cannot_ask_kafka(pipeline, messina):
    pipeline.promoter.reach(clock.ago(600))
    status, found = messina("doctor")
    [failed] = [check for check in found["checks"] if not check["ok"]]
    assert (status, failed["name"]) == (1, "lag")
    assert "on a pipeline host" in failed["fix"]


def test_doctor_notices_an_emptied_history_also_after_it_refills(pipeline, messina):
    pipeline.promoter.reach(clock.now())
    assert messina("doctor", "--deep")[0] == 0
    pipeline.query("TRUNCATE ks_history.t")
    status, text = messina("doctor", text=True)
    assert (status, "history was emptied: it should have 6 versions" in text) == (1, True)
    pipeline.promote(*(Write(4, "update", p=p, cells={"a": 4}) for p in (1, 2)))
    status, found = messina("doctor", "--deep")
    failed = [check["name"] for check in found["checks"] if not check["ok"]]
    assert (status, failed) == (1, ["seal", "versions kept"])


@pytest.mark.parametrize(
    "damage", ["DROP TABLE ks_history.t CASCADE", f"{REPLACE}; TRUNCATE ks_history.t"]
)
def test_mending_needs_consent_to_a_loss_and_then_leaves_a_sound_table(pipeline, damage):
    pipeline.query(damage)
    with pytest.raises(DataError, match="has lost 6 versions"):
        mending.begin(pipeline.db, TABLE.name, accept_loss=False)
    assert mending.begin(pipeline.db, TABLE.name, accept_loss=True).versions_lost == 6
    pipeline.finish_backfill()
    pipeline.promote(*(Write(9, "insert", p=p, cells={"a": 3}) for p in (1, 2)), origin="repair")
    assert pipeline.failed_checks() == {}
    pipeline.assert_equals_model(WRITES)
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.query("SELECT ks_history.t_as_of(now() - interval '1 hour')")


@pytest.mark.parametrize("lost", [2, 3])
def test_an_accepted_loss_from_before_the_journal_leaves_no_gap(pipeline, lost):
    pipeline.promote(Write(4, "delete", p=2), Write(4, "update", cells={"a": 4}))
    prune_journal(pipeline.db, TABLE.name, microseconds(9))
    pipeline.query("DELETE FROM ks_history.t WHERE a = $1 OR _deleted", lost)
    mending.begin(pipeline.db, TABLE.name, accept_loss=True)
    pipeline.finish_backfill()
    pipeline.promoter.reach(microseconds(9))
    assert pipeline.failed_checks() == {}


def meddle(pipeline, table, when, body):
    pipeline.query(f"""
        CREATE FUNCTION ks.meddle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {body}; END';
        CREATE TRIGGER meddle BEFORE {when} ON {table} FOR EACH ROW EXECUTE FUNCTION ks.meddle()""")


@pytest.mark.parametrize("instead", ["NEW.a = 0", "RETURN NULL"])
def test_a_row_that_the_replica_does_not_keep_is_set_aside_alone(pipeline, instead):
    meddle(pipeline, "ks.t", "UPDATE", f"IF NEW.p = 1 THEN {instead}; END IF; RETURN NEW")
    refused, other = (Write(4, "update", p=p, cells={"a": 4}) for p in (1, 2))
    pipeline.promote(refused, other)
    pipeline.assert_equals_model([*WRITES, other])
    ((error,),) = pipeline.query("SELECT error FROM cdc_metadata.quarantine")
    assert "does not keep the values written" in error


@pytest.mark.parametrize(("table", "when"), [("ks_history.t", "INSERT"), ("ks_stage.t", "DELETE")])
def test_a_wrong_row_count_stops_the_batch(pipeline, table, when):
    meddle(pipeline, table, when, "RETURN NULL")
    with pytest.raises(DataError, match="changed by 0 rows, not 1"):
        pipeline.promote(write := Write(4, "update", cells={"a": 4}))
    pipeline.assert_equals_model(WRITES)
    assert "failed" in pipeline.last_run()[1]
    pipeline.query("DROP FUNCTION ks.meddle CASCADE")
    Promoter(pipeline.db, TABLE.name).promote_batch()
    pipeline.assert_equals_model([*WRITES, write])


def test_a_crash_at_any_statement_leaves_no_half_batch(pipeline, database):
    later = [Write(0, "insert", cells={"b": "late"}), Write(5, "delete partition", p=2)]
    pipeline.stage(later)
    tables = ("ks.t", "ks_history.t", "ks_stage.t", 'ks_stage."t$journal"', 'ks_stage."t$deletes"')
    tables += ("cdc_metadata.tables", "cdc_metadata.event_log", "cdc_metadata.seals")

    def everything():
        return [sorted(pipeline.query(f"SELECT x::text FROM {table} AS x")) for table in tables]

    def promote_and_die_before(statement):
        with connect(database) as db:
            numbers, execute = count(), db.execute

            def dying(*arguments, **options):
                if next(numbers) == statement:
                    pipeline.query("SELECT pg_terminate_backend($1, 10000)", db.info.backend_pid)
                return execute(*arguments, **options)

            db.execute = dying
            Promoter(db, TABLE.name).promote_batch()

    before = everything()
    for statement in range(200):
        try:
            promote_and_die_before(statement)
            break
        except MessinaError:
            assert everything() == before, statement
    assert statement > 25
    pipeline.assert_equals_model([*WRITES, *later])
    pipeline.assert_sound()


def test_a_second_run_does_not_wait_and_follows_once_the_first_has_died(pipeline, database):
    def run_and_die():
        with connect(database) as db, run_lock.run(db, TABLE.name, db.transaction()):
            db.execute("DELETE FROM ks.t")
            with pytest.raises(run_lock.TableBusyError):
                pipeline.promote(write)
            with pytest.raises(run_lock.TableBusyError):
                pipeline.promoter.reach(microseconds(5))
            pipeline.query("SELECT pg_terminate_backend($1, 10000)", db.info.backend_pid)

    write = Write(4, "update", cells={"a": 4})
    with pytest.raises(UnavailableError):
        run_and_die()
    assert pipeline.query("SHOW tcp_keepalives_idle") == [("20",)]
    pipeline.promote()
    pipeline.assert_equals_model([*WRITES, write])


def test_a_run_does_not_wait_for_a_long_change_to_its_table(pipeline, database):
    with connect(database) as db, db.transaction():
        catalog.lock(db, TABLE.name)
        with pytest.raises(run_lock.TableBusyError):
            pipeline.promote(Write(4, "delete"))


def test_a_run_that_loses_its_lock_cannot_commit(pipeline):
    pipeline.query("""
        CREATE FUNCTION ks.let_go() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_unlock_all(); RETURN NULL; END';
        CREATE TRIGGER let_go AFTER INSERT ON ks_history.t EXECUTE FUNCTION ks.let_go()""")
    with pytest.raises(run_lock.TableLockLostError):
        pipeline.promote(Write(4, "update", cells={"a": 4}))
    pipeline.assert_equals_model(WRITES)
    assert pipeline.as_of(moment(4))[1, 1] == (3, None, None)


@pytest.mark.parametrize("moved", ["-0.5 s", "0.5 s"])
def test_mending_puts_an_edited_end_back(pipeline, moved):
    pipeline.query(
        "UPDATE ks_history.t SET _valid_to = _valid_to + $1::interval WHERE a = 1", moved
    )
    mending.begin(pipeline.db, TABLE.name, accept_loss=False)
    pipeline.assert_equals_model(WRITES)
