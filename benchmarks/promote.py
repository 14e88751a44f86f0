"""A batch, half of it updates, beside a plain INSERT ... SELECT into one indexed table."""

from statistics import median

from benchmarks.labs import Labs
from benchmarks.ledger import Ledger
from benchmarks.result import Result, at_most, timed
from benchmarks.scratch_database import database
from benchmarks.source_ledger import same_rows
from messina.core.errors import DataError
from messina.pipeline.promote.batch import BATCH_ROWS

_ROUNDS = 7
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
    return [at_most("promote", 6, seconds / peer, seconds=seconds, peer_seconds=peer, **steps)]
