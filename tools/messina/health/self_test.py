"""Capturing, backing up and restoring a scratch table on someone's own cluster."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cassandra.encoder import Encoder

from messina.audit.check import Check
from messina.capture.log_reader import LogReader
from messina.config.settings import Settings, need
from messina.errors import DataError, MessinaError
from messina.health.verdicts import judge, of_error
from messina.model import clock
from messina.model.names import TableName
from messina.operations.cluster_run import connect
from messina.repository import claims
from messina.repository.catalog import SCRATCH_KEYSPACE
from messina.repository.describe import read_catalog
from messina.repository.documents import new_id
from messina.repository.leader import Leader, Tell
from messina.repository.manifest import Blob, Upload
from messina.repository.orders import (
    LoadFiles,
    StagedTable,
    StageFiles,
    TakeSnapshot,
    UploadSnapshot,
)
from messina.repository.repository import Repository
from messina.restore import filling, preparation, scratch
from messina.scylla.cdc import Generations, uses_tablets
from messina.scylla.cql import Cql
from messina.scylla.raw import RawSession
from messina.scylla.schema import read_relation_names, read_table
from messina.waiting import Throttle

_SUBJECT = "Self-test"
_UNLOCKED_KEYSPACE = "messina_self_test"
"""Without the repository's lock, the usual scratch keyspace may be a drill's."""
_COLUMNS = "(account int, seq int, note text, PRIMARY KEY (account, seq))"
_INSERT = "INSERT INTO {} (account, seq, note) VALUES "
# Each statement, and the operation, scope, account and note of its event.
_WRITES = (
    (_INSERT + "(1, 1, 'a')", ("INSERT", "ROW", 1, "a")),
    (_INSERT + "(1, 2, 'b')", ("INSERT", "ROW", 1, "b")),
    (_INSERT + "(1, 3, 'c')", ("INSERT", "ROW", 1, "c")),
    (_INSERT + "(2, 1, 'd')", ("INSERT", "ROW", 2, "d")),
    (_INSERT + "(3, 1, 'é')", ("INSERT", "ROW", 3, "é")),
    ("UPDATE {} SET note = 'f' WHERE account = 1 AND seq = 1", ("UPDATE", "ROW", 1, "f")),
    ("DELETE FROM {} WHERE account = 1 AND seq = 2", ("DELETE", "ROW", 1, None)),
    ("DELETE FROM {} WHERE account = 1 AND seq > 2 AND seq < 9", ("DELETE", "RANGE", 1, None)),
    ("DELETE FROM {} WHERE account = 2", ("DELETE", "PARTITION", 2, None)),
)
_ROWS_LEFT = [(1, 1, "f"), (3, 1, "é")]
_SECONDS = 600


def run(settings: Settings, tell: Tell) -> list[Check]:
    """It touches no other table, and publishes no backup."""
    # Its first use would settle whether a new repository is encrypted.
    if not (settings.backup and Repository.open(settings).keyring.exists):
        table = TableName(_UNLOCKED_KEYSPACE, "ledger")
        with Cql(need(settings.scylla, "scylla")) as cql:
            drop = f"DROP KEYSPACE IF EXISTS {_UNLOCKED_KEYSPACE}"
            with _scratch(settings, cql, table, lambda: cql.execute(drop)):
                captured = _step("capture", tell, lambda: _capture(settings, cql, table))
        fix = "Set up backups with site.yml, take one, and run this again."
        return [captured, judge("backup and restore", _SUBJECT, "Not tested", fix, ok=True)]
    table = TableName(SCRATCH_KEYSPACE, "self_test")
    with connect(settings) as cluster, cluster.leading("self-test", tell) as leader:
        cql = cluster.cql
        preparation.require_every_node(leader, read_catalog(cql))
        with _scratch(settings, cql, table, lambda: scratch.remove(leader, cql)):
            return [
                _step("capture", tell, lambda: _capture(settings, cql, table)),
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
    nodes = Counter(host.datacenter for host in cql.cluster.metadata.all_hosts())
    factors = {datacenter: min(count, 3) for datacenter, count in nodes.items()}
    replication = Encoder().cql_encode_all_types({"class": "NetworkTopologyStrategy", **factors})
    logged = [listed.name for listed in settings.tables if not listed.is_compared]
    tablets = any(uses_tablets(cql, name) for name in logged or read_relation_names(cql))
    remove()  # what a killed run left
    try:
        cql.execute(
            f"CREATE KEYSPACE {table.keyspace} WITH replication = {replication}"
            f" AND tablets = {{'enabled': {str(tablets).lower()}}}"
        )
        cql.execute(f"CREATE TABLE {table.cql} {_COLUMNS} WITH cdc = {{'enabled': true}}")
        yield
    finally:
        remove()


def _capture(settings: Settings, cql: Cql, name: TableName) -> None:
    window = settings.capture.confidence_window
    start = clock.ago(window)
    for statement, _ in _WRITES:
        cql.execute(statement.format(name.cql))
    end = clock.now() + 1
    time.sleep(window)
    throttle = Throttle(settings.capture.max_reads_per_second)
    reader, generations = (
        LogReader(RawSession(cql), read_table(cql, name), throttle),
        Generations(cql, name),
    )
    seen: Counter[tuple[object, ...]] = Counter()
    while start < end:
        generation = generations.with_stragglers(start)
        until = min(end, generation.end or end)
        for *_, events in reader.writes(generation.streams, start, until):
            seen.update(
                (
                    e["operation"],
                    e["scope"],
                    e["primary_key"]["account"],
                    (e["after"] or {}).get("note"),
                )
                for e in events
            )
        start = until
    wanted = Counter[tuple[object, ...]](event for _, event in _WRITES)
    if seen != wanted:
        raise DataError(
            f"The log lacked {[*wanted - seen]}, and also gave {[*seen - wanted]}",
            "Check this machine's clock. If that is right, report it with ScyllaDB's version.",
        )


def _round_trip(leader: Leader, cql: Cql, name: TableName) -> None:
    """Its few objects belong to no backup, so the next prunes remove them."""
    repository, copy = leader.lock.repository, TableName(name.keyspace, "restored")
    cql.execute(f"CREATE TABLE {copy.cql} {_COLUMNS}")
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
        preparation.discard_staged(leader, live)
        repository.delete_folder(f"{claims.ANNOUNCEMENTS}/{attempt.id}")
    if (rows := sorted(cql.execute(f"SELECT account, seq, note FROM {copy.cql}"))) != _ROWS_LEFT:
        raise DataError(
            f"The restored table has {rows}, and should have {_ROWS_LEFT}",
            "Report it with ScyllaDB's version, and `journalctl -u scylla-server`.",
        )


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
