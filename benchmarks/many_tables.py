"""One pipeline host with 100 tables: the cores that they take when idle, and that each keeps up."""

import time

from cassandra.concurrent import execute_concurrent

from benchmarks.labs import Labs
from benchmarks.replicated_table import BLOBS, Flow, new_table, replicated
from benchmarks.result import Result, at_most, timed
from benchmarks.services import Service
from messina.clients.postgres.connection import value
from messina.core.errors import DataError

_TABLES, _ROWS = 100, 200
_IDLE_SECONDS = 30
_JOBS = ("capture", "promote", "scan", "archive", "exporter", "metrics")
_LONGEST_LAG_SECONDS = 60


def run(labs: Labs) -> list[Result]:
    """The ratio is the seconds from the last of a burst of writes until every table has its own."""
    lab = labs.whole()
    names, began = new_table(lab, BLOBS, _TABLES), time.perf_counter()
    with replicated(lab, names) as flow:
        raw = {"set_up_seconds": time.perf_counter() - began}
        services = {job: flow.service(job) for job in _JOBS}
        services |= {
            "source": Service(lab, "scylla-server", "scylla1"),
            "kafka": Service(lab, "kafka", "stream1"),
            "connect": Service(lab, "kafka-connect", "stream1"),
        }
        seconds = _burst(flow)
        before = {name: service.cpu_seconds() for name, service in services.items()}
        time.sleep(_IDLE_SECONDS)
        for name, service in services.items():
            raw[f"idle_{name}_cores"] = (service.cpu_seconds() - before[name]) / _IDLE_SECONDS
        raw["peak_megabytes"] = sum(services[job].peak_megabytes() for job in _JOBS)
        raw["connections"] = value(flow.db, "SELECT sum(numbackends) FROM pg_stat_database")
    return [at_most("many_tables", _LONGEST_LAG_SECONDS, seconds, seconds=seconds, **raw)]


def _burst(flow: Flow) -> float:
    session = flow.cql.session
    inserts = [session.prepare(f"INSERT INTO {name} (id) VALUES (?)") for name in flow.tables]
    execute_concurrent(session, ((insert, [key]) for key in range(_ROWS) for insert in inserts), 32)
    seconds = timed(flow.wait)
    for name in flow.tables:
        if value(flow.db, f"SELECT sum(id) FROM {name}") != sum(range(_ROWS)):
            raise DataError(f"The replica of {name} lacks some of its rows")
    return seconds
