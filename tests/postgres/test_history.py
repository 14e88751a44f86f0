"""The ways in which other tools' histories go wrong, and reading ours as of an instant."""

import itertools
import random
from datetime import timedelta

import psycopg
import pytest
from tests.support import writes as model
from tests.support.promoting import END, table_of
from tests.support.writes import TABLE, Write, microseconds, moment, random_write

from messina.model import clock
from messina.pipeline.history import changes
from messina.pipeline.promote.retention import prune_journal, remove_expired_versions
from messina.pipeline.state import history, progress


def insert(second, b, **where):
    return Write(second, "insert", cells={"b": b}, **where)


def spans(*states):
    """Adjacent versions from (second, b or ... for deleted)."""
    ends = [moment(second) for second, _ in states[1:]] + [None]
    return [
        (moment(second), end, None if b is ... else (None, b, None))
        for (second, b), end in zip(states, ends, strict=True)
    ]


def test_a_deleted_row_returns_and_replays_add_nothing(pipeline):
    writes = [insert(1, "a"), Write(2, "delete"), insert(3, "a")]
    for _ in range(2):
        for write in writes:
            pipeline.promote(write)
    pipeline.promote(*writes, *writes)
    assert pipeline.history() == {(1, 1): spans((1, "a"), (2, ...), (3, "a"))}
    assert [len(pipeline.as_of(moment(second))) for second in range(5)] == [0, 1, 0, 1, 1]
    assert pipeline.replica() == {(1, 1): (None, "a", None)}


@pytest.mark.parametrize("one_batch", [True, False])
@pytest.mark.parametrize("values", [(None, "x", None), ("a", "b", "a")], ids=["leak", "late"])
def test_three_states_give_three_versions_in_any_order(pipeline, values, one_batch):
    states = list(enumerate(values, start=1))
    for p, order in enumerate(itertools.permutations(states)):
        writes = [insert(*state, p=p) for state in order]
        for batch in [writes] if one_batch else [[write] for write in writes]:
            pipeline.promote(*batch)
        assert pipeline.history()[p, 1] == spans(*states)
    pipeline.assert_sound()


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_intervals_are_in_the_sources_time_in_any_zone(pipeline, zone):
    ahead = clock.now() // 10**6 + 9 * 3600 - model.START
    pipeline.query(f"SET timezone = '{zone}'")
    pipeline.promote(insert(ahead, "a"))
    pipeline.promote(Write(ahead + 60, "delete"))
    assert pipeline.history() == {(1, 1): spans((ahead, "a"), (ahead + 60, ...))}


def test_a_late_write_carries_forward_until_its_column_is_next_written(pipeline):
    pipeline.promote(insert(1, "x"), insert(3, "y"), Write(5, "update", cells={"a": None}))
    pipeline.promote(late := Write(2, "update", cells={"a": 7}))
    assert [row for *_, row in pipeline.history()[1, 1]] == [
        (None, "x", None),
        (7, "x", None),
        (7, "y", None),
        (None, "y", None),
    ]
    credited = "SELECT _correlation_id::text, _origin FROM ks_history.t WHERE _valid_from = $1"
    assert pipeline.query(credited, moment(2)) == [(late.events()[0]["correlation_id"], "stream")]


def test_deletes_at_one_instant_are_credited_alike_in_any_order(pipeline):
    for p in range(4):
        deletes = [Write(2, "delete", p=p), Write(2, "delete partition", p=p)]
        deletes.sort(key=lambda write: write.events()[0]["correlation_id"], reverse=True)
        for write in (insert(1, "a", p=p), *deletes):
            pipeline.promote(write)
        credited = "SELECT _correlation_id::text FROM ks_history.t WHERE _deleted AND p = $1"
        assert pipeline.query(credited, p) == [(deletes[1].events()[0]["correlation_id"],)]


def test_another_spelling_of_a_key_is_no_change(pipeline):
    pipeline.reset(table_of(p="*int", c="+decimal", v="int"))
    for second, c in enumerate(["1000", "1E+3", "1000.0"]):
        pipeline.promote(pipeline.event(second, p=1, c=c, v=1))
        pipeline.assert_sound()
    assert pipeline.query("SELECT v, _valid_from FROM ks_history.t") == [(1, moment(0))]
    assert pipeline.query("TABLE cdc_metadata.quarantine") == []


def test_columns_may_be_named_like_promotes_own(pipeline):
    names = ("alive", "place", "moment", "version", "replica", "next_from", "disagrees", "key_0")
    pipeline.reset(table_of(row_key="*int", ts="+int", **dict.fromkeys(names, "int")))
    keys = [{"row_key": p, "ts": c} for p in range(5) for c in range(5)]
    for seconds in ([9], [5, 3, 7, 1], [4, 8, 6, 2]):
        pipeline.promote(*(pipeline.event(s, **key, alive=s) for s in seconds for key in keys))
    pipeline.assert_sound()
    pipeline.query("DELETE FROM ks_history.t WHERE alive > 7")
    pipeline.promote(*(pipeline.event(10, **key, alive=9) for key in keys))
    versions = "SELECT array_agg(alive ORDER BY _valid_from) FROM ks_history.t GROUP BY row_key, ts"
    assert pipeline.query(versions) == [([*range(1, 10)],)] * len(keys)


@pytest.mark.parametrize("second", [1, 50, 100])
def test_as_of_reads_little_of_a_long_history(pipeline, second):
    pipeline.promote(*(pipeline.event(s, p=p, c=0, a=s) for s in range(101) for p in range(100)))
    pipeline.promoter.reach(microseconds(101))
    pipeline.query("ANALYZE ks_history.t")
    for where, rows in (("true", 100), ("p = 7", 1)):
        query = f"SELECT a FROM ks_history.t_as_of('{moment(second)}') WHERE {where}"
        assert pipeline.query(query) == [(second,)] * rows
        plan = "\n".join(line for (line,) in pipeline.query(f"EXPLAIN {query}"))
        assert "Index" in plan, plan
        assert "Seq Scan" not in plan, plan


def test_a_reader_needs_only_select_on_history(pipeline):
    pipeline.promote(insert(1, "a"))
    pipeline.promoter.reach(microseconds(2))
    with pipeline.db.transaction(force_rollback=True):
        pipeline.query("""CREATE ROLE reader; GRANT USAGE ON SCHEMA ks_history TO reader;
            GRANT SELECT ON ks_history.t TO reader; SET LOCAL ROLE reader""")
        assert pipeline.query("SELECT b FROM ks_history.t_as_of($1)", moment(1)) == [("a",)]


def test_history_goes_off_and_comes_back_without_pretending(pipeline):
    now = clock.now() // 10**6 - model.START
    first, off, on = now - 100, now - 50, now - 10
    pipeline.promote(*(insert(first, "old", p=p) for p in (1, 2, 3)))
    pipeline.promoter.reach(microseconds(first + 5))
    history.configure(pipeline.db, TABLE.name, keep=False, retention=None)
    before = pipeline.history()
    pipeline.promote(insert(off, "new", p=1), Write(off, "delete", p=2), insert(off, "new", p=4))
    assert (pipeline.history(), pipeline.failed_checks()) == (before, {})
    assert pipeline.replica()[1, 1] == (None, "new", None)

    history.configure(pipeline.db, TABLE.name, keep=True, retention=None)
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.as_of(moment(now + 100))
    assert pipeline.query("SELECT FROM cdc_metadata.backfill_ranges WHERE next_token IS NOT NULL")
    pipeline.finish_backfill()
    seen = {1: "new", 3: "old", 4: "new"}
    pipeline.promote(*(insert(on, b, p=p) for p, b in seen.items()), origin="repair")
    assert pipeline.failed_checks() == {}
    assert pipeline.as_of(moment(now + 100)) == {(p, 1): (None, b, None) for p, b in seen.items()}
    assert pipeline.as_of(moment(first + 4)) == {(p, 1): (None, "old", None) for p in (1, 2, 3)}
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.as_of(moment(off))


def test_a_late_event_while_history_is_off_makes_its_time_unknown(pipeline):
    pipeline.promote(insert(1, "a"), insert(5, "c"))
    pipeline.promoter.reach(microseconds(10))
    history.configure(pipeline.db, TABLE.name, keep=False, retention=None)
    pipeline.promote(insert(3, "b"))
    assert pipeline.as_of(moment(2)) == {(1, 1): (None, "a", None)}
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.as_of(moment(4))


def test_history_is_not_filled_while_a_row_of_it_is_set_aside(pipeline):
    history.configure(pipeline.db, TABLE.name, keep=False, retention=None)
    history.configure(pipeline.db, TABLE.name, keep=True, retention=None)
    pipeline.finish_backfill()
    pipeline.query("ALTER TABLE ks.t ADD CHECK (b <> 'refused')")
    pipeline.promote(insert(1, "refused"), origin="repair")
    pipeline.promoter.reach(microseconds(2))
    assert progress.read(pipeline.db, TABLE.name, 0).has_reached(0)  # so `wait` ends, with status 1
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.query("SELECT ks_history.t_as_of(now())")


@pytest.mark.parametrize("seed", range(3))
def test_retention_removes_only_what_ended_before_it_and_before_the_horizon(pipeline, seed):
    rng = random.Random(seed)
    writes = [random_write(rng) for _ in range(150)]
    history.configure(pipeline.db, TABLE.name, keep=True, retention=25)
    for start in range(0, END, 10):
        pipeline.promote(*(write for write in writes if start <= write.second < start + 10))
        pipeline.promoter.reach(microseconds(start + 10))
        while prune_journal(pipeline.db, TABLE.name, microseconds(start - 19)):
            pass
        assert not remove_expired_versions(pipeline.db, TABLE.name)
    cutoff = moment(31) - timedelta(microseconds=1)  # the horizon is behind the 25 seconds

    def kept(versions):
        since = [v for v in versions if v[1] is None or v[1] > cutoff]
        return (
            [] if since[0][2] is None and since[0][1] is None and since[0][0] <= cutoff else since
        )

    def from_cutoff(found):
        return {key: kept(versions) for key, versions in found.items() if kept(versions)}

    whole = model.history(writes, END)
    assert from_cutoff(pipeline.history()) == from_cutoff(whole) != whole
    assert not pipeline.query("SELECT FROM ks_history.t WHERE _valid_to <= $1", cutoff)
    pipeline.assert_sound()
    with pytest.raises(psycopg.errors.RaiseException, match="does not cover"):
        pipeline.as_of(moment(10))


def test_retention_forgets_a_row_that_was_deleted_long_ago(pipeline):
    pipeline.promote(insert(1, "a"), Write(2, "delete"), insert(1, "stays", p=2))
    pipeline.promoter.reach(microseconds(END))
    prune_journal(pipeline.db, TABLE.name, microseconds(END))
    history.configure(pipeline.db, TABLE.name, keep=True, retention=END - 1)
    remove_expired_versions(pipeline.db, TABLE.name)
    assert len(pipeline.history()) == 2
    history.configure(pipeline.db, TABLE.name, keep=True, retention=END - 2)
    remove_expired_versions(pipeline.db, TABLE.name)
    assert pipeline.history() == {(2, 1): spans((1, "stays"))}


def test_changes_invents_no_write_where_retention_removed_a_version(pipeline):
    pipeline.promote(insert(1, "a"), Write(2, "update", cells={"a": 2}), insert(50, "b", p=2))
    pipeline.promoter.reach(microseconds(END))
    prune_journal(pipeline.db, TABLE.name, microseconds(END))
    history.configure(pipeline.db, TABLE.name, keep=True, retention=30)
    remove_expired_versions(pipeline.db, TABLE.name)
    found, _ = changes.find(pipeline.db, pipeline.entry, changes.Search({}))
    assert [(c.operation, c.before) for c in found] == [("oldest", {}), ("insert", {"b": None})]
    assert changes.find(pipeline.db, pipeline.entry, changes.Search({}, column="b"))[0] == found[1:]


def test_changes_finds_a_bad_write_by_key_time_and_column(pipeline, messina):
    pipeline.reset(table_of(id="*text", at="+timestamp", note="~text", avail="decimal", n="int"))
    key, other = {"id": "o'k=1", "at": 1_700_000_000_000}, {"id": "other", "at": 0}
    pipeline.promote(
        pipeline.event(1, **key, avail="1.50", n=1),
        bad := pipeline.event(2, "UPDATE", **key, avail="-1.00"),
        pipeline.event(3, "UPDATE", **key, n=2),
        pipeline.event(4, "UPDATE", "STATIC", id="o'k=1", note="\x1b[2J"),
        pipeline.event(5, "DELETE", **key),
        pipeline.event(6, **other, avail="9"),
    )

    def found(*words):
        status, result = messina("changes", "ks.t", *words)
        assert status == 0, result
        return [(c["operation"], c["after"]) for c in result["changes"]], result["more"]

    assert found("id=o'k=1", "at=2023-11-14 23:13:20+01", "--column", "avail") == (
        [
            ("insert", {"avail": "1.50", "n": "1"}),
            ("update", {"avail": "-1.00"}),
            ("delete", {"avail": None, "n": None}),
        ],
        False,
    )
    assert found("--limit", "1") == ([("insert", {"avail": "9"})], True)
    assert found("--since", moment(3).isoformat(), "--until", moment(5).isoformat()) == (
        [("update", {"n": "2"}), ("insert", {"note": "\x1b[2J"})],
        False,
    )
    _, text = messina("changes", "ks.t", "id=o'k=1", text=True)
    assert f'stream {bad["correlation_id"]}\n  avail: "1.50" -> "-1.00"\n' in text
    assert "\x1b" not in text
    assert messina("changes", "ks.t", "avail=1")[1]["error"] == "avail is not in the primary key"
