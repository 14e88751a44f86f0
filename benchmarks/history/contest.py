"""Change 1% of a ledger, and let each tool bring its history up to date."""

from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from cassandra.concurrent import execute_concurrent_with_args

from benchmarks import source_ledger
from benchmarks.history.peers import Dbt, Dlt, Peer
from benchmarks.labs import Labs
from benchmarks.programs import MESSINA, Run, measure
from benchmarks.replicated_table import Flow, new_table, replicated
from benchmarks.result import Result, at_least
from benchmarks.scratch_database import database
from benchmarks.source_ledger import SELECTED
from messina.clients.postgres.connection import Connection, value
from messina.clients.scylla.cql import Cql
from messina.config.settings import load, need
from messina.core.errors import DataError

_ROUNDS = 3
_HOPELESS = 2
"""A peer that takes this many times as long as the other sits out the remaining rounds."""


def run(labs: Labs, rows: int) -> list[Result]:
    lab, users = labs.whole(), source_ledger.users_for(rows)
    names = new_table(lab, source_ledger.COLUMNS)
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        source_ledger.fill_source(cql, names[0], users)
    runs: defaultdict[str, list[Run]] = defaultdict(list)
    with (
        replicated(lab, names, {"capture": "compare"}) as flow,
        database(lab) as db,
        TemporaryDirectory() as scratch,
    ):
        source_ledger.fill_plain_table(db, "plain", users)
        peers: list[Peer] = [kind(lab, db, Path(scratch)) for kind in (Dbt, Dlt)]
        for peer in peers:
            peer.load()
        flow.service("scan").restart()  # which forgets the first load's peak
        for turn in range(_ROUNDS):
            _change(flow, db, users, turn)
            runs["ours"].append(measure(MESSINA, "load", flow.name, "--config", lab.config))
            history = f"bench_history.{flow.name.table}"
            _check(flow.db, history, "_valid_to", users, turn)
            for peer in peers:
                runs[peer.name].append(peer.load())
                _check(db, peer.history, peer.valid_to, users, turn)
            best = min(runs[peer.name][-1].seconds for peer in peers)
            peers = [peer for peer in peers if runs[peer.name][-1].seconds < _HOPELESS * best]
        peak = flow.service("scan").peak_megabytes()
    took = {f"{name}_seconds": median(r.seconds for r in done) for name, done in runs.items()}
    seconds = took.pop("ours_seconds")
    raw = {"seconds": seconds, "peer_seconds": min(took.values()), "peak_megabytes": peak}
    return [at_least("history", 2, raw["peer_seconds"] / seconds, **raw, **took, rows=rows)]


def _change(flow: Flow, db: Connection, users: range, seq: int) -> None:
    """One of each user's hundred entries, on both sides."""
    session = flow.cql.session
    update = session.prepare(f"UPDATE {flow.name} SET frozen = -1 WHERE user_id = ? AND seq = ?")
    execute_concurrent_with_args(session, update, ((user, seq) for user in users), 32)
    db.execute("UPDATE plain SET frozen = -1 WHERE seq = $1", [seq])
    for database_of_a_side in (db, flow.db):
        database_of_a_side.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def _check(db: Connection, history: str, valid_to: str, users: range, turn: int) -> None:
    """Undoing the changes to the open versions must give the ledger, and each closed one."""
    original = SELECTED.replace(
        "frozen", f"CASE WHEN seq > {turn} THEN frozen ELSE seq * 0.0001 END"
    )
    current = f"SELECT {original} FROM {history} WHERE {valid_to} IS NULL"
    changed = value(db, f"SELECT count(*) FROM {history} WHERE frozen = -1 AND {valid_to} IS NULL")
    closed = value(db, f"SELECT count({valid_to}) FROM {history}")
    if not (
        source_ledger.is_ledger(db, current, users) and changed == closed == len(users) * (turn + 1)
    ):
        raise DataError(f"{history} is not the ledger's history")
