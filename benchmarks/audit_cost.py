"""The source's CPU for the four recounts of a stretch of log, beside that for its first pass."""

import time
from collections.abc import Callable
from itertools import pairwise
from statistics import median

from cassandra.concurrent import execute_concurrent_with_args

from benchmarks.labs import NODE, Labs
from benchmarks.replicated_table import BLOBS, Flow, new_table, replicated
from benchmarks.result import Result, at_most
from benchmarks.services import Service
from messina.clients.scylla.cdc import Generations
from messina.clients.scylla.raw import SharedSource
from messina.clients.scylla.schema import read_table
from messina.config.settings import need
from messina.core.errors import DataError
from messina.model import clock
from messina.model.audit import Tally
from messina.model.checkpoint import Slice
from messina.pipeline.capture.log_reader import LogReader
from messina.pipeline.capture.recount import Recount
from messina.pipeline.capture.shared import Shared

_SECONDS, _WRITES_PER_SECOND = 60, 1000
_WINDOWS = 200  # as many as a busy slice reads in that time
_ROUNDS = 3
_DAY = 86_400


def run(labs: Labs) -> list[Result]:
    lab = labs.whole()
    with (
        replicated(lab, new_table(lab, BLOBS)) as flow,
        SharedSource(need(flow.settings.scylla, "scylla")) as source,
    ):
        flow.set_paused(paused=True)
        tally = _write(flow)
        shared, session = Shared(flow.settings, source), source.session()
        table = read_table(flow.cql, flow.name)
        reader = LogReader(session, table, shared.throttle, _DAY)
        recount = Recount(shared, session.at("ALL"), Slice(flow.name), table, flow.topic, _DAY)
        streams = Generations(flow.cql, flow.name).between(tally.start, tally.end)

        def first_pass(windows: int) -> None:
            cuts = [
                tally.start + _SECONDS * clock.SECOND * n // windows for n in range(windows + 1)
            ]
            writes = (write for cut in pairwise(cuts) for write in reader.writes(streams, *cut))
            if sum(write.rows for write in writes) != tally.rows:
                raise DataError("The first pass did not read every row")

        def audit() -> None:
            for is_settled in (False, True, True, True):
                if any(recount.late_writes(tally._replace(is_settled=is_settled), 0, 1)):
                    raise DataError("A recount did not count every row")

        node = Service(lab, "scylla-server", NODE)
        works = (audit, lambda: first_pass(_WINDOWS), lambda: first_pass(1))
        rounds = [[_cpu_seconds(node, work) for work in works] for _ in range(_ROUNDS + 1)]
    ours, peer, backlog = map(median, zip(*rounds[1:], strict=True))  # the first one warms up
    raw = {"seconds": ours, "peer_seconds": peer, "peer_seconds_as_a_backlog": backlog}
    return [at_most("audit_cost", 1, ours / peer, **raw)]


def _write(flow: Flow) -> Tally:
    """A minute's writes, stamped evenly over the last one."""
    insert = f"INSERT INTO {flow.name} (id, v) VALUES (?, 0x00) USING TIMESTAMP ?"
    start, rows = clock.ago(_SECONDS), _SECONDS * _WRITES_PER_SECOND
    values = ((n, start + n * clock.SECOND // _WRITES_PER_SECOND) for n in range(rows))
    execute_concurrent_with_args(flow.cql.session, flow.cql.session.prepare(insert), values)
    return Tally(start, start + _SECONDS * clock.SECOND, rows, start, start)


def _cpu_seconds(node: Service, work: Callable[[], None]) -> float:
    before = node.cpu_seconds()
    work()
    time.sleep(0.1)
    return node.cpu_seconds() - before
