"""Whether promote slows, or its stage swells, as history gets long."""

import random
from collections.abc import Iterator
from statistics import median

from benchmarks.labs import Labs
from benchmarks.ledger import Ledger
from benchmarks.result import Result, at_most, timed
from benchmarks.scratch_database import database
from messina.clients.postgres.connection import Connection, value
from messina.model.event import Event

_TARGET = 1.5
_USERS, _SHORT_ENTRIES = 10_000, 5
_BATCH, _ROUNDS = 2000, 9
_HOT_UPDATES, _HOT_BATCH = 100_000, 100
_STEADY_BATCH, _STEADY_ROUNDS = 5000, 100


def run(labs: Labs) -> list[Result]:
    with database(labs.whole()) as db:
        return [_long_history(db), _hot_row(db), _steady_stage(db)]


def _long_history(db: Connection) -> Result:
    """The same batch, half of it updates of rows anywhere, on 100,000 versions and on a million."""
    entries = {Ledger(db, "short"): _SHORT_ENTRIES, Ledger(db, "long"): 10 * _SHORT_ENTRIES}
    for ledger, count in entries.items():
        for seq in range(count):
            ledger.stage(
                e for u in range(_USERS) for e in (ledger.insert(u, seq), ledger.update(u, seq))
            )
            ledger.promote()
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")
    rng, times = random.Random(1), {ledger: list[float]() for ledger in entries}
    for turn in range(_ROUNDS):
        for ledger, count in entries.items():
            users = rng.sample(range(_USERS), _BATCH // 2)
            ledger.stage(ledger.insert(user, count + turn) for user in users)
            ledger.stage(ledger.update(user, rng.randrange(count)) for user in users)
            times[ledger].append(timed(ledger.promote))
    for ledger in entries:
        ledger.check()
    short, long = map(median, times.values())
    return at_most("long_history", _TARGET, long / short, seconds=long, peer_seconds=short)


def _hot_row(db: Connection) -> Result:
    """Updates of a row that has had 100,000, beside those of a new row. Nothing is vacuumed."""
    ledger = Ledger(db, "hot")
    ledger.stage(ledger.update(0, 0) for _ in range(_HOT_UPDATES))
    while ledger.promote(limit=500):
        pass
    hot, new = list[float](), list[float]()
    for turn in range(1, 2 * _ROUNDS):
        ledger.stage([ledger.insert(turn, 0)])
        ledger.promote()
        for user, times in ((0, hot), (turn, new)):
            ledger.stage(ledger.update(user, 0) for _ in range(_HOT_BATCH))
            times.append(timed(ledger.promote))
    ledger.check()
    seconds, peer = median(hot), median(new)
    return at_most("hot_row", _TARGET, seconds / peer, seconds=seconds, peer_seconds=peer)


def _steady_stage(db: Connection) -> Result:
    """The stage's largest size on disk in the last fifth of a steady load, beside the first."""
    ledger, sizes = Ledger(db, "steady"), []

    def batch() -> Iterator[Event]:
        return (ledger.update(user, 0) for user in range(_STEADY_BATCH))

    ledger.stage(batch())  # so that it is never empty, as under a sink that keeps writing
    owed = 0
    for _ in range(_STEADY_ROUNDS):
        ledger.stage(batch())
        sizes.append(value(db, "SELECT pg_total_relation_size('bench_stage.steady')") / 2**20)
        owed += _STEADY_BATCH
        while owed > 0:
            owed -= ledger.promote(limit=owed)
    while ledger.promote():
        pass
    ledger.check()
    first, last = max(sizes[: _STEADY_ROUNDS // 5]), max(sizes[-_STEADY_ROUNDS // 5 :])
    return at_most("stage_size", 1.1, last / first, last_megabytes=last, first_megabytes=first)
