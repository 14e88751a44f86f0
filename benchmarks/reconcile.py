"""`messina reconcile` on equal tables beside a bare scan, and its memory when all rows differ."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks import bare_scan, source_ledger
from benchmarks.labs import Labs
from benchmarks.programs import MESSINA, Run, measure
from benchmarks.result import Result, at_least, at_most
from benchmarks.scratch_database import config_for, database
from messina.clients.scylla.cql import Cql
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina.model.names import TableName
from messina_lab.state import Lab

_ROWS_IN_ALL_ROUNDS = 5_000_000
_DIFFERING_ROWS, _SHARE_THAT_IS_READ = 1_000_000, "4%"
_LIMIT_MEGABYTES = 300


def run(labs: Labs, rows: int) -> list[Result]:
    with _both_tables(labs.whole(), rows) as (config, name):
        bare_scan.run(config, name, "unparsed", rows)  # warms the server up
        pairs = [
            (bare_scan.run(config, name, "unparsed", rows), _reconcile(config, name))
            for _ in range(_ROWS_IN_ALL_ROUNDS // rows or 2)
        ]
    for _, ours in pairs:
        report = json.loads(ours.output)
        if (report["rows_checked"], report["verdict"]) != (rows, "equal"):
            raise DataError(f"Reconciliation did not find {rows:,} equal rows")
    return [
        at_least(
            "reconcile",
            0.6,
            median(peer.seconds / ours.seconds for peer, ours in pairs),
            seconds=median(ours.seconds for _, ours in pairs),
            peer_seconds=median(peer.seconds for peer, _ in pairs),
            peak_megabytes=max(ours.megabytes for _, ours in pairs),
            rows=rows,
        )
    ]


def run_when_no_row_is_equal(labs: Labs) -> list[Result]:
    with _both_tables(labs.whole(), _DIFFERING_ROWS, shift=1000) as (config, name):
        done = _reconcile(config, name, "--sample", _SHARE_THAT_IS_READ)
    report = json.loads(done.output)
    if not report["rows_checked"] == report["missing"] == report["extra"] > 0:
        raise DataError("Not every row was found to differ")
    raw = {"peak_megabytes": done.megabytes, "differences": 2 * report["missing"]}
    ratio = done.megabytes / _LIMIT_MEGABYTES
    return [at_most("reconcile_differing", 1, ratio, seconds=done.seconds, **raw)]


@contextmanager
def _both_tables(lab: Lab, rows: int, shift: int = 0) -> Iterator[tuple[Path, TableName]]:
    with Cql(need(load(lab.config).scylla, "scylla")) as cql:
        name = source_ledger.at_rest(cql, rows)
    with database(lab) as db, config_for(lab, db) as config:
        source_ledger.fill_plain_table(db, "plain", source_ledger.users_for(rows))
        if shift:
            db.execute("UPDATE plain SET seq = seq + $1", [shift])
        yield config, name


def _reconcile(config: Path, name: TableName, *options: str) -> Run:
    command = ["reconcile", name, "--against", "plain", "--settle", "0s", "--config", config]
    return measure(MESSINA, *command, "--json", *options)
