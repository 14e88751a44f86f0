"""Replaying archived inserts, beside the driver's own concurrent inserts of the same rows."""

import sys
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import fastavro
from cassandra.concurrent import execute_concurrent_with_args

from benchmarks.labs import Labs
from benchmarks.programs import Run, measure
from benchmarks.result import Result, at_least
from benchmarks.source_ledger import create_keyspace
from messina.backup.events.archiver import EventFiles
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.backup.timeline import Stretch
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_table
from messina.config.backup import BackupSettings
from messina.config.settings import Settings, load, need
from messina.core.errors import DataError
from messina.model import clock
from messina.model.event import avro_schema, new_event
from messina.model.names import TableName
from messina.model.table import Table
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import read_events

_NAME = TableName("bench", "replayed")
_EVENTS_IN_ALL_ROUNDS, _CONCURRENCY = 300_000, 100
_EVENTS_IN_A_FILE = 50_000
_COLUMNS = ("account", "seq", "amount", "note")


def run(labs: Labs, events: int) -> list[Result]:
    lab = labs.whole()
    with Cql(need(load(lab.config).scylla, "scylla")) as cql, TemporaryDirectory() as directory:
        create_keyspace(cql)
        cql.execute(
            f"CREATE TABLE IF NOT EXISTS {_NAME} (account bigint, seq bigint, amount decimal,"
            " note text, PRIMARY KEY (account, seq))"
        )
        table = read_table(cql, _NAME)
        _archive(directory, table, events)
        runs: dict[str, list[Run]] = {"ours": [], "peer": []}
        for _ in range(_EVENTS_IN_ALL_ROUNDS // events or 1):
            for side, done in runs.items():
                cql.execute(f"TRUNCATE {_NAME}")
                command = ("-m", __name__, side, lab.config, directory, events)
                done.append(measure(sys.executable, *command))
                written = cql.session.execute(f"SELECT {', '.join(_COLUMNS)} FROM {_NAME}")
                if sum(map(hash, written)) != sum(map(hash, _rows(events))):
                    raise DataError("The table does not hold the rows that were written")
        cql.execute(f"DROP TABLE {_NAME}")
    seconds, peer = (median(run.seconds for run in done) for done in runs.values())
    raw = {"peak_megabytes": max(run.megabytes for run in runs["ours"]), "events": events}
    return [at_least("replay", 0.7, peer / seconds, seconds=seconds, peer_seconds=peer, **raw)]


def _write(side: str, config: str, directory: str, events: str) -> None:
    """Each side is a program of its own, so that its memory can be told."""
    with Cql(need(load(Path(config)).scylla, "scylla")) as cql:
        if side == "ours":
            archived = read_events(_index(directory), [Stretch(0, clock.now())])
            apply_events(cql, read_table(cql, _NAME), archived)
            return
        columns = ", ".join(_COLUMNS)
        insert = cql.session.prepare(f"INSERT INTO {_NAME} ({columns}) VALUES (?, ?, ?, ?)")
        rows = _rows(int(events))
        for _ in execute_concurrent_with_args(
            cql.session, insert, rows, _CONCURRENCY, results_generator=True
        ):
            pass


def _rows(count: int) -> Iterator[tuple[int, int, Decimal, str]]:
    return ((n % 1000, n, Decimal(n).scaleb(-2), f"entry {n}") for n in range(count))


def _index(directory: str) -> EventIndex:
    repository = Repository.open(Settings(backup=BackupSettings(repository=directory)))
    return EventIndex.read(repository, _NAME.dotted)


def _archive(directory: str, table: Table, events: int) -> None:
    index, batch = _index(directory), EventFiles()
    schema = fastavro.parse_schema(avro_schema(table))
    for account, seq, amount, note in _rows(events):
        key = {"account": account, "seq": seq}
        event = new_event(table, b"%d" % seq, clock.now(), "INSERT", "ROW", key, b"")
        event["after"] = {**key, "amount": str(amount), "note": note}
        event["touched"] = ["amount", "note"]
        batch.add(schema, dict(event))
        if seq % _EVENTS_IN_A_FILE == 0:
            batch.move_into(index)
    batch.move_into(index)
    index.commit()


if __name__ == "__main__":
    _write(*sys.argv[1:])
