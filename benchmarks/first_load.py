"""`messina scan` and `messina promote` filling an empty replica and history from the source.

The peer is the driver's scan, and then a COPY of as many rows into one indexed table.
"""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from benchmarks import bare_scan, source_ledger
from benchmarks.labs import Labs
from benchmarks.programs import LONGEST_SECONDS, MESSINA, peak_megabytes
from benchmarks.result import Result, at_least, at_most
from benchmarks.scratch_database import config_for, database
from messina.clients.postgres.connection import Connection, value
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_table
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog
from messina_lab.state import Lab

_ROWS_IN_ALL_ROUNDS = 3_000_000
_CHUNK_BYTES = 2**16


class _Load(NamedTuple):
    seconds: float
    disk_bytes: int
    peak_megabytes: float = 0
    stage_bytes: int = 0
    """At its largest."""


def run(labs: Labs, rows: int) -> list[Result]:
    lab = labs.whole()
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        table = read_table(cql, source_ledger.at_rest(cql, rows))
    bare_scan.run(lab.config, table.name, "unparsed", rows)  # warms the server up
    ours, peers = [], []
    for _ in range(_ROWS_IN_ALL_ROUNDS // rows or 1):
        peers.append(_scan_and_copy(lab, table, rows))
        ours.append(_load(lab, table, rows))
    seconds, peer = (median(one.seconds for one in side) for side in (ours, peers))
    disk, peer_disk = (median(one.disk_bytes for one in side) for side in (ours, peers))
    raw = {
        "peak_megabytes": max(one.peak_megabytes for one in ours),
        "stage_megabytes": max(one.stage_bytes for one in ours) / 10**6,
    }
    return [
        at_least("first_load", 0.35, peer / seconds, seconds=seconds, peer_seconds=peer, **raw),
        at_most("disk", 3.5, disk / peer_disk, row_bytes=disk / rows, peer_bytes=peer_disk / rows),
    ]


def _scan_and_copy(lab: Lab, table: Table, rows: int) -> _Load:
    """The rows to copy are ready in a file, so Python spends no time on them."""
    scan = bare_scan.run(lab.config, table.name, "decoded", rows)
    with database(lab) as db, TemporaryFile() as file:
        db.execute(f"CREATE TABLE plain {source_ledger.COLUMNS}")
        in_scan_order = source_ledger.scattered(source_ledger.users_for(rows))
        with db.cursor().copy(f"COPY ({in_scan_order}) TO STDOUT") as copy:
            file.writelines(copy)
        file.seek(0)
        db.execute("CHECKPOINT")
        began = time.perf_counter()
        with db.cursor().copy("COPY plain FROM STDIN") as copy:
            while chunk := file.read(_CHUNK_BYTES):
                copy.write(chunk)
        return _Load(scan.seconds + time.perf_counter() - began, _size(db, "plain"))


def _load(lab: Lab, table: Table, rows: int) -> _Load:
    entry, unthrottled = {"name": str(table.name)}, {"max_rows_per_second": 10**9}
    with (
        database(lab) as db,
        config_for(lab, db, tables=[entry], backfill=unthrottled) as scanning,
        # The table has no topic, and so promote must not look for one.
        config_for(lab, db, tables=[entry | {"capture": "compare"}]) as promoting,
    ):
        catalog.register(db, table, capture_from=clock.now())
        db.execute("CHECKPOINT")
        stage, stage_bytes, began = layout.stage_table(table), 0, time.perf_counter()
        with _service("scan", scanning) as scan, _service("promote", promoting) as promote:
            for _ in attempts(LONGEST_SECONDS, interval=0.1):
                stage_bytes = max(stage_bytes, _size(db, stage))
                if value(db, "SELECT known_from FROM cdc_metadata.tables"):
                    break
                if scan.poll() is not None or promote.poll() is not None:
                    raise DataError("A service ended before the load did")
            seconds = time.perf_counter() - began
            statuses = (Path(f"/proc/{p.pid}/status").read_text() for p in (scan, promote))
            peak = sum(map(peak_megabytes, statuses))
        _check(db, table, rows)
        db.execute(f"VACUUM {stage}")
        return _Load(seconds, _size(db, *layout.all_tables(table)), peak, stage_bytes)


@contextmanager
def _service(name: str, config: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [MESSINA, name, "--config", config], stderr=subprocess.DEVNULL
    ) as service:
        try:
            yield service
        finally:
            service.terminate()


def _size(db: Connection, *tables: str) -> int:
    query = "SELECT sum(pg_total_relation_size(name)) FROM unnest($1::text[]) AS name"
    return int(value(db, query, list(tables)))


def _check(db: Connection, table: Table, rows: int) -> None:
    for shown in layout.shown_tables(table):
        query = f"SELECT {source_ledger.SELECTED} FROM {shown}"
        if not source_ledger.is_ledger(db, query, source_ledger.users_for(rows)):
            raise DataError(f"{shown} does not hold the source's rows")
