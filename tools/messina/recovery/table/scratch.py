"""Copies of a table from its backup, under names that nothing replicates or backs up."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader
from messina.backup.repository.catalog import SCRATCH_KEYSPACE, Catalog, ScratchTable, is_scratch
from messina.backup.repository.documents import new_unique_id
from messina.backup.repository.repository import Repository
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.schema import read_table
from messina.core.errors import MessinaError
from messina.model.names import TableName, quote
from messina.model.table import Table
from messina.recovery.erasure import source as erasure
from messina.recovery.replay import columns
from messina.recovery.replay.statements import fits
from messina.recovery.table import filling, preparation, table_state
from messina.recovery.table.orders import ClearScratch
from messina.recovery.table.plan import Plan, make_plan
from messina.recovery.table.request import Request
from messina.recovery.table.suitability import OtherKeyspaceError

_DROP_SECONDS = 600


@contextmanager
def copy(
    leader: Leader,
    cql: Cql,
    source: TableName,
    backup: str | None,
    name: ScratchTable,
    *,
    on_drill_hosts: bool = False,
    origin: Repository | None = None,
) -> Iterator[Plan]:
    """Yield its plan, to `latest`, once it is loaded and before any replay.

    `origin` is another cluster's repository, to take the table from.
    """
    remove(leader, cql, on_drill_hosts=on_drill_hosts)  # what a killed run left
    live = read_catalog(cql)
    plan = _plan(leader, live, source, backup, name, origin)

    def tidy() -> None:
        preparation.discard_downloads(leader, live)
        remove(leader, cql, on_drill_hosts=on_drill_hosts)
        _drop_types_made_for(plan, cql)

    try:
        staged = preparation.stage(leader, [plan])
        for statement in plan.schema.create:
            cql.execute(statement)
        table = read_catalog(cql).tables[plan.request.target.dotted]
        table_state.open_for_loading(cql, table)
        if plan.loads_files:
            # Under an id, so that a drill that pauses for a backup goes on where it was.
            filling.load(leader, plan, table, staged, new_unique_id())
            filling.read_back(cql, plan, table)
            for register in plan.erasures:
                erasure.apply(cql, plan.request.target, register)
        yield plan
    except BaseException:
        with suppress(MessinaError):  # the first failure is the one to report
            tidy()
        raise
    tidy()


def _plan(
    leader: Leader,
    live: Catalog,
    source: TableName,
    backup: str | None,
    name: ScratchTable,
    origin: Repository | None,
) -> Plan:
    """The copy stays out of the user's keyspace, unless its files load nowhere else."""

    def into(keyspace: str) -> Plan:
        cluster = origin.cluster if origin else None
        request = Request(source, TableName(keyspace, name), backup, "latest", origin=cluster)
        return make_plan(leader.lock.repository, live, request, dry_run=False, origin=origin)

    try:
        return into(SCRATCH_KEYSPACE)
    except OtherKeyspaceError:
        return into(source.keyspace)


def _drop_types_made_for(plan: Plan, cql: Cql) -> None:
    """A copy needs the types that its table has had since the backup, dropped ones too."""
    keyspace = plan.request.target.keyspace
    if keyspace not in plan.live.replication:
        if plan.request.origin and not read_catalog(cql).find(keyspace, "table"):
            cql.execute(f"DROP KEYSPACE IF EXISTS {quote(keyspace)}", timeout=_DROP_SECONDS)
        return
    for name in reversed(read_catalog(cql).type_names(keyspace)):
        is_made_up = name.startswith(columns.MADE_UP_PREFIX) and name not in plan.shared_types
        if name in plan.schema.made_types or is_made_up:
            with suppress(CqlRefusedError):  # someone has begun to use it
                cql.execute(f"DROP TYPE {TableName(keyspace, name).cql}")


def shaped_like(cql: Cql, plan: Plan, live: Table) -> Table:
    """Give the copy the live table's columns, and describe it by those that both can hold."""
    copy = plan.request.target
    columns.add_missing(cql, copy, live.cells, plan.shared_types)
    found = read_table(cql, copy)
    if [(c.name, c.type) for c in found.primary_key] != [
        (c.name, c.type) for c in live.primary_key
    ]:
        raise MessinaError(
            f"{live.name} has another primary key than in its backup", "Take a new backup."
        )
    shared = (column for column in live.cells if fits(column, found.cells))
    return replace(live, name=copy, columns=(*live.primary_key, *shared))


def remove(leader: Leader, cql: Cql, *, on_drill_hosts: bool = False) -> None:
    """Drill hosts also lose a keyspace that holds only copies, since it was made for them."""
    cql.execute(f"DROP KEYSPACE IF EXISTS {quote(SCRATCH_KEYSPACE)}", timeout=_DROP_SECONDS)
    live = read_catalog(cql)
    names = [table.ref.name for table in live.tables.values()]
    in_use = {name.keyspace for name in names if not is_scratch(name)}
    for name in filter(is_scratch, names):
        if on_drill_hosts and name.keyspace not in in_use:
            cql.execute(f"DROP KEYSPACE IF EXISTS {quote(name.keyspace)}", timeout=_DROP_SECONDS)
        else:
            cql.execute(f"DROP TABLE IF EXISTS {name.cql}", timeout=_DROP_SECONDS)
    leader.ask(dict.fromkeys(live.nodes, ClearScratch())).from_all()
