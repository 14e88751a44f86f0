"""`messina reconcile` on equal tables beside a bare scan, and its memory when all rows differ."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import yaml
from psycopg.conninfo import make_conninfo

from benchmarks import source_ledger
from benchmarks.ledger import database
from benchmarks.result import Result, at_least, at_most
from messina.config.settings import load, need
from messina.errors import DataError
from messina.model.names import TableName
from messina.scylla.cql import Cql
from messina_lab import info
from messina_lab.state import Lab

_NAME = TableName("bench", "compared")
_ROUNDS_BY_ROWS = {1_000_000: 5, 10_000_000: 2}
_SHARE_THAT_DIFFERS = "4%"
_LIMIT_MEGABYTES = 300
_SECONDS = 3600


@dataclass(frozen=True)
class _Run:
    output: str
    seconds: float
    megabytes: float
    """The peak of its largest process."""


def run(lab: Lab) -> list[Result]:
    results, users = [], range(0)
    with (
        Cql(need(load(lab.config).scylla, "scylla")) as cql,
        database(lab) as db,
        TemporaryDirectory() as scratch,
    ):
        dsn = make_conninfo(info.describe(lab)["postgres"]["dsn"], dbname=db.info.dbname)
        config = Path(scratch, "messina.yml")
        config.write_text(
            json.dumps(yaml.safe_load(lab.config.read_text()) | {"postgres": {"dsn": dsn}})
        )
        source_ledger.create_keyspace(cql)
        cql.execute(f"DROP TABLE IF EXISTS {_NAME}")
        cql.execute(f"CREATE TABLE {_NAME} {source_ledger.COLUMNS}")
        for rows, rounds in _ROUNDS_BY_ROWS.items():
            users = range(users.stop, rows // source_ledger.ENTRIES)
            source_ledger.fill_source(cql, _NAME, users)
            source_ledger.fill_plain_table(db, "plain", users)
            results += _on_equal_tables(config, rows, rounds)
            if not users.start:
                db.execute("CREATE TABLE wrong AS TABLE plain; UPDATE wrong SET seq = seq + 1000")
                db.execute("ALTER TABLE wrong ADD PRIMARY KEY (user_id, seq)")
                results.append(_when_no_row_is_equal(config))
        cql.execute(f"DROP TABLE {_NAME}")
    return results


def _on_equal_tables(config: Path, rows: int, rounds: int) -> list[Result]:
    bare_scan = partial(_measure, "-m", "benchmarks.bare_scan", config, _NAME)
    bare_scan()  # warms the server up
    pairs = [(bare_scan(), _reconcile(config, "plain")) for _ in range(rounds)]
    for peer, ours in pairs:
        report = json.loads(ours.output)
        if (int(peer.output), report["rows_checked"], report["verdict"]) != (rows, rows, "equal"):
            raise DataError(f"The scans did not both find {rows:,} equal rows")
    name, peak = f"reconcile_{rows // 10**6}m", max(ours.megabytes for _, ours in pairs)
    return [
        at_least(
            name,
            0.6,
            median(peer.seconds / ours.seconds for peer, ours in pairs),
            seconds=median(ours.seconds for _, ours in pairs),
            peer_seconds=median(peer.seconds for peer, _ in pairs),
        ),
        at_most(f"{name}_memory", 1, peak / _LIMIT_MEGABYTES, peak_megabytes=peak),
    ]


def _when_no_row_is_equal(config: Path) -> Result:
    done = _reconcile(config, "wrong", "--sample", _SHARE_THAT_DIFFERS)
    report = json.loads(done.output)
    if not report["rows_checked"] == report["missing"] == report["extra"] > 0:
        raise DataError("Not every row was found to differ")
    return at_most(
        "reconcile_differing_memory",
        1,
        done.megabytes / _LIMIT_MEGABYTES,
        peak_megabytes=done.megabytes,
        seconds=done.seconds,
        differences=2 * report["missing"],
    )


def _reconcile(config: Path, target: str, *options: str) -> _Run:
    command = ["reconcile", _NAME, "--against", target, "--settle", "0s", "--config", config]
    return _measure(Path(sys.executable).with_name("messina"), *command, "--json", *options)


def _measure(*arguments: object) -> _Run:
    command = ["timeout", str(_SECONDS), sys.executable, *map(str, arguments)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        *_, usage = os.wait4(process.pid, 0)
    return _Run(output, time.perf_counter() - began, usage.ru_maxrss * 1024 / 10**6)
