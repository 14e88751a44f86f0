"""Replica and history as a function of the events."""

import random

import pytest
from tests.support import writes as model
from tests.support.promoting import END
from tests.support.writes import TABLE, Write, microseconds, moment, random_write

from messina.clients.postgres.connection import connect, value
from messina.core.errors import MessinaError
from messina.model import event as events
from messina.pipeline.dead_letters import commands
from messina.pipeline.promote import shortcut, truncations
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.retention import prune_journal
from messina.pipeline.schema import collection_state
from messina.pipeline.state import observations, offsets


@pytest.mark.parametrize("seed", range(8))
def test_order_batching_and_duplicates_change_nothing(pipeline, seed):
    rng = random.Random(seed)
    writes = [random_write(rng) for _ in range(150)]
    pipeline.promote(*sorted(writes, key=lambda write: write.second))
    pipeline.promoter.reach(microseconds(END))
    pipeline.assert_equals_model(writes)
    everything = "SELECT * FROM ks_history.t ORDER BY p, c, _valid_from"
    in_order = pipeline.query(everything)

    pipeline.reset()
    shuffled = rng.sample(writes, len(writes)) + rng.sample(writes, 40)
    for start in range(0, len(shuffled), 19):
        pipeline.promote(*shuffled[start : start + 19])
        pipeline.promoter.reach(microseconds(start // 5))
    pipeline.promoter.reach(microseconds(END))
    pipeline.assert_equals_model(writes)
    assert pipeline.query(everything) == in_order
    pipeline.assert_sound()
    current = "SELECT p, c, a, b, s FROM ks_history.t WHERE _valid_to IS NULL AND NOT _deleted"
    assert {row[:2]: row[2:] for row in pipeline.query(current)} == pipeline.replica()
    for second in range(0, END, 7):
        rows = {key: model.row_at(writes, *key, second) for key in {(w.p, w.c) for w in writes}}
        assert pipeline.as_of(moment(second)) == {key: row for key, row in rows.items() if row}


@pytest.mark.parametrize("seed", range(4))
def test_pruning_the_journal_changes_nothing(pipeline, seed):
    rng = random.Random(seed)
    writes = [random_write(rng) for _ in range(150)]
    for start in range(0, END, 10):
        pipeline.promote(*(write for write in writes if start <= write.second < start + 10))
        pipeline.promoter.reach(microseconds(start + 10))
        while prune_journal(pipeline.db, TABLE.name, microseconds(start + 10)):
            pass
    pipeline.assert_equals_model(writes)
    pipeline.assert_sound()
    kept = value(pipeline.db, 'SELECT count(*) FROM ks_stage."t$journal"')
    assert kept == sum(
        1 for key in model.history(writes, END) if model.row_at(writes, *key, END - 1)
    )


def test_a_cell_expires_by_the_watermark(pipeline):
    pipeline.promote(Write(1, "insert", cells={"a": 5}, ttl=10))
    pipeline.promoter.reach(microseconds(11) - 1)
    assert pipeline.replica() == {(1, 1): (5, None, None)}
    pipeline.promoter.reach(microseconds(11))
    assert pipeline.replica() == {}


def test_deletes_by_a_rows_own_ttl(pipeline):
    """The stand-in has no such TTL, so these log rows are made here."""
    pipeline.promote(*(Write(1, "insert", p=p, c=c) for p in (1, 2) for c in (1, 2)))
    pipeline.promote(Write(2, "row ttl", p=1, c=1), Write(2, "partition ttl", p=2))
    assert set(pipeline.replica()) == {(1, 2)}


def test_a_truncation_is_taken_in_parts_and_spares_later_writes(pipeline, monkeypatch):
    monkeypatch.setattr(truncations, "_TRUNCATED_AT_ONCE", 7)
    pipeline.promote(*(Write(1, "insert", p=p) for p in range(30)), Write(9, "insert", p=30))
    event = events.truncation(TABLE, microseconds(5)) | {"kafka_topic": "ks.t"}
    observations.write(
        pipeline.db, TABLE, "stream", [event | {"kafka_partition": 0, "kafka_offset": 4}]
    )
    pipeline.promote()
    assert (len(pipeline.replica()) > 20, offsets.read(pipeline.db, TABLE.name).complete) == (
        True,
        {"0": 3},
    )
    pipeline.stage([Write(4, "insert", p=31)])
    while pipeline.promoter.promote_batch():
        pass
    assert (set(pipeline.replica()), offsets.read(pipeline.db, TABLE.name).complete) == (
        {(30, 1)},
        {"0": 4},
    )
    assert {versions[-1][0] for versions in pipeline.history().values()} == {moment(5), moment(9)}


def test_an_event_from_before_the_horizon_asks_for_a_recheck(pipeline):
    pipeline.promote(Write(5, "insert", cells={"a": 1}), Write(6, "delete"))
    pipeline.promote(Write(5, "insert", c=2, cells={"a": 2}))
    prune_journal(pipeline.db, TABLE.name, microseconds(10))
    pipeline.promote(Write(4, "insert", cells={"a": 0}), Write(3, "delete partition"))
    assert pipeline.replica() == {(1, 2): (2, None, None)}
    assert pipeline.rechecks() == [(1, 1), (1, 2)]


def test_a_late_event_is_rechecked_only_where_something_wrongly_outranks_it(pipeline):
    def late(write):
        return [event | {"arrived_at": microseconds(30)} for event in write.events()]

    pipeline.promote(Write(10, "insert", c=1), Write(10, "insert", p=2, c=1))
    pipeline.promote(Write(10, "insert", c=2), Write(10, "insert", p=2, c=2), origin="repair")
    writes = [Write(5, "update", c=c, cells={"a": 5}) for c in (1, 2, 3)]
    pipeline.promote(*(event for write in writes for event in late(write)))
    assert pipeline.rechecks() == [(1, 2)]
    pipeline.promote(*late(Write(6, "delete partition", p=2)))
    assert pipeline.rechecks() == [(1, 2), (2, 1), (2, 2)]


def test_a_ttl_runs_from_a_late_events_arrival(pipeline):
    [event] = Write(5, "insert", cells={"a": 1}, ttl=10).events()
    pipeline.promote(event | {"arrived_at": microseconds(30)})
    pipeline.promoter.reach(microseconds(39))
    assert list(pipeline.replica()) == [(1, 1)]
    pipeline.promoter.reach(microseconds(40))
    assert pipeline.replica() == {}


def test_a_row_that_breaks_a_constraint_is_set_aside_alone(pipeline):
    pipeline.db.execute("ALTER TABLE ks.t ADD CONSTRAINT not_37 CHECK (a <> 37)")
    pipeline.promote(*(Write(1, "insert", p=n, cells={"a": n}) for n in range(100)))
    assert (
        set(pipeline.replica())
        == set(pipeline.history())
        == {(n, 1) for n in range(100) if n != 37}
    )
    ((event, error),) = pipeline.db.execute("SELECT event, error FROM cdc_metadata.quarantine")
    assert (event["primary_key_p"], event["origin"]) == (37, "stream")
    assert "not_37" in error


def test_an_expiry_that_breaks_a_constraint_holds_up_no_other(pipeline):
    pipeline.db.execute("ALTER TABLE ks.t ALTER a SET NOT NULL")
    pipeline.promote(Write(1, "insert", cells={"a": 1}), Write(2, "update", cells={"a": 2}, ttl=5))
    pipeline.promote(Write(1, "insert", p=2, cells={"a": 1}, ttl=5))
    pipeline.promoter.reach(microseconds(END))
    assert (set(pipeline.replica()), offsets.read(pipeline.db, TABLE.name).watermark) == (
        {(1, 1)},
        microseconds(END),
    )
    assert commands.redeliver(pipeline.db, TABLE.name, None) == {"row read again": 1}
    assert pipeline.rechecks() == [(1, 1)]


def test_an_event_from_before_a_resync_is_not_replayed_as_it_was(pipeline):
    pipeline.db.execute("ALTER TABLE ks.t ADD CONSTRAINT not_37 CHECK (a <> 37)")
    pipeline.promote(Write(1, "insert", cells={"a": 37}))
    pipeline.db.execute("ALTER TABLE ks.t DROP CONSTRAINT not_37")
    pipeline.db.execute("UPDATE cdc_metadata.tables SET resync_requested_at = $1", [moment(2)])
    commands.redeliver(pipeline.db, TABLE.name, None)
    pipeline.promote()
    assert (pipeline.replica(), pipeline.rechecks()) == ({}, [(1, 1)])


def test_a_broken_database_sets_nothing_aside(pipeline, database):
    pipeline.stage([Write(1, "insert", cells={"a": 1})])
    pipeline.db.execute("ALTER TABLE ks.t RENAME TO away")
    with pytest.raises(MessinaError, match="does not exist"), connect(database) as other:
        Promoter(other, TABLE.name).promote_batch()
    pipeline.db.execute("ALTER TABLE ks.away RENAME TO t")
    pipeline.promote()
    assert pipeline.replica() == {(1, 1): (1, None, None)}


def test_an_edit_by_hand_never_reaches_history(pipeline):
    writes = [Write(1, "insert", cells={"a": 1, "b": "x"}), Write(2, "update", cells={"a": 2})]
    pipeline.promote(writes[0])
    pipeline.db.execute("UPDATE ks.t SET b = 'edited'")
    pipeline.promote(writes[1])
    pipeline.assert_equals_model(writes)


def journal_of(pipeline):
    return pipeline.query(
        'SELECT entry::text FROM ks_stage."t$journal" AS entry ORDER BY row_key, ts'
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcut_writes_what_the_fold_would(pipeline, monkeypatch, seed):
    rng = random.Random(seed)
    # With deletes of ranges in one partition only, since each keeps the shortcut from its own.
    writes = [w for w in (random_write(rng) for _ in range(90)) if " " not in w.kind or w.p == 0]
    writes.sort(key=lambda write: write.second + rng.randrange(3))
    origins = [rng.choice(["stream"] * 5 + ["repair"]) for _ in writes]

    def outcome():
        pipeline.reset()
        for write, origin in zip(writes, origins, strict=True):
            pipeline.promote(write, origin="stream" if " " in write.kind else origin)
        versions = pipeline.query("SELECT * FROM ks_history.t ORDER BY p, c, _valid_from")
        return journal_of(pipeline), versions, pipeline.replica(), pipeline.rechecks()

    usual, points = outcome(), shortcut.points
    monkeypatch.setattr(shortcut, "points", lambda target: f"{points(target)} WHERE false")
    assert outcome() == usual


@pytest.mark.parametrize(
    "test",
    [test_order_batching_and_duplicates_change_nothing, test_pruning_the_journal_changes_nothing],
)
@pytest.mark.parametrize("seed", range(2))
def test_leaving_the_states_of_collections_out_changes_nothing(pipeline, monkeypatch, test, seed):
    monkeypatch.setattr(collection_state, "_SMALL_BYTES", 0)
    test(pipeline, seed)


def test_the_journal_has_only_the_changes_of_a_growing_collection(pipeline):
    writes = [Write(n, "update", add=tuple(range(200 * n, 200 * n + 200))) for n in range(12)]
    for some in (writes[:1], writes[1:3], writes[4:8], writes[8:9], writes[9:], writes[3:4]):
        pipeline.promote(*some)
    states = """SELECT ts FROM ks_stage."t$journal" WHERE jsonb_typeof(value_s) = 'object'"""
    assert sorted(pipeline.query(states)) == [(microseconds(0),), (microseconds(11),)]
    prune_journal(pipeline.db, TABLE.name, microseconds(7))
    pipeline.promote(Write(8, "update", remove=(5, 1300)))
    assert pipeline.replica()[1, 1][2] == [n for n in range(2400) if n not in (5, 1300)]
    pipeline.assert_sound()
