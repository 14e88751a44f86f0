"""The as-of function refuses each time that history does not know."""

import psycopg
import pytest
from tests.support.writes import TABLE, Write, microseconds, moment

from messina.config.settings import load
from messina.health.readings import replicas
from messina.model import clock
from messina.pipeline import commands
from messina.pipeline.state import control, gaps, history, housekeeping, progress

NAME = TABLE.name


@pytest.fixture
def pipeline(pipeline):
    pipeline.promote(Write(1, "insert", cells={"a": 1}))
    return pipeline


def ask(pipeline, instant):
    """The values, or why it refuses. `instant` is SQL, or a time."""
    instant = instant if isinstance(instant, str) else f"'{instant}'"
    try:
        return [a for (a,) in pipeline.query(f"SELECT a FROM ks_history.t_as_of({instant})")]
    except psycopg.errors.RaiseException as error:
        return error.diag.message_primary.split(": ", 1)[1]


def read_again(pipeline):
    pipeline.finish_backfill()
    pipeline.promoter.reach(clock.now())


def test_nothing_is_known_until_the_first_backfill_has_ended(pipeline):
    pipeline.query("UPDATE cdc_metadata.backfill_ranges SET next_token = 0")
    pipeline.query("UPDATE cdc_metadata.tables SET known_from = DEFAULT")
    pipeline.promoter.reach(microseconds(20))
    assert ask(pipeline, moment(15)) == "its first backfill has not ended"
    ended = "UPDATE cdc_metadata.backfill_ranges SET next_token = NULL, read_at = $1"
    pipeline.query(ended, moment(10))
    assert not progress.read(pipeline.db, NAME, 0).has_reached(0)  # or as-of would fail after wait
    pipeline.promoter.reach(microseconds(21))
    assert progress.read(pipeline.db, NAME, 0).has_reached(0)
    assert ask(pipeline, moment(9)) == "that is before its first backfill ended"
    assert ask(pipeline, moment(10)) == [1]


def test_past_the_watermark_only_the_present_of_a_healthy_table_is_answered(pipeline):
    assert ask(pipeline, moment(2)) == "that is past its watermark"
    pipeline.promoter.reach(clock.ago(120))
    assert ask(pipeline, "now()") == "its replica is behind"
    history.set_usual_lag(pipeline.db, NAME, 7200)  # as for a table that is loaded each hour
    assert ask(pipeline, "now()") == [1]
    history.set_usual_lag(pipeline.db, NAME, 5)
    pipeline.promoter.reach(clock.ago(30))
    for present in ("now()", "current_timestamp", "statement_timestamp()", "clock_timestamp()"):
        assert ask(pipeline, present) == [1]
    assert ask(pipeline, "now() - interval '1 min'") == [1]
    for offset in ("-10 s", "10 s", "60 days"):
        assert ask(pipeline, f"now() + interval '{offset}'") == "that is past its watermark"


@pytest.mark.parametrize(
    "why", ["it is paused", "it is blocked", "it is no longer in messina_tables"]
)
def test_a_table_that_stands_still_has_no_present(pipeline, config, why):
    pipeline.promoter.reach(clock.ago(1))
    if "paused" in why:
        control.set_paused(pipeline.db, NAME, paused=True)
    elif "blocked" in why:
        control.record_drift(pipeline.db, NAME, "a column is gone")
    else:
        housekeeping.purge(pipeline.db, load(config).model_copy(update={"tables": ()}))
    assert (ask(pipeline, "now()"), ask(pipeline, moment(5))) == (why, [1])
    control.set_paused(pipeline.db, NAME, paused=False)
    pipeline.promoter.reach(clock.now())
    assert ask(pipeline, "now()") == [1]


def test_a_gap_lasts_until_the_table_has_been_read_again(pipeline, messina):
    def doctor():
        (found,) = (c for c in messina("doctor")[1]["checks"] if c["name"] == "every change")
        return found["ok"], "the log expired" in found["problem"]

    gaps.record(pipeline.db, NAME, microseconds(10), microseconds(20), "the log expired")
    pipeline.promoter.reach(clock.now())
    refusal = "it has a gap: the log expired"
    assert [ask(pipeline, at) for at in (moment(9), moment(10), "now()")] == [[1], refusal, refusal]
    assert doctor() == (False, True)
    read_again(pipeline)
    assert [ask(pipeline, at) for at in (moment(9), moment(30), "now()")] == [[1], refusal, [1]]
    assert doctor() == (True, True)
    listed = "SELECT history_unknown @> $1::timestamptz FROM cdc_metadata.table_list"
    assert pipeline.query(listed, moment(30)) == [(True,)]


@pytest.mark.parametrize("is_restore", [False, True])
def test_a_spell_with_cdc_off_is_one_gap_which_alerts_unless_restored(pipeline, config, is_restore):
    for second in (10, 11, 12):  # promote is still catching up
        pipeline.promoter.reach(microseconds(second))
        gaps.record_unlogged(pipeline.db, NAME, gaps.CDC_OFF)
        if is_restore and second == 11:
            commands.announce_restore(load(config), NAME)
    read_again(pipeline)
    refusal = f"it has a gap: {'it was restored' if is_restore else 'CDC was off'}"
    assert [ask(pipeline, at) for at in (moment(9), moment(10), "now()")] == [[1], refusal, [1]]
    assert pipeline.query("SELECT began_at FROM cdc_metadata.gaps") == [(moment(10),)]
    assert replicas.read(load(config), [NAME]).tables[NAME].recent_gaps == (not is_restore)


def test_an_event_that_is_set_aside_makes_later_times_unknown(pipeline):
    pipeline.query("ALTER TABLE ks.t ADD CHECK (a > 0)")
    pipeline.promote(Write(5, "update", cells={"a": -1}))
    pipeline.promoter.reach(microseconds(9))
    assert ask(pipeline, moment(4)) == [1]
    assert ask(pipeline, moment(5)) == "it lacks an event that is set aside"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT h.a FROM orders o LEFT JOIN LATERAL ks_history.t_as_of(o.at) h ON h.p = o.p",
        "SELECT h.a FROM orders o JOIN LATERAL ks_history.t_as_of(o.at) h ON h.p = o.p",
        "SELECT h.a FROM orders o, ks_history.t_as_of(o.at) h WHERE h.p = 1",
        "SELECT (SELECT a FROM ks_history.t_as_of(o.at) h WHERE h.p = o.p LIMIT 1) FROM orders o",
        "SELECT 1 FROM orders o WHERE EXISTS (SELECT FROM ks_history.t_as_of(o.at) WHERE p = o.p)",
    ],
)
def test_a_join_is_refused_though_no_version_matches(pipeline, query):
    pipeline.query("UPDATE cdc_metadata.tables SET known_from = $1", moment(1))
    pipeline.promoter.reach(microseconds(20))
    pipeline.query("CREATE TABLE ks.orders AS SELECT 1 AS p, $1::timestamptz AS at", moment(5))
    query = query.replace("orders", "ks.orders")
    assert pipeline.query(query) == [(1,)]
    pipeline.query("INSERT INTO ks.orders VALUES (1, $1)", moment(0))
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.query(query)


def test_a_join_looks_each_key_up_by_its_index(pipeline):
    pipeline.promote(*(pipeline.event(s, p=p, c=0, a=s) for s in range(5) for p in range(1000)))
    pipeline.query("CREATE TABLE ks.orders AS SELECT 1 AS p, now() AS at; ANALYZE")
    query = "SELECT a FROM ks.orders o LEFT JOIN LATERAL ks_history.t_as_of(o.at) h ON h.p = o.p"
    plan = [line for (line,) in pipeline.query(f"EXPLAIN {query}")]
    assert any("Index Cond" in line and "p = o.p" in line for line in plan), plan


def test_the_time_of_a_discarded_event_stays_unknown(pipeline, messina):
    pipeline.query("ALTER TABLE ks.t ADD CHECK (a > 0)")
    pipeline.promote(Write(5, "update", cells={"a": -1}))
    assert messina("dlq", "discard", "ks.t") == (0, {"discarded": 1})
    pipeline.promoter.reach(clock.now())
    assert [ask(pipeline, at) for at in (moment(4), "now()")] == [[1], [1]]
    assert "was lost" in ask(pipeline, moment(7))
