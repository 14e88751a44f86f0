"""One node's share of the cluster's regular repair, which keeps deleted rows from returning."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from functools import cache

from messina.backup.cluster import running_repair
from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository.catalog import is_scratch
from messina.backup.repository.documents import Document, now
from messina.backup.repository.repository import Repository
from messina.clients.scylla.release import Release
from messina.clients.scylla.rest import Rest, RestRefusedError
from messina.config.backup import NodeSettings
from messina.config.settings import Settings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model.names import TableName

_TABLE_SECONDS = 2 * 24 * 3600
_LOCK_POLL_SECONDS = 10
_BETWEEN_FULL_REPAIRS = timedelta(days=25)  # so every fourth of the weekly ones


class _FullRepair(Document):
    """A table's last. An incremental one never compares again what was once repaired."""

    started_at: datetime
    members: frozenset[str]


def repair(settings: Settings) -> list[TableName]:
    """Each node repairs its own ranges of vnode tables, and one the whole of each tablet table."""
    done, failures = [], []
    node = settings.node or NodeSettings()
    with closing(Rest(node.api_url)) as rest:
        if len(members := rest.members()) == 1:
            return []
        by_range, whole = rest.vnode_keyspaces(), rest.tablet_keyspaces()
        if not (release := Release.parse(rest.version())).repairs_tablets_in_one_call:
            by_range, whole = by_range + whole, []
        elif rest.host_id() != min(members):
            whole = []
        tables = (table for table in rest.tables() if not is_scratch(table))
        for table in (table for table in tables if table.keyspace in by_range + whole):
            with _between_other_runs(settings, table):
                try:
                    if table.keyspace not in whole:
                        rest.repair_primary_ranges(table, _TABLE_SECONDS)
                    elif release.repairs_tablets_incrementally:
                        _repair_fully_if_due(rest, table, NodeState(node.state_directory), members)
                    else:
                        _repair_tablets(rest, table)
                except MessinaError as error:
                    failures.append(f"{table}: {error.cause}")
                else:
                    done.append(table)
    if failures:
        raise MessinaError(
            f"{len(failures)} table(s) were not repaired, and {len(done)} were. {failures[0]}",
            "Check that every node is up, and run `messina node repair` again.",
        )
    return done


def _repair_fully_if_due(
    rest: Rest, table: TableName, state: NodeState, members: Collection[str]
) -> None:
    """Also after a node was added or replaced."""
    name, last = f"full-repairs/{table.dotted}.json", None
    this = _FullRepair(started_at=now(), members=frozenset(members))
    with suppress(MessinaError):  # a record that is lost costs only a full repair
        last = state.read(_FullRepair, name)
    is_recent = last and this.started_at - last.started_at < _BETWEEN_FULL_REPAIRS
    is_due = not (last and is_recent and last.members == this.members)
    _repair_tablets(rest, table, full=is_due)
    if is_due:
        with suppress(MessinaError):
            state.write(name, this)


def _repair_tablets(rest: Rest, table: TableName, *, full: bool = False) -> None:
    try:
        rest.repair_tablets(table, _TABLE_SECONDS, full=full)
    except RestRefusedError as error:
        # ScyllaDB cannot repair a CDC log or a view that shares its base table's tablets.
        if "colocated" not in error.cause.replace("-", ""):
            raise


@contextmanager
def _between_other_runs(settings: Settings, table: TableName) -> Iterator[None]:
    if not settings.backup:
        yield
        return
    repository = cache(lambda: Repository.open(settings))
    for _ in attempts(_TABLE_SECONDS, _LOCK_POLL_SECONDS):
        with running_repair.announced(settings.node or NodeSettings(), table):
            if not (run := _live_run(repository)):
                yield
                return
    raise MessinaError(
        f"The cluster is still busy with a {run}",
        "Run `messina node repair` again once that run has ended.",
    )


def _live_run(repository: Callable[[], Repository]) -> RunRecord | None:
    try:
        run = read_lock(repository()).live
    except UnavailableError:  # nothing can be restored from it either
        return None
    return None if run and run.gives_way else run  # those change no live table, and can last days
