"""Several writers on one table, and what bounds a batch."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event as Flag

import pytest
from tests.support.promoting import END, table_of
from tests.support.writes import TABLE, Write, microseconds, random_write

from messina.clients.postgres.connection import connect, value
from messina.config.settings import Settings
from messina.core.errors import UnavailableError
from messina.core.waiting import attempts
from messina.model import event as events
from messina.model.row_keys import partition_prefix
from messina.pipeline.promote import weights, worker
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.promote.continuity import Continuity
from messina.pipeline.promote.retention import prune_journal
from messina.pipeline.promote.watermark import PendingCheckpoints
from messina.pipeline.scan import backlog, ranges
from messina.pipeline.state import backfills, catalog, offsets, run_lock

NAME = TABLE.name
KILL_ONE = """SELECT pg_terminate_backend(pid) FROM (
    SELECT pid FROM pg_stat_activity WHERE application_name = 'writer' ORDER BY random() LIMIT 1
) AS chosen"""


def shard_of(p):
    return partition_prefix([p.to_bytes(4, "big")])[7] % 16


@contextmanager
def another_writer_on(database, p):
    with (
        connect(database) as db,
        run_lock.run_on_shards(db, NAME, {shard_of(p): 1}, 1, db.transaction()),
    ):
        yield


def from_kafka(write, offset):
    place = {"kafka_topic": "ks.t", "kafka_partition": 0, "kafka_offset": offset}
    return [event | place for event in write.events()]


@pytest.mark.parametrize("seed", range(3))
def test_writers_that_are_killed_and_added_change_nothing(pipeline, database, seed):
    rng, stop, busy = random.Random(seed), Flag(), set()
    writes = [replace(random_write(rng), p=rng.randrange(20)) for _ in range(400)]
    shuffled = rng.sample(writes, len(writes)) + rng.sample(writes, 80)
    now = 0

    def write(number):
        while not stop.is_set():
            with suppress(UnavailableError), connect(database) as db:
                db.execute("SET application_name = writer")
                promoter = Promoter(db, NAME)
                while not stop.wait(0.005):
                    with suppress(run_lock.TableBusyError):
                        if promoter.promote_batch(limit=6):
                            busy.add(number)
                        promoter.reach(microseconds(now))
                        prune_journal(db, NAME, microseconds(-1))

    with ThreadPoolExecutor(4) as threads:
        running = []
        try:
            for start in range(0, len(shuffled), 30):
                if start % 90 == 0 and len(running) < 4:
                    running.append(threads.submit(write, len(running)))
                pipeline.stage(shuffled[start : start + 30])
                now = start // 10
                time.sleep(rng.uniform(0.05, 0.3))
                pipeline.query(KILL_ONE)
            for _ in attempts(120, interval=0.1):
                if not pipeline.query("SELECT FROM ks_stage.t"):
                    break
        finally:
            stop.set()
        for writer in running:
            writer.result()
    pipeline.promoter.reach(microseconds(END))
    assert len(busy) > 1
    pipeline.assert_equals_model(writes)
    pipeline.assert_sound()


def test_a_writer_takes_the_shards_that_are_free_and_vouches_for_no_other(pipeline, database):
    assert shard_of(1) != shard_of(3)
    writes = [Write(second, "insert", p=p) for second, p in enumerate([3, 3, 1, 3])]
    with another_writer_on(database, p=1):
        pipeline.promote(*(e for n, write in enumerate(writes) for e in from_kafka(write, n)))
        at = offsets.read(pipeline.db, NAME)
        assert (set(pipeline.replica()), at.seen, at.complete) == ({(3, 1)}, {"0": 3}, {"0": 1})
        with pytest.raises(run_lock.TableBusyError):
            pipeline.promote()
    pipeline.promote()
    assert offsets.read(pipeline.db, NAME).complete == {"0": 3}
    pipeline.assert_equals_model(writes)


def test_an_event_with_no_place_in_the_topic_holds_every_offset_back(pipeline, database):
    with another_writer_on(database, p=1):
        pipeline.promote(Write(1, "insert", p=1), *from_kafka(Write(1, "insert", p=3), 5))
        assert offsets.read(pipeline.db, NAME).complete == {}
    pipeline.promote()
    assert offsets.read(pipeline.db, NAME).complete == {"0": 5}


def test_the_watermark_is_the_least_of_the_shards(pipeline, database):
    pipeline.promote(Write(1, "insert", p=1, ttl=10), Write(1, "insert", p=3, ttl=20))
    with another_writer_on(database, p=1), pytest.raises(run_lock.TableBusyError):
        pipeline.promoter.reach(microseconds(30))
    assert set(pipeline.replica()) == {(1, 1)}
    assert offsets.read(pipeline.db, NAME).watermark == microseconds(11) - 1
    pipeline.promoter.reach(microseconds(30))
    assert (pipeline.replica(), offsets.read(pipeline.db, NAME).watermark) == ({}, microseconds(30))


def test_a_truncation_waits_for_every_writer(pipeline, database):
    pipeline.promote(*(Write(1, "insert", p=p) for p in range(20)))
    pipeline.stage([events.truncation(TABLE, microseconds(5))])
    waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    with ThreadPoolExecutor(1) as thread, connect(database) as db:
        with another_writer_on(database, p=1):
            done = thread.submit(Promoter(db, NAME).promote_batch)
            assert any(pipeline.query(waiting) for _ in attempts(30, interval=0.05))
            assert len(pipeline.replica()) == 20
        assert done.result(timeout=60) == 1
    assert pipeline.replica() == {}


@pytest.mark.parametrize(
    "holding", ["CREATE INDEX ON ks.t (a)", "UPDATE ks.t SET a = 9", "LOCK ks_history.t"]
)
def test_a_locked_table_gives_up_its_thread_and_names_the_session(
    pipeline, database, monkeypatch, holding
):
    monkeypatch.setattr(worker, "_LOCK_SECONDS", 0.1)
    pipeline.promote(Write(1, "insert"))
    pipeline.stage([Write(2, "update", cells={"a": 1})])
    with pipeline.db.transaction(force_rollback=True):
        pipeline.query(holding)
        named = f"session {pipeline.db.info.backend_pid} of postgres .* has locked ks"
        with (
            pytest.raises(UnavailableError, match=named),
            worker.Sessions(database).use(NAME) as db,
        ):
            Promoter(db, NAME).promote_batch()


def test_a_batch_is_bounded_by_the_size_of_the_rows_that_it_changes(pipeline, monkeypatch):
    monkeypatch.setattr(weights, "BATCH_BYTES", 350_000)
    pipeline.reset(table_of(p="*int", n="int", large="blob"))
    large = random.Random(0).randbytes(100_000)
    pipeline.stage([pipeline.event(1, p=p, large=large) for p in range(7)])
    assert [pipeline.promoter.promote_batch() for _ in range(4)] == [3, 3, 1, 0]
    pipeline.stage([pipeline.event(second, "UPDATE", p=0, n=second) for second in range(2, 7)])
    assert [pipeline.promoter.promote_batch() for _ in range(3)] == [3, 2, 0]
    pipeline.promote(pipeline.event(9, p=9, large=large * 4))
    assert value(pipeline.db, "SELECT count(*) FROM ks_history.t") == 13
    pipeline.assert_sound()


def test_a_scan_waits_while_the_stage_is_full(pipeline, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_ROWS", 5)
    pipeline.stage([Write(1, "insert", p=p) for p in range(6)], origin="backfill")
    waiting = backlog.Backlog(pipeline.db, TABLE)
    assert waiting.is_full()
    pipeline.promote()
    assert not waiting.is_full()


def test_a_resync_waits_for_the_rows_of_an_earlier_scan(pipeline):
    pipeline.stage([Write(1, "insert")], origin="backfill")
    part = backfills.Range(0, 1, 0, resync_at=microseconds(2))
    assert ranges.read_range(pipeline.db, None, TABLE, part, None, Flag()) is False
    pipeline.promote()
    assert not backlog.Backlog(pipeline.db, TABLE).has_rows_before(microseconds(2))


@pytest.fixture
def table_worker(database):
    settings = Settings.model_validate({"tables": [{"name": "ks.t", "capture": "compare"}]})
    sessions, [table] = worker.Sessions(database), settings.tables
    return worker.TableWorker(settings, table, sessions, PendingCheckpoints(), Continuity(settings))


def test_a_problem_stays_while_another_hosts_writer_waits_in_its_place(
    pipeline, database, table_worker, monkeypatch
):
    monkeypatch.setattr(worker, "_LOCK_SECONDS", 0.1)
    pipeline.stage([Write(1, "insert")])
    with pipeline.db.transaction():
        pipeline.query("LOCK ks.t")
        with pytest.raises(UnavailableError, match="has locked"):
            table_worker.turn()
        with another_writer_on(database, p=1), pytest.raises(UnavailableError, match="has locked"):
            table_worker.turn()
    table_worker.turn()
    assert set(pipeline.replica()) == {(1, 1)}


def test_a_session_that_keeps_the_table_for_long_is_named(pipeline, table_worker, monkeypatch):
    pipeline.stage([Write(1, "insert")])
    with pipeline.db.transaction():
        catalog.lock(pipeline.db, NAME)
        assert table_worker.turn() is False
        monkeypatch.setattr(worker, "_BUSY_SECONDS", 0)
        with pytest.raises(UnavailableError, match=f"session {pipeline.db.info.backend_pid} of"):
            table_worker.turn()


def test_a_writer_that_was_idle_for_long_connects_again(pipeline, table_worker, monkeypatch):
    monkeypatch.setattr(worker, "_IDLE_SESSION_SECONDS", 1)
    table_worker.turn()
    time.sleep(1.5)
    pipeline.stage([Write(1, "insert")])
    table_worker.turn()
    assert set(pipeline.replica()) == {(1, 1)}
