"""A backlog from the log to replica and history, beside the sink alone on the same events."""

import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median

from benchmarks import backlog, source_ledger
from benchmarks.backlog import Backlog
from benchmarks.labs import Labs
from benchmarks.replicated_table import WAIT_SECONDS, Flow
from benchmarks.result import Result, at_least
from messina.clients.kafka import names
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.groups import Groups
from messina.clients.postgres.connection import value
from messina.config.settings import need
from messina.core.errors import DataError, MessinaError
from messina.core.waiting import attempts
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog

_PROMOTED = "SELECT events_promoted FROM cdc_metadata.tables WHERE table_name = $1"


def run(labs: Labs, events: int) -> list[Result]:
    ours, peers, peaks, total = [], [], [], 0
    with backlog.empty_ledger(labs.whole()) as flow:
        for waiting in backlog.rounds(flow, events):
            total += waiting.events
            flow.set_paused(paused=False)
            seconds = _until(lambda: value(flow.db, _PROMOTED, flow.name.dotted), total)
            peaks.append(sum(flow.service(job).peak_megabytes() for job in ("capture", "promote")))
            if not waiting.is_for_warming:
                ours.append(seconds)
                peers.append(_sink_alone(flow, waiting))
        _check(flow, source_ledger.users_for(total))
    raw = {"seconds": median(ours), "peer_seconds": median(peers), "peak_megabytes": max(peaks)}
    return [at_least("pipeline", 0.4, median(peers) / median(ours), **raw, events=events)]


def _sink_alone(flow: Flow, waiting: Backlog) -> float:
    """Have it deliver the same events again, with nothing else at work."""
    kafka, sink = need(flow.settings.kafka, "kafka"), names.sink(flow.name)
    stage = layout.stage_table(catalog.read(flow.db, flow.name).table)
    groups, group = Groups(kafka), names.of(kafka).sink_group(flow.name)
    with (
        Connect(need(flow.settings.connect, "connect")) as connect,
        flow.service("promote").stopped(),
    ):
        connect.stop(sink)
        for _ in attempts(60):
            with suppress(MessinaError):  # until its task has left the group
                groups.move(group, flow.topic, waiting.starts)
                break
        flow.db.execute(f"TRUNCATE {stage}; CHECKPOINT")
        with flow.db.transaction():  # held back, so that its time does not include starting
            flow.db.execute(f"LOCK {stage}")
            connect.resume(sink)
            time.sleep(8)
        seconds = _until(lambda: value(flow.db, f"SELECT count(*) FROM {stage}"), waiting.events)
        if not source_ledger.is_ledger(flow.db, source_ledger.staged(stage), waiting.users):
            raise DataError("The sink alone did not stage the backlog's rows")
        flow.db.execute(f"TRUNCATE {stage}")
    flow.wait()
    return seconds


def _until(count: Callable[[], int], wanted: int) -> float:
    """Asks seldom while much is left, since asking takes CPU too."""
    began = time.perf_counter()
    for _ in attempts(WAIT_SECONDS, interval=0.1):
        if (found := count()) >= wanted:
            return time.perf_counter() - began
        time.sleep(max(wanted - found - 20_000, 0) / 100_000)
    raise DataError("The backlog did not arrive")


def _check(flow: Flow, users: range) -> None:
    for table in (f"bench.{flow.name.table}", f"bench_history.{flow.name.table}"):
        query = f"SELECT {source_ledger.SELECTED} FROM {table}"
        if not source_ledger.is_ledger(flow.db, query, users):
            raise DataError(f"{table} does not hold the backlog's rows")
