"""The spans that are listed, held to what a restore's plan accepts."""

import json
import random
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import fastavro
import pytest
from tests.support.repositories import (
    catalog,
    open_repository,
    publish,
    record_restore,
    statement,
    table,
)

from messina.backup.listing import overview
from messina.backup.repository import event_index
from messina.backup.repository.documents import id_at, now
from messina.backup.repository.event_index import EventIndex, Span
from messina.backup.verify import verify
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.event import avro_schema
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.recovery.table.plan import make_plans
from messina.recovery.table.request import Request

START, MINUTES = now().replace(microsecond=0) - timedelta(days=1), 60
NAME = TableName("ks", "t")
CREATE = statement("table", "t", "CREATE TABLE ks.t (id int PRIMARY KEY, v text);")
SAVED = catalog(table(cdc={"enabled": "true"}), statements=[CREATE])
COLUMNS = (
    Column("id", parse_type("int"), Kind.PARTITION_KEY),
    Column("v", parse_type("text"), Kind.REGULAR),
)
SCHEMA = json.loads(json.dumps(avro_schema(Table(NAME, uuid4(), COLUMNS))))


def at(minute):
    return START + timedelta(minutes=minute)


def stamp(minute):
    return clock.from_datetime(at(minute))


def make_past(repository, rng):
    """Backups, restores and gaps on whole minutes. Returns the minutes that restores took."""
    index, restoring, running, backups = EventIndex.read(repository, "ks.t"), set(), None, []
    for minute in range(MINUTES):
        roll = rng.random()
        if roll < 0.15:
            times = {"started_at": at(minute + 0.2), "snapshot_ended_at": at(minute + 0.3)}
            short = ("ks",) if rng.random() < 0.15 else ()
            content = b"rows %d" % minute
            publish(repository, id_at(at(minute)), SAVED, content, short_keyspaces=short, **times)
            backups.append(minute)
        elif running and roll < 0.6:
            ends = {"resumed_at": at(minute), "finished_at": at(minute + 0.1)}
            if minute > MINUTES - 15:  # it gave the table back, and was killed
                ends["finished_at"] = None
            record_restore(repository, **running, **ends)
            running = None
        elif backups and not running and roll > 0.94:
            source = rng.choice(backups)
            reached = at(rng.choice([source + 0.2, rng.uniform(source + 0.3, minute)]))
            running = {"backup": id_at(at(source)), "started_at": at(minute), "reached": reached}
            record_restore(repository, **running)
        if running:
            restoring.add(minute)
        if rng.random() < (0.3 if running else 0.96):
            fastavro.writer(body := BytesIO(), SCHEMA, [])
            index.add(body.getvalue(), stamp(minute), stamp(minute + 1) - 1, 0)
            index.cover([Span(start=stamp(minute), end=stamp(minute + 1))])
    index.change(confidence_window=5 * clock.SECOND)
    index.commit()
    return restoring


def spoil_some(repository, rng):
    root = Path(repository.url)
    rows = [path for path in root.glob("objects/*/*") if path.read_bytes().startswith(b"rows")]
    for chance, paths in ((0.03, root.glob("events/ks.t/*/*")), (0.1, rows)):
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns):
            if rng.random() < chance:
                path.write_bytes(path.read_bytes()[::-1])
    for manifest in repository.manifests().values():
        verify(repository, manifest, "bytes")


def is_accepted(repository, instant):
    """With everything read that the restore would read before it changes the table."""
    request = Request.parse("ks.t", into="ks.copy", until=instant.isoformat())
    try:
        [plan] = make_plans(repository, SAVED, request, dry_run=True)
        plan.all_warnings()
        for piece in plan.pieces():
            repository.objects.read_through(piece)
    except MessinaError:
        return False
    return True


@pytest.mark.parametrize("seed", range(25))
def test_the_instants_that_are_offered_are_those_that_a_restore_accepts(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(event_index, "PAGE_FILES", 16)
    repository, rng = open_repository(tmp_path), random.Random(seed)
    restoring = make_past(repository, rng)
    spoil_some(repository, rng)
    spans = [
        (datetime.fromisoformat(span["from"]), datetime.fromisoformat(span["until"]))
        for span in overview(repository)["restorable_spans"]["ks.t"]
    ]
    for first, end in spans:
        assert is_accepted(repository, first)
        assert is_accepted(repository, end - timedelta(microseconds=1))
    for minute in range(MINUTES):
        instant = at(minute + 0.5)
        is_offered = any(first <= instant < end for first, end in spans)
        assert is_offered == (minute not in restoring and is_accepted(repository, instant)), minute


def test_a_listed_table_with_its_log_on_must_have_an_index(tmp_path):
    repository = open_repository(tmp_path)
    manifest = publish(repository, "1", SAVED)
    assert verify(repository, manifest, "size").problems == []
    [problem] = verify(repository, manifest, "size", ["ks.t"]).problems
    assert "events/ks.t/head.json is missing" in problem
