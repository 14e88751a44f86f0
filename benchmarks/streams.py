"""Idle load, and the time from a write to the replica, with few CDC streams and with many."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from benchmarks.replicated_table import NAME, Flow, replicated
from benchmarks.result import Result, at_most
from messina.errors import DataError
from messina.model import clock
from messina_lab.state import Lab

_USUAL_STREAMS, _MANY_STREAMS = 64, 6000
_IDLE_SECONDS = _WRITE_SECONDS = 20
_WRITES_PER_SECOND = 1000
_LONGEST_SECONDS = 300
_SERVICES = {"capture": ("warehouse1", "messina-capture"), "source": ("scylla1", "scylla-server")}
_POST = "import sys, urllib.request as r; r.urlopen(sys.argv[1], b'', timeout=60)"


def run(lab: Lab) -> list[Result]:
    with replicated(lab) as flow:
        try:
            return [*_measure(flow, _USUAL_STREAMS, 1.5), *_measure(flow, _MANY_STREAMS, None)]
        finally:
            _publish_generation(flow, _USUAL_STREAMS)


def _measure(flow: Flow, streams: int, extra_seconds: float | None) -> Iterator[Result]:
    _publish_generation(flow, streams)
    _delays(flow)  # warms every program up
    before = _cpu_seconds(flow)
    time.sleep(_IDLE_SECONDS)
    cores = {k: (v - before[k]) / _IDLE_SECONDS for k, v in _cpu_seconds(flow).items()}
    yield at_most(f"idle_{streams}", None, cores["capture"], **cores)

    delays, window = _delays(flow), flow.settings.capture.confidence_window
    p99 = quantiles(delays, n=100)[98]
    target = extra_seconds and (window + extra_seconds) / window
    yield at_most(
        f"latency_{streams}", target, p99 / window, p99=p99, median=median(delays), window=window
    )


def _publish_generation(flow: Flow, streams: int) -> None:
    url = f"http://127.0.0.1:10000/standin/cdc/generation?streams={streams}&delay_ms=1000"
    flow.on("scylla1", "python3", "-c", _POST, url)
    time.sleep(2)
    flow.wait()


def _cpu_seconds(flow: Flow) -> dict[str, float]:
    def ticks(host: str, unit: str) -> int:
        fields = flow.process_file(host, unit, "stat").rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    return {name: ticks(*where) / os.sysconf("SC_CLK_TCK") for name, where in _SERVICES.items()}


def _delays(flow: Flow) -> list[float]:
    """A row's key is the time at which it was sent."""
    delays: list[float] = []
    unseen: set[int] = set()
    with ThreadPoolExecutor(1) as pool:
        writer, deadline = pool.submit(_write, flow, unseen), time.monotonic() + _LONGEST_SECONDS
        while unseen or not writer.done():
            if time.monotonic() > deadline:
                raise DataError(f"{len(unseen):,} rows did not reach the replica")
            oldest = min(unseen.copy(), default=clock.now())
            rows = flow.db.execute(f"SELECT id FROM {NAME} WHERE id >= $1", [oldest]).fetchall()
            now, arrived = clock.now(), unseen & {key for (key,) in rows}
            unseen -= arrived
            delays += [(now - key) / clock.SECOND for key in arrived]
            time.sleep(0.05)
        writer.result()
    return delays


def _write(flow: Flow, unseen: set[int]) -> None:
    session = flow.cql.session
    insert = session.prepare(f"INSERT INTO {NAME} (id, v) VALUES (?, 0x00)")
    began, replies = time.monotonic(), []
    for count in range(_WRITE_SECONDS * _WRITES_PER_SECOND):
        time.sleep(max(began + count / _WRITES_PER_SECOND - time.monotonic(), 0))
        unseen.add(key := clock.now())
        replies.append(session.execute_async(insert, [key]))
    for reply in replies:
        reply.result()
