"""A batch, half of it updates, beside a plain INSERT ... SELECT into one indexed table."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from statistics import median

from benchmarks.labs import Labs
from benchmarks.ledger import Ledger
from benchmarks.result import Result, at_least, at_most, timed
from benchmarks.scratch_database import administrator, database
from benchmarks.source_ledger import same_rows
from messina.core.errors import DataError
from messina.pipeline.promote.batch import BATCH_ROWS, Promoter
from messina.pipeline.state.run_lock import TableBusyError

_ROUNDS, _BACKLOG_BATCHES = 7, 10
_USERS = range(BATCH_ROWS // 2)
_PEER = """INSERT INTO plain
    SELECT primary_key_user_id, primary_key_seq, commit_timestamp, after_asset,
        after_avail::numeric, after_frozen::numeric, to_timestamp(after_created_at / 1000.0)
    FROM bench_stage.ledger"""

_STEPS = """SELECT step || '_seconds', percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds)
    FROM cdc_metadata.event_log WHERE step <> 'promote' GROUP BY step"""


def run(labs: Labs) -> list[Result]:
    with database(labs.whole()) as db:
        ledger = Ledger(db, "ledger")
        db.execute("""CREATE TABLE plain (
            user_id bigint, seq bigint, ts bigint, asset text, avail numeric, frozen numeric,
            created_at timestamptz, PRIMARY KEY (user_id, seq, ts))""")
        ours, peers = [], []
        for seq in range(_ROUNDS + 1):
            # Each user gets a new entry, and a change to the one before it.
            ledger.stage(
                event
                for user in _USERS
                for event in (ledger.insert(user, seq), ledger.update(user, seq - 1))
            )
            peers.append(timed(lambda: db.execute(_PEER)))
            ours.append(timed(ledger.promote))
        ledger.check()
        versions = (
            f"SELECT user_id, seq, frozen FROM {t}" for t in ("plain", "bench_history.ledger")
        )
        if not same_rows(db, *versions):
            raise DataError("History and the plain table do not hold the same values")
        steps = dict(db.execute(_STEPS).fetchall())
    # The first round has nothing to update.
    seconds, peer = median(ours[1:]), median(peers[1:])
    return [at_most("promote", 10, seconds / peer, seconds=seconds, peer_seconds=peer, **steps)]


def run_with_two_writers(labs: Labs) -> list[Result]:
    """The same kind of backlog, taken by one writer and by two. They are threads, as in promote."""
    lab, times = labs.whole(), {1: list[float](), 2: list[float]()}
    with database(lab) as db, ExitStack() as connections:
        ledger, users = Ledger(db, "ledger"), range(len(_USERS) * _BACKLOG_BATCHES)
        writers = [
            Promoter(connections.enter_context(administrator(lab, db.info.dbname)), ledger.name)
            for _ in times
        ]
        ledger.stage(ledger.insert(user, 0) for user in users)
        _drain_together(writers)
        for seq, count in enumerate([1, 2, 2, 1, 1, 2], start=1):
            ledger.stage(
                e for u in users for e in (ledger.insert(u, seq), ledger.update(u, seq - 1))
            )
            db.execute("CHECKPOINT")
            times[count].append(timed(partial(_drain_together, writers[:count])))
        ledger.check()
    one, two = map(median, times.values())
    return [at_least("promote_scaling", 1.6, one / two, seconds=two, peer_seconds=one)]


def _drain_together(writers: list[Promoter]) -> None:
    def drain(writer: Promoter) -> None:
        with suppress(TableBusyError):  # the other has all that is left
            while writer.promote_batch():
                pass

    with ThreadPoolExecutor(len(writers)) as threads:
        list(threads.map(drain, writers))
