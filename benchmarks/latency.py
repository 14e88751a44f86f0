"""Idle load, and the time from a write to the replica, with few CDC streams and with many."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles

from benchmarks.labs import Labs
from benchmarks.replicated_table import BLOBS, Flow, new_table, replicated
from benchmarks.result import Result, at_most
from benchmarks.services import Service
from messina.core.errors import DataError
from messina.model import clock
from messina_lab.state import Lab

_USUAL_STREAMS, _MANY_STREAMS = 64, 12_000
_IDLE_SECONDS, _WARMING_SECONDS, _WRITE_SECONDS = 10, 20, 30
_WRITES_PER_SECOND = 1000
_LONGEST_SECONDS = 300
_POST = "import sys, urllib.request as r; r.urlopen(sys.argv[1], b'', timeout=60)"


def run(labs: Labs) -> list[Result]:
    return [_measure(labs.whole(), "latency", _USUAL_STREAMS, 1.5)]


def run_with_many_streams(labs: Labs) -> list[Result]:
    return [_measure(labs.whole(), "many_streams", _MANY_STREAMS, 5)]


def _measure(lab: Lab, name: str, streams: int, target: float) -> Result:
    """The ratio is the seconds by which the 99th percentile exceeds the confidence window."""
    with replicated(lab, new_table(lab, BLOBS)) as flow:
        capture = flow.service("capture")
        try:
            _publish_generation(flow, streams)
            before = capture.cpu_seconds()
            time.sleep(_IDLE_SECONDS)
            idle = (capture.cpu_seconds() - before) / _IDLE_SECONDS
            (delays, rate), window = _delays(flow), flow.settings.capture.confidence_window
        finally:
            _publish_generation(flow, _USUAL_STREAMS)
    if rate < 0.98 * _WRITES_PER_SECOND:
        raise DataError("The writer did not keep its rate")
    p99 = quantiles(delays, n=100)[98]
    raw = {"p99": p99, "median": median(delays), "window": window, "idle_capture_cores": idle}
    raw |= {"writes_a_second": rate, "peak_megabytes": capture.peak_megabytes()}
    return at_most(name, target, p99 - window, **raw)


def _publish_generation(flow: Flow, streams: int) -> None:
    url = f"http://127.0.0.1:10000/standin/cdc/generation?streams={streams}&delay_ms=1000"
    Service(flow.lab, "scylla-server", "scylla1").on_its_host("python3", "-c", _POST, url)
    time.sleep(62)  # capture also reads the last generation's streams for a minute
    flow.wait()


def _delays(flow: Flow) -> tuple[list[float], float]:
    """And the writes a second. A row's key is the time at which it was sent."""
    delays: list[float] = []
    unseen: set[int] = set()
    counted_from = clock.now() + _WARMING_SECONDS * clock.SECOND
    with ThreadPoolExecutor(1) as pool:
        writer, deadline = pool.submit(_write, flow, unseen), time.monotonic() + _LONGEST_SECONDS
        while unseen or not writer.done():
            if time.monotonic() > deadline:
                raise DataError(f"{len(unseen):,} rows did not reach the replica")
            oldest = min(unseen.copy(), default=clock.now())
            query = f"SELECT id FROM {flow.name} WHERE id >= $1"
            rows = flow.db.execute(query, [oldest]).fetchall()
            now, arrived = clock.now(), unseen & {key for (key,) in rows}
            unseen -= arrived
            delays += [(now - key) / clock.SECOND for key in arrived if key > counted_from]
            time.sleep(0.05)
        return delays, writer.result()


def _write(flow: Flow, unseen: set[int]) -> float:
    session = flow.cql.session
    insert = session.prepare(f"INSERT INTO {flow.name} (id, v) VALUES (?, 0x00)")
    began, replies = time.monotonic(), []
    for count in range((_WARMING_SECONDS + _WRITE_SECONDS) * _WRITES_PER_SECOND):
        time.sleep(max(began + count / _WRITES_PER_SECOND - time.monotonic(), 0))
        unseen.add(key := clock.now())
        replies.append(session.execute_async(insert, [key]))
    slowed_by = (time.monotonic() - began) / (_WARMING_SECONDS + _WRITE_SECONDS)
    for reply in replies:
        reply.result()
    return _WRITES_PER_SECOND / slowed_by
