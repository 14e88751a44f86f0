"""Removing what a table that has left the list still has in each system.

Each step is planned from what is found, so a second run takes up whatever the first left.
The repository is not touched: its backups and archived events expire as they would have.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from messina.clients.postgres.connection import Connection
from messina.clients.scylla import grants
from messina.clients.scylla.cdc import has_vector_index, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_relation_names, read_table
from messina.config.services import KafkaSettings, ScyllaSettings
from messina.config.settings import Settings, need
from messina.core.errors import SITE_TABLES, MessinaError
from messina.model.evidence import Entry
from messina.model.names import TableName
from messina.pipeline.state import catalog, evidence, history, loads, migrate, unlisted
from messina.pipeline.state.catalog import ReplicatedTable
from messina.provision.change import as_plan
from messina.provision.tables import stream_removal
from messina.provision.tables.matching import declared
from messina.provision.tables.restoring import NOTHING, Restoring
from messina.provision.tables.stream_removal import Step
from messina.provision.tables.table_list import TableList

_ALWAYS_KEPT = (
    "The table itself in ScyllaDB, with every row",
    "Its erasures, which still apply, and the evidence of what was done with it",
)


@dataclass(frozen=True)
class Request:
    name: TableName
    scylla_admin: ScyllaSettings | None = None
    kafka_admin: KafkaSettings | None = None
    """Each is None for a service that is someone else's."""
    removes_log: bool | None = None
    """None removes it if Messina switched it on."""


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)

    @property
    def removed(self) -> list[str]:
        return [step.what for step in self.steps]

    def __str__(self) -> str:
        return as_plan(
            {"Removes": self.removed or ["Nothing, as nothing is left"], "Keeps": self.kept}
        )


def refuse_listed(name: TableName, listed: TableList) -> None:
    then = f"run {SITE_TABLES}, and then run this again."
    if any(table.name == name for table in declared(listed.named)):
        raise MessinaError(
            f"{name} is still in messina_tables", f"Take the table out of messina_tables, {then}"
        )
    if listed.matched([name]):
        raise MessinaError(
            f"A pattern in messina_tables matches {name}", f"Exclude the table with !{name}, {then}"
        )


def remove(
    settings: Settings, request: Request, restoring: Restoring = NOTHING, *, check: bool
) -> Plan:
    """Every system is asked before any is changed. `settings` are a pipeline host's."""
    name = request.name
    if settings.find_table(name):
        raise MessinaError(
            f"This host still replicates {name}",
            f"Run {SITE_TABLES}, and then run this again.",
        )
    if reason := restoring.reasons.get(name):
        raise MessinaError(f"{name} cannot be removed yet", reason)
    with ExitStack() as stack:
        db = stack.enter_context(migrate.database(settings))
        entry, earlier = catalog.find(db, name), unlisted.latest_removal(db, name)
        held = unlisted.holdings(db, entry) if entry else unlisted.Holdings()
        unlisted.refuse_if_used(db, name, held)
        stream = stack.enter_context(stream_removal.opened(settings, request.kafka_admin, name))
        # A topic with the table's name could be anyone's, unless something of ours vouches for it.
        is_streamed = stream.has_traces or bool(entry and not loads.is_compared(db, name))
        if not (entry or earlier or is_streamed):
            raise _unknown(db, settings, name)

        plan = Plan()
        if is_streamed:
            plan.steps += stream.steps(entry.topic_version if entry else 1)
        cql = stack.enter_context(Cql(request.scylla_admin or need(settings.scylla, "scylla")))
        if name in read_relation_names(cql):
            _plan_source(plan, cql, settings, request, _has_own_log(db, cql, entry))
        resumed = earlier if earlier and not earlier.ended_at else None
        if entry or resumed or plan.steps:
            what = _describe(db, name, held) if entry else "PostgreSQL: its bookkeeping"
            details = {"removed": [*plan.removed, what]}
            record = resumed or replace(Entry.begin("removal", str(name)), details=details)
            # Last, since it says whose the log is, and how many topics there were.
            plan.steps.append(Step(what, partial(unlisted.drop, db, name, record)))
            if not check:
                evidence.save(db, record)
                for step in plan.steps:
                    step.take()
        plan.kept += _kept(settings, is_streamed=is_streamed)
    return plan


def _unknown(db: Connection, settings: Settings, name: TableName) -> MessinaError:
    stopped = unlisted.read(db, [table.name for table in settings.tables])
    return MessinaError(
        f"Messina has nothing of {name}",
        f"Check the spelling. The stopped tables are: {', '.join(map(str, stopped)) or 'none'}.",
    )


def _has_own_log(db: Connection, cql: Cql, entry: ReplicatedTable | None) -> bool:
    """A table that was made anew since it stopped has its maker's log."""
    if entry is None or not unlisted.has_own_log(db, name := entry.table.name):
        return False
    return read_table(cql, name).id == entry.table.id


def _plan_source(
    plan: Plan, cql: Cql, settings: Settings, request: Request, has_own_log: bool
) -> None:
    name, role = request.name, need(settings.scylla, "scylla").user or ""
    options = read_cdc_options(cql, name)
    has_log = options is not None and name.cdc_log in read_relation_names(cql)
    statements = []
    if request.scylla_admin:
        readable = grants.held(cql, role, [name, name.cdc_log]) & {name.cql, name.cdc_log.cql}
        statements += [grants.revoke(role, resource) for resource in sorted(readable)]
    if has_log and (why := _why_the_log_stays(cql, request, has_own_log)):
        plan.kept.append(f"Its CDC log, {why}")
    elif has_log:
        statements += _without_log(name)
    for statement in statements:
        plan.steps.append(Step(f"ScyllaDB: {statement}", partial(cql.execute, statement)))
    if not request.scylla_admin:
        plan.kept.append(
            f"Any grant on it. The cluster's owner can {grants.revoke(role, name.cql)}"
        )


def _why_the_log_stays(cql: Cql, request: Request, has_own_log: bool) -> str | None:
    if has_vector_index(cql, request.name):
        return "which its vector index needs"
    if request.removes_log is False:
        return "as you asked"
    if not request.scylla_admin:
        return f"which the cluster's owner can remove: {' '.join(_without_log(request.name))}"
    if not (has_own_log or request.removes_log):
        return (
            "as Messina has no record of switching it on. If nothing else reads it, add"
            " -e remove_cdc=true"
        )
    return None


def _without_log(name: TableName) -> list[str]:
    """Switching CDC off leaves the log's table, with its rows."""
    return [
        f"ALTER TABLE {name.cql} WITH cdc = {{'enabled': false}};",
        f"DROP TABLE IF EXISTS {name.cdc_log.cql};",
    ]


def _describe(db: Connection, name: TableName, held: unlisted.Holdings) -> str:
    shown = [relation for relation in (*held.tables, *held.views) if "$" not in relation]
    versions = history.counted_versions(db, name)
    return (
        f"PostgreSQL: {''.join(f'{relation}, ' for relation in shown)}its working tables and its"
        f" bookkeeping. Its history has {versions:,} version(s)"
    )


def _kept(settings: Settings, *, is_streamed: bool) -> Iterator[str]:
    yield from _ALWAYS_KEPT
    if settings.backup:
        yield "Its backups and archived events, until their retention ends"
    if is_streamed:
        yield "Its records in the shared dead-letter topics, until they expire"
