"""Capture's peak memory on a backlog that is larger than its limit, beside that limit."""

import os
import re

from cassandra.concurrent import execute_concurrent_with_args

from benchmarks.replicated_table import NAME, replicated
from benchmarks.result import Result, at_most, timed
from messina.errors import DataError
from messina.model import clock
from messina.operations import replica
from messina.postgres.connection import value
from messina_lab.state import Lab

_LIMIT_MEGABYTES = 300
_LARGE_BYTES = 1000
_ROWS_BY_SIZE = {100: 100_000, 100_000: 3000, 1_000_000: 200}


def run(lab: Lab) -> list[Result]:
    with replicated(lab) as flow:
        replica.set_paused(flow.settings, NAME, paused=True)
        insert = flow.cql.session.prepare(f"INSERT INTO {NAME} (id, v) VALUES (?, ?)")
        first = clock.now()
        keys = iter(range(first, 2 * first))
        for size, count in _ROWS_BY_SIZE.items():
            rows = ((next(keys), os.urandom(size)) for _ in range(count))
            if size < _LARGE_BYTES:
                execute_concurrent_with_args(flow.cql.session, insert, rows, 32)
            else:  # the driver fails a request while its socket is full
                for row in rows:
                    flow.cql.execute(insert, row)
        replica.set_paused(flow.settings, NAME, paused=False)
        seconds = timed(flow.wait)
        backlog = sum(size * count for size, count in _ROWS_BY_SIZE.items())
        if value(flow.db, f"SELECT sum(length(v)) FROM {NAME} WHERE id >= $1", first) != backlog:
            raise DataError("The replica lacks some of the backlog")
        status = flow.process_file("warehouse1", "messina-capture", "status")
    peak = int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 10**6
    raw = {"peak_megabytes": peak, "backlog_megabytes": backlog / 10**6, "seconds": seconds}
    return [at_most("capture_memory", 1, peak / _LIMIT_MEGABYTES, **raw)]
