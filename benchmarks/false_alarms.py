"""Reconciling a million rows again and again, under heavy writes and a sink that keeps stopping."""

import itertools
import multiprocessing
import random
import ssl
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event as Flag

import httpx
from cassandra.concurrent import execute_concurrent

from benchmarks import source_ledger
from benchmarks.labs import Labs
from benchmarks.replicated_table import Flow, replicated
from benchmarks.result import Result, at_most
from benchmarks.source_ledger import ENTRIES
from messina.clients.kafka import names
from messina.clients.scylla.cql import Cql
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina.model.names import TableName
from messina.pipeline.reconcile import commands

_NAME = TableName("bench", "live")
_USERS, _BUSY_USERS = 10_000, 5000
_RUNS, _PLANTED_OF_EACH_KIND = 20, 3
_WRITES_A_SECOND, _WRITES_AT_ONCE = 1000, 50
_SINK_SECONDS = {"pause": 5, "resume": 5}
_WAIT_SECONDS = 600

_Finding = tuple[str, int, int]


def run(labs: Labs) -> list[Result]:
    lab = labs.whole()
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        source_ledger.create_keyspace(cql)
        cql.execute(f"DROP TABLE IF EXISTS {_NAME}")
        cql.execute(f"CREATE TABLE {_NAME} {source_ledger.COLUMNS}")
        source_ledger.fill_source(cql, _NAME, range(_USERS))
    rng, false_alarms, missed, in_flight = random.Random(1), 0, 0, 0
    with replicated(lab, [_NAME]) as flow, _disturbed(flow) as written:
        began = time.monotonic()
        for _ in range(_RUNS):
            with _planted(flow, rng) as planted:
                request = commands.ReconcileRequest(flow.settings, [_NAME], timeout=_WAIT_SECONDS)
                output = commands.Output(examples=10_000)
                (report,) = commands.reconcile(request, output, processes=1)
            if report.inconclusive:
                raise DataError(report.inconclusive)
            found = {
                (e.finding, int(str(e.key["user_id"])), int(str(e.key["seq"])))
                for e in report.examples
            }
            false_alarms += len(found - planted)
            missed += len(planted - found)
            in_flight += report.in_flight
        seconds = time.monotonic() - began
    raw = {"false_alarms": false_alarms, "missed": missed, "runs": _RUNS, "in_flight": in_flight}
    rates = {"writes_a_second": written() / seconds, "seconds_a_run": seconds / _RUNS}
    return [at_most("false_alarms", 0, (false_alarms + missed) / _RUNS, **raw, **rates)]


@contextmanager
def _planted(flow: Flow, rng: random.Random) -> Iterator[set[_Finding]]:
    """Damage rows that nobody writes to, as a write would mend them, and then put them back."""
    users = rng.sample(range(_BUSY_USERS, _USERS), 3 * _PLANTED_OF_EACH_KIND)
    changes = {
        "missing": f"DELETE FROM {_NAME} WHERE user_id = $1 AND seq = $2",
        "mismatch": f"UPDATE {_NAME} SET avail = avail + 1e-9 WHERE user_id = $1 AND seq = $2",
        "extra": f"INSERT INTO {_NAME} (user_id, seq) VALUES ($1, $2)",
    }
    planted = {
        (kind, user, rng.randrange(ENTRIES) + (ENTRIES if kind == "extra" else 0))
        for kind, user in zip(itertools.cycle(changes), users)
    }
    theirs = f"FROM {_NAME} WHERE user_id IN {tuple(users)}"
    flow.db.execute(f"CREATE TEMPORARY TABLE sound AS SELECT * {theirs}")
    for kind, *key in planted:
        flow.db.execute(changes[kind], key)
    yield planted
    flow.db.execute(f"DELETE {theirs}; INSERT INTO {_NAME} TABLE sound; DROP TABLE sound")


@contextmanager
def _disturbed(flow: Flow) -> Iterator[Callable[[], int]]:
    """Yield a function that tells the count of acknowledged writes, afterwards."""
    processes = multiprocessing.get_context("spawn")
    # The writer has an interpreter of its own, or reconciliation would slow it down.
    with (
        processes.Manager() as shared,
        ProcessPoolExecutor(1, processes) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        done = shared.Event()
        writer = process.submit(_write, flow.lab.config, done)
        delayer = thread.submit(_delay_the_sink, flow, done)
        try:
            yield writer.result
        finally:
            done.set()
        delayer.result()
        writer.result()


def _write(config: Path, done: Flag) -> int:
    with Cql(need(load(config).scylla, "scylla")) as cql:
        return _write_steadily(cql, done)


def _write_steadily(cql: Cql, done: Flag) -> int:
    """A fifth go to twenty rows, which so come and go between two looks."""
    its = "WHERE user_id = :user AND seq = :seq"
    kinds = [
        *[f"UPDATE {_NAME} SET created_at = toTimestamp(now()) {its}"] * 4,
        f"INSERT INTO {_NAME} (user_id, seq) VALUES (:user, :seq)",
        f"DELETE created_at FROM {_NAME} {its}",
        f"DELETE FROM {_NAME} {its}",
    ]
    prepared = [cql.session.prepare(kind) for kind in kinds]
    rng, count = random.Random(2), 0

    def key() -> tuple[int, int]:
        is_hot = rng.random() < 0.2
        row = rng.randrange(20 if is_hot else _BUSY_USERS * ENTRIES)
        return divmod(row, ENTRIES)

    began = time.monotonic()
    while not done.wait(began + count / _WRITES_A_SECOND - time.monotonic()):
        writes = [(rng.choice(prepared), key()) for _ in range(_WRITES_AT_ONCE)]
        execute_concurrent(cql.session, writes, _WRITES_AT_ONCE)
        count += _WRITES_AT_ONCE
    return count


def _delay_the_sink(flow: Flow, done: Flag) -> None:
    connect = need(flow.settings.connect, "connect")
    login = (connect.user or "", connect.password.reveal() if connect.password else "")
    trusted = ssl.create_default_context(cafile=connect.ca)
    with httpx.Client(
        base_url=connect.urls[0], auth=login, verify=trusted, timeout=60, trust_env=False
    ) as client:
        while not done.is_set():
            for action, seconds in _SINK_SECONDS.items():
                client.put(f"/connectors/{names.sink(_NAME)}/{action}").raise_for_status()
                done.wait(seconds)
