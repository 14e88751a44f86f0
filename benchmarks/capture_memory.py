"""Capture's peak memory on a backlog that is larger than its limit, beside that limit."""

import os

from cassandra.concurrent import execute_concurrent_with_args

from benchmarks.labs import Labs
from benchmarks.replicated_table import BLOBS, new_table, replicated
from benchmarks.result import Result, at_most, timed
from messina.clients.postgres.connection import value
from messina.core.errors import DataError
from messina.model import clock

_LIMIT_MEGABYTES = 300
_LARGE_BYTES = 1000
_ROWS_BY_SIZE = {100: 100_000, 100_000: 3000, 1_000_000: 200}


def run(labs: Labs) -> list[Result]:
    lab = labs.whole()
    with replicated(lab, new_table(lab, BLOBS)) as flow:
        flow.set_paused(paused=True)
        insert = flow.cql.session.prepare(f"INSERT INTO {flow.name} (id, v) VALUES (?, ?)")
        first = clock.now()
        keys = iter(range(first, 2 * first))
        for size, count in _ROWS_BY_SIZE.items():
            rows = ((next(keys), os.urandom(size)) for _ in range(count))
            if size < _LARGE_BYTES:
                execute_concurrent_with_args(flow.cql.session, insert, rows, 32)
            else:  # the driver fails a request while its socket is full
                for row in rows:
                    flow.cql.execute(insert, row)
        flow.set_paused(paused=False)
        seconds = timed(flow.wait)
        backlog = sum(size * count for size, count in _ROWS_BY_SIZE.items())
        if value(flow.db, f"SELECT sum(length(v)) FROM {flow.name}") != backlog:
            raise DataError("The replica lacks some of the backlog")
        peak = flow.service("capture").peak_megabytes()
    raw = {"peak_megabytes": peak, "backlog_megabytes": backlog / 10**6, "seconds": seconds}
    return [at_most("capture_memory", 1, peak / _LIMIT_MEGABYTES, **raw)]
