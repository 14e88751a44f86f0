"""`messina scan` filling an empty stage, beside a bare scan that the driver decodes."""

import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks import bare_scan, source_ledger
from benchmarks.labs import Labs
from benchmarks.programs import LONGEST_SECONDS, MESSINA, peak_megabytes
from benchmarks.result import Result, at_least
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
_UNFINISHED = "SELECT count(*) FROM cdc_metadata.backfill_ranges WHERE next_token IS NOT NULL"


def run(labs: Labs, rows: int) -> list[Result]:
    lab = labs.whole()
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        table = read_table(cql, source_ledger.at_rest(cql, rows))
    bare_scan.run(lab.config, table.name, "unparsed", rows)  # warms the server up
    ours, peers, peaks = [], [], []
    for _ in range(_ROWS_IN_ALL_ROUNDS // rows or 1):
        peers.append(bare_scan.run(lab.config, table.name, "decoded", rows).seconds)
        seconds, peak = _backfill(lab, table, rows)
        ours.append(seconds)
        peaks.append(peak)
    raw = {"seconds": median(ours), "peer_seconds": median(peers), "peak_megabytes": max(peaks)}
    return [at_least("backfill", 1, median(peers) / median(ours), **raw, rows=rows)]


def _backfill(lab: Lab, table: Table, rows: int) -> tuple[float, float]:
    settings = {"tables": [{"name": str(table.name)}], "backfill": {"max_rows_per_second": 10**9}}
    with database(lab) as db, config_for(lab, db, **settings) as config:
        catalog.register(db, table, capture_from=clock.now())
        db.execute("CHECKPOINT")
        measured = _scan(db, config)
        _check(db, table, rows)
    return measured


def _scan(db: Connection, config: Path) -> tuple[float, float]:
    began = time.perf_counter()
    with subprocess.Popen(
        [MESSINA, "scan", "--config", config], stderr=subprocess.DEVNULL
    ) as service:
        try:
            for _ in attempts(LONGEST_SECONDS, interval=0.05):
                if service.poll() is not None:
                    break
                if not value(db, _UNFINISHED):
                    status = Path(f"/proc/{service.pid}/status").read_text()
                    return time.perf_counter() - began, peak_megabytes(status)
        finally:
            service.terminate()
    raise DataError("The backfill did not finish")


def _check(db: Connection, table: Table, rows: int) -> None:
    staged = source_ledger.staged(layout.stage_table(table))
    if not source_ledger.is_ledger(db, staged, source_ledger.users_for(rows)):
        raise DataError("The stage does not hold the source's rows")
