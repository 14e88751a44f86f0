"""`messina erase`."""

from dataclasses import replace

import pytest
from tests.support.promoting import table_of
from tests.support.writes import START, TABLE, Write, microseconds

from messina.model import clock, key_text
from messina.model.checkpoint import Checkpoint
from messina.model.dead_letter import SINK_QUEUE, SOURCE_QUEUE, DeadLetter, flatten
from messina.pipeline import next_version
from messina.pipeline.compare.mirror import of_replica
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.history import erasure
from messina.pipeline.reconcile import repair_log
from messina.pipeline.reconcile.checkpoint import RunCheckpoint
from messina.pipeline.reconcile.foreign import Foreign
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.row_pairs import RowPair
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.reconcile.suspects import Suspects
from messina.pipeline.state import offsets

PEOPLE = table_of(email="*text", device="+text", name="~text", card="text")
ADA = {"email": "secret@example.com", "device": "secret-phone"}


def tables_that_hold(pipeline, text):
    """Searches every table of the database, as text and as bytes."""
    tables = """SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
        WHERE schemaname NOT IN ('pg_catalog', 'information_schema') UNION SELECT 'pg_stats'"""
    holds = "SELECT FROM {} AS x WHERE x::text ~ $1"
    pattern = f"{text}|{text.encode().hex()}"
    return {t for (t,) in pipeline.query(tables) if pipeline.query(holds.format(t), pattern)}


def erase(pipeline, *words):
    return erasure.erase(pipeline.db, TABLE.name, key_text.parse(pipeline.entry.table, words))


def letter(queue, **fields):
    about = {"table_name": "ks.t", "original_topic": "ks.t", "exception_class": "E", "error": "e"}
    return DeadLetter(queue=queue, key='["secret@example.com"]', **about, **fields)


def reconcile(pipeline, key):
    """Leave what a run and a repair would, had the source lacked that row."""
    db, mirror = pipeline.db, of_replica(pipeline.db, PEOPLE.shape(static=False))
    copy = Foreign(db, [mirror], settle=0)
    checkpoint = RunCheckpoint.begin(copy, Scope(), restart=True)
    checkpoint.last_key = str(key)
    checkpoint.save()
    Suspects(db, checkpoint.run_id, mirror.shape).add([key])
    ((row_key, held),) = mirror.fetch(db, [key]).items()
    look, log = RowPair(mirror, key, row_key, held, None, True), Log(copy, mirror)
    log.record(checkpoint.run_id, [(look, [])])
    ((entry,),) = log.open_entries([(b"", b"\xff" * 9)], 9)
    repair_log.record(db, [repair_log.RepairAttempt.called_for(entry, look)])


def test_a_key_leaves_every_table_and_no_redelivery_brings_it_back(pipeline, messina):
    pipeline.reset(PEOPLE)
    pipeline.query("ALTER TABLE ks.t ADD CHECK (card <> 'secret-refused')")
    ranged = pipeline.event(0, "DELETE", "RANGE", **ADA)
    events = [
        ranged | {"row_key_end": ranged["row_key"] + b"\xff"},
        pipeline.event(1, **ADA, card="secret-1"),
        pipeline.event(2, **ADA, card="secret-2") | {"ttl": 99},
        pipeline.event(3, "UPDATE", "STATIC", email=ADA["email"], name="secret-name"),
        pipeline.event(4, **ADA, card="secret-refused"),
    ]
    others = [pipeline.event(1, email="other", device="phone", card="kept")]
    others.append(pipeline.event(1, "UPDATE", "STATIC", email="other", name="kept"))
    pipeline.promote(*events, *others)
    place = {"kafka_topic": "ks.t", "kafka_partition": 0, "kafka_offset": 8}
    pipeline.stage([waiting := pipeline.event(5, **ADA, card="secret-staged") | place])
    lettered = letter(SOURCE_QUEUE, event=flatten(events[1]), correlation_id="1")
    undecodable = letter(SINK_QUEUE, record=b"secret", kafka_offset=1)
    quarantine.add(pipeline.db, [lettered, undecodable])
    pipeline.query("""
        INSERT INTO ks_stage."t$rechecks" VALUES (DEFAULT, 0, 'secret@example.com', 'secret-phone');
        INSERT INTO cdc_metadata.problems VALUES ('ks.t', 'sink', 'Cannot insert secret-1');
        INSERT INTO cdc_metadata.diagnostic_log
        VALUES (DEFAULT, now(), 'ERROR', 'h', 'l', 'ks.t', NULL, 'Cannot insert secret-1')""")
    reconcile(pipeline, [b"secret@example.com", b"secret-phone"])
    pipeline.query("ANALYZE")
    everywhere = tables_that_hold(pipeline, "secret")
    assert len(everywhere) == 18

    key = f"email={ADA['email']}"
    assert messina("erase", "ks.t", key)[0] == 2
    status, planned = messina("erase", "ks.t", key, "--dry-run")
    assert (status, tables_that_hold(pipeline, "secret")) == (0, everywhere)
    status, done = messina("erase", "ks.t", key, "--confirm", "messina")
    assert (status, done["rows"]) == (0, planned["rows"])
    assert tables_that_hold(pipeline, "secret") == set()

    pipeline.promote()
    assert offsets.read(pipeline.db, TABLE.name).complete == {"0": 8}
    for origin in ("stream", "backfill"):
        pipeline.promote(*events, waiting, origin=origin)
        assert pipeline.last_run()[1]["erased"] == 6
    quarantine.add(pipeline.db, [lettered, replace(undecodable, kafka_offset=2)])
    assert tables_that_hold(pipeline, "secret") == set()
    assert pipeline.query("SELECT card FROM ks_history.t") == [("kept",)]
    pipeline.assert_sound()


def test_one_row_goes_and_later_writes_and_wider_deletes_still_count(pipeline):
    now = clock.now() // 10**6 - START
    pipeline.promote(*(Write(now - 9, "insert", c=c, cells={"a": c}) for c in (1, 2, 3)))
    assert erase(pipeline, "c=1", "p=1").rows["ks_history.t"] == 1
    pipeline.promote(Write(now - 8, "delete range", c=1, before_c=3))
    assert (set(pipeline.replica()), set(pipeline.history())) == ({(1, 3)}, {(1, 2), (1, 3)})
    pipeline.promote(Write(now + 60, "insert", c=1, cells={"b": "again"}))
    assert [row for *_, row in pipeline.history()[1, 1]] == [(None, "again", None)]
    pipeline.assert_sound()


@pytest.mark.parametrize(
    ("kind", "wire", "typed"),
    [
        ("decimal", ["1.0", "1.00"], ["1.0", "1.00"]),
        ("double", [0.0, -0.0], ["0", "-0"]),
        ("time", [1000, 1001], ["00:00:00.000001", "00:00:00.000001001"]),
    ],
)
@pytest.mark.parametrize("which", [0, 1])
def test_a_key_that_postgresql_takes_for_equal_is_spared(pipeline, kind, wire, typed, which):
    pipeline.reset(table_of(id=f"*{kind}", v="int"))
    pipeline.promote(*(pipeline.event(1, id=key, v=n) for n, key in enumerate(wire)))
    erase(pipeline, f"id={typed[which]}")
    left = "SELECT v FROM ks.t UNION ALL SELECT v FROM ks_history.t"
    assert pipeline.query(left) == [(1 - which,)] * 2


def test_tables_from_before_a_change_of_key_are_erased_or_named(pipeline):
    pipeline.reset(table_of(email="*text", card="text"))
    pipeline.promote(pipeline.event(1, email="secret", card="secret"))
    blocked = replace(pipeline.entry, blocked_slices={"0": Checkpoint(microseconds(5))})
    next_version.begin(pipeline.db, blocked, PEOPLE)
    assert len(erase(pipeline, "email=secret", "device=x").not_searched) == 2
    assert erase(pipeline, "email=secret").not_searched == []
    assert tables_that_hold(pipeline, "secret") == set()
