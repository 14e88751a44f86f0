"""Capturing, replaying, backing up and restoring a scratch table on someone's own cluster."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.create.orders import TakeSnapshot, UploadSnapshot
from messina.backup.repository import claims
from messina.backup.repository.catalog import SCRATCH_KEYSPACE
from messina.backup.repository.documents import new_id
from messina.backup.repository.manifest import Blob, Upload
from messina.backup.repository.repository import Repository
from messina.clients.scylla.cdc import Generations
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.keyspaces import Layout, create_own_keyspace
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.release import read_release
from messina.clients.scylla.schema import read_table, read_tablet_keyspaces
from messina.config.nodes import WHY_NODES, is_cql_only, takes_backups
from messina.config.settings import Settings, need
from messina.core.errors import DataError, MessinaError
from messina.core.waiting import Throttle
from messina.health.doctor.check import Check, judge, of_error
from messina.model import clock
from messina.model.event import Event
from messina.model.names import TableName
from messina.pipeline.capture.log_reader import LogReader
from messina.recovery.connection import connect
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import Shape
from messina.recovery.table import filling, preparation, scratch
from messina.recovery.table.orders import LoadFiles, StagedTable, StageFiles

_SUBJECT = "Self-test"
_UNLOCKED_KEYSPACE = "messina_self_test"
"""Without the repository's lock, the usual scratch keyspace may be a drill's."""
_SECONDS = 600
_LIST_ID = re.compile(r'"id":"\w+",')
_USER_TYPE = "address (city text, zip int)"
_COLUMNS = """(
    account int, seq int, note text, owner text STATIC,
    tags set<text>, visits list<int>, prices map<text, decimal>,
    home address, origin frozen<address>,
    PRIMARY KEY (account, seq)
)"""
_SELECTED = (
    "account, seq, note, owner, tags, visits, prices, home, origin,"
    " WRITETIME(note) AS written, TTL(note) AS expires"
)


class _ExpectedEvent(NamedTuple):
    """The part of an event that is the same on every run."""

    operation: str
    scope: str
    account: int
    after: tuple[tuple[str, object], ...]
    ttl: int | None
    collection_changes: str

    @classmethod
    def of(cls, event: Event) -> "_ExpectedEvent":
        after = sorted((field, (event["after"] or {})[field]) for field in event["touched"])
        account = event["primary_key"]["account"]
        ttl, changes = event["ttl"], _LIST_ID.sub("", event["collection_changes"] or "")
        return cls(event["operation"], event["scope"], account, tuple(after), ttl, changes)


def _event(
    kind: str, account: int, ttl: int | None = None, changes: str = "", **after: object
) -> _ExpectedEvent:
    operation, scope = kind.split()
    return _ExpectedEvent(operation, scope, account, tuple(sorted(after.items())), ttl, changes)


_INSERT = "INSERT INTO $TABLE (account, seq, note) VALUES"
_OF_A_ROW = "WHERE account = 3 AND seq = 1"

_WRITES: dict[str, list[_ExpectedEvent]] = {
    f"{_INSERT} (1, 1, 'a')": [_event("INSERT ROW", 1, note="a")],
    f"BEGIN BATCH {_INSERT} (1, 2, 'b'); {_INSERT} (1, 3, 'c');"
    f" {_INSERT} (2, 1, 'd') APPLY BATCH": [
        _event("INSERT ROW", 1, note="b"),
        _event("INSERT ROW", 1, note="c"),
        _event("INSERT ROW", 2, note="d"),
    ],
    f"{_INSERT} (4, 1, 'é') IF NOT EXISTS": [_event("INSERT ROW", 4, note="é")],
    f"{_INSERT} (4, 1, 'not applied') IF NOT EXISTS": [],
    f"{_INSERT} (5, 1, 'e') USING TTL 86400": [_event("INSERT ROW", 5, ttl=86400, note="e")],
    "UPDATE $TABLE SET note = 'f' WHERE account = 1 AND seq = 1": [
        _event("UPDATE ROW", 1, note="f")
    ],
    "UPDATE $TABLE SET owner = 'g' WHERE account = 1": [_event("UPDATE STATIC", 1, owner="g")],
    "INSERT INTO $TABLE (account, seq, tags, visits, prices)"
    " VALUES (3, 1, {'a', 'b'}, [1, 2], {'a': 1.50})": [
        _event("INSERT ROW", 3, tags='["a","b"]', visits="[1,2]", prices='{"a":1.50}')
    ],
    "UPDATE $TABLE SET tags = tags - {'a'}, visits = visits + [3], prices['b'] = 2"
    f" {_OF_A_ROW}": [
        _event(
            "UPDATE ROW",
            3,
            changes='{"prices":{"added":{"b":2},"removed":[]},"tags":{"added":[],"removed":["a"]},'
            '"visits":{"added":[{"value":3}],"removed":[]}}',
        )
    ],
    f"UPDATE $TABLE SET home.zip = 98122, origin = {{city: 'Scilla'}} {_OF_A_ROW}": [
        _event(
            "UPDATE ROW",
            3,
            changes='{"home":{"added":{"zip":98122},"removed":[]}}',
            origin='{"city":"Scilla","zip":null}',
        )
    ],
    "DELETE FROM $TABLE WHERE account = 1 AND seq = 2": [_event("DELETE ROW", 1)],
    "DELETE FROM $TABLE WHERE account = 1 AND seq > 2 AND seq < 9": [_event("DELETE RANGE", 1)],
    "DELETE FROM $TABLE WHERE account = 2": [_event("DELETE PARTITION", 2)],
}


def run(settings: Settings, tell: Tell) -> list[Check]:
    """It touches no other table, and publishes no backup."""
    # Its first use would settle whether a new repository is encrypted.
    if not (takes_backups(settings) and Repository.open(settings).keyring.exists):
        table = TableName(_UNLOCKED_KEYSPACE, "ledger")
        with Cql(need(settings.scylla, "scylla")) as cql:
            drop = f"DROP KEYSPACE IF EXISTS {_UNLOCKED_KEYSPACE}"
            with _scratch(settings, cql, table, lambda: cql.execute(drop)):
                checks = _capture_and_replay(settings, cql, table, tell)
        if is_cql_only(settings):
            return [*checks, Check("backup and restore", _SUBJECT, ok=True, detail=WHY_NODES)]
        fix = "Set up backups, run `messina backup create`, and run this again."
        return [*checks, judge("backup and restore", _SUBJECT, "Not tested", fix, ok=True)]
    table = TableName(SCRATCH_KEYSPACE, "self_test")
    with connect(settings) as cluster, cluster.leading("self-test", tell) as leader:
        cql = cluster.cql
        preparation.require_every_node(leader, read_catalog(cql))
        with _scratch(settings, cql, table, lambda: scratch.remove(leader, cql)):
            return [
                *_capture_and_replay(settings, cql, table, tell),
                _step("backup and restore", tell, lambda: _round_trip(leader, cql, table)),
            ]


def _step(name: str, tell: Tell, work: Callable[[], None]) -> Check:
    tell(f"Testing {name}")
    try:
        work()
    except MessinaError as error:
        return of_error(name, _SUBJECT, error)
    return of_error(name, _SUBJECT, None)


@contextmanager
def _scratch(
    settings: Settings, cql: Cql, table: TableName, remove: Callable[[], object]
) -> Iterator[None]:
    remove()  # what a killed run left
    try:
        create_own_keyspace(cql, table.keyspace, _layouts(settings, cql))
        cql.execute(f"CREATE TYPE {table.keyspace}.{_USER_TYPE}")
        cql.execute(f"CREATE TABLE {table.cql} {_COLUMNS} WITH cdc = {{'enabled': true}}")
        yield
    finally:
        remove()


def _layouts(settings: Settings, cql: Cql) -> list[Layout]:
    """That of the replicated tables comes first, or with none listed, that of any keyspace."""
    if not read_release(cql).has_cdc_on_tablets:
        return ["vnodes"]
    with_tablets = set(read_tablet_keyspaces(cql))
    listed = {table.name.keyspace for table in settings.tables if not table.is_compared}
    return (
        ["tablets", "vnodes"] if with_tablets & (listed or with_tablets) else ["vnodes", "tablets"]
    )


def _capture_and_replay(settings: Settings, cql: Cql, name: TableName, tell: Tell) -> list[Check]:
    events: list[Event] = []

    def capture() -> None:
        events.extend(_write_and_read_the_log(settings, cql, name))
        seen = Counter(map(_ExpectedEvent.of, events))
        wanted = Counter(event for caused in _WRITES.values() for event in caused)
        if seen != wanted:
            raise DataError(
                f"The log lacked {[*wanted - seen]}, and also gave {[*seen - wanted]}",
                "Check this machine's clock. If the clock is right, report this as a bug, with"
                " ScyllaDB's version.",
            )

    def replay() -> None:
        copy = read_table(cql, _create_copy(cql, name, "replayed"))
        shape = Shape(copy.primary_key, copy.cells)
        apply_events(cql, copy, ((shape, event) for event in events))
        _compare(cql, name, copy.name)

    captured = _step("capture", tell, capture)
    return [captured, _step("replay", tell, replay)] if captured.ok else [captured]


def _write_and_read_the_log(settings: Settings, cql: Cql, name: TableName) -> Iterator[Event]:
    window = settings.capture.confidence_window
    start = cql.clock.ago(window)
    for statement in _WRITES:
        cql.execute(statement.replace("$TABLE", name.cql))
    time.sleep(window)
    end = clock.now()  # a conditional write has the node's time, which may be a little ahead
    throttle = Throttle(settings.capture.max_reads_per_second)
    reader = LogReader(RawSession(cql), read_table(cql, name), throttle)
    generations = Generations(cql, name)
    while start < end:
        generation = generations.with_stragglers(start)
        until = min(end, generation.end or end)
        for *_, events in reader.writes(generation.streams, start, until):
            yield from events
        start = until


def _create_copy(cql: Cql, name: TableName, table: str) -> TableName:
    copy = TableName(name.keyspace, table)
    cql.execute(f"CREATE TABLE {copy.cql} {_COLUMNS}")
    return copy


def _compare(cql: Cql, name: TableName, copy: TableName) -> None:
    def rows(table: TableName) -> list[dict[str, Any]]:
        texts = cql.execute(f"SELECT JSON {_SELECTED} FROM {table.cql}")
        found = (json.loads(text, parse_float=str) for (text,) in texts)
        return [row | {"expires": row["expires"] is not None} for row in found]

    if (found := rows(copy)) != (wanted := rows(name)):
        raise DataError(
            f"The {copy.table} table lacks {[row for row in wanted if row not in found]},"
            f" and also has {[row for row in found if row not in wanted]}",
            "Report this as a bug, with ScyllaDB's version, and `journalctl -u scylla-server`.",
        )


def _round_trip(leader: Leader, cql: Cql, name: TableName) -> None:
    """Its few objects belong to no backup, so the next prunes remove them."""
    repository, copy = leader.lock.repository, _create_copy(cql, name, "restored")
    live, run_id = read_catalog(cql), new_id()
    tables = (live.tables[name.dotted].ref,)
    order = TakeSnapshot(owner=run_id, tag=f"self_test_{run_id}", tables=tables)
    taken = leader.ask(dict.fromkeys(live.nodes, order)).from_all()
    attempt = claims.begin(repository, run_id, _SECONDS)
    try:
        uploads = {
            host: UploadSnapshot(attempt=attempt, tag=snapshot["tag"], tables=tables)
            for host, snapshot in taken.items()
        }
        sent = leader.ask(uploads).from_all()
        _load(leader, cql, name, copy, {h: Upload.model_validate(u).files for h, u in sent.items()})
    finally:
        preparation.discard_downloads(leader, live)
        repository.delete_folder(f"{claims.ANNOUNCEMENTS}/{attempt.id}")
    _compare(cql, name, copy)


def _load(
    leader: Leader, cql: Cql, name: TableName, copy: TableName, lists: dict[str, Blob]
) -> None:
    target = read_catalog(cql).tables[copy.dotted]
    staged = {
        host: StagedTable(source=name.dotted, file_lists=(files,), target=target.ref)
        for host, files in lists.items()
    }
    leader.ask({host: StageFiles(tables=(table,)) for host, table in staged.items()}).from_all()
    is_shared = len(lists) > 1
    loads = {
        host: LoadFiles(**dict(table), primary_only=is_shared) for host, table in staged.items()
    }
    leader.ask(loads).from_all()
    if is_shared:
        filling.repair(leader, sorted(lists), target)
