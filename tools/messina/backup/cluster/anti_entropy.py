"""One node's share of the cluster's regular repair, which keeps deleted rows from returning."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache

from messina.backup.cluster import running_repair
from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository.catalog import is_scratch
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


def repair(settings: Settings) -> list[TableName]:
    """Each node repairs its own ranges of vnode tables, and one the whole of each tablet table."""
    done, failures = [], []
    with closing(Rest((settings.node or NodeSettings()).api_url)) as rest:
        if len(members := rest.members()) == 1:
            return []
        by_range, whole = rest.vnode_keyspaces(), rest.tablet_keyspaces()
        if not Release.parse(rest.version()).repairs_tablets_in_one_call:
            by_range, whole = by_range + whole, []
        elif rest.host_id() != min(members):
            whole = []
        tables = (table for table in rest.tables() if not is_scratch(table))
        for table in (table for table in tables if table.keyspace in by_range + whole):
            with _between_other_runs(settings, table):
                try:
                    _repair_table(rest, table, whole=table.keyspace in whole)
                except MessinaError as error:
                    failures.append(f"{table}: {error.cause}")
                else:
                    done.append(table)
    if failures:
        raise MessinaError(
            f"{len(failures)} table(s) were not repaired, and {len(done)} were. {failures[0]}",
            "Check that every node is up, and run this again.",
        )
    return done


def _repair_table(rest: Rest, table: TableName, *, whole: bool) -> None:
    if not whole:
        rest.repair_primary_ranges(table, _TABLE_SECONDS)
        return
    try:
        rest.repair_tablets(table, _TABLE_SECONDS)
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
    raise MessinaError(f"The cluster is still busy with a {run}", "Run this afterwards.")


def _live_run(repository: Callable[[], Repository]) -> RunRecord | None:
    try:
        run = read_lock(repository()).live
    except UnavailableError:  # nothing can be restored from it either
        return None
    return None if run and run.gives_way else run  # those change no live table, and can last days
