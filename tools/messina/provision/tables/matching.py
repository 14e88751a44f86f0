"""Which tables the list stands for today, and how that differs from what a host was last given."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from messina.backup.cluster.describe import read_table_names
from messina.backup.repository.catalog import is_scratch
from messina.clients.postgres.connection import connect
from messina.clients.scylla.cql import Cql
from messina.config.pipeline import TableSettings
from messina.config.services import PostgresSettings, ScyllaSettings
from messina.config.settings import Settings, load, parse
from messina.core.errors import SITE_TABLES, MessinaError, UnavailableError
from messina.model.names import TableName
from messina.model.patterns import some_of
from messina.pipeline.state import catalog, migrate
from messina.provision.tables import replicated
from messina.provision.tables.table_list import Entry, TableList

_NOT_THE_USERS = ("messina_provision", "messina_self_test")
_AUDIT_LOG = TableName("audit", "audit_log")
_MOST_REASONS = 5


@dataclass(frozen=True)
class Matched:
    tables: list[Entry]
    """With plain names."""
    dropped: list[TableName] = field(default_factory=list)
    """Those among them that a pattern matched once, and ScyllaDB no longer has."""
    warnings: list[str] = field(default_factory=list)


def last_applied(config: Path) -> tuple[TableSettings, ...]:
    with suppress(MessinaError):
        return load(config).tables
    return ()


def match(
    listed: TableList,
    applied: Sequence[TableSettings],
    scylla: ScyllaSettings,
    postgres: PostgresSettings,
) -> Matched:
    """A table that was dropped keeps its place, since a restore or an undo goes by the list."""
    if not listed.patterns.written:
        return Matched(listed.named)
    known = _known(applied, registered := _registered(postgres))
    with Cql(scylla) as cql:
        present = set(filter(_is_the_users, read_table_names(cql)))
        warnings = listed.require_matches(present | known | registered.keys())
        matched = listed.matched(present | known)
        _refuse_unfit(cql, [entry for name, entry in matched.items() if name not in known])
    dropped = [name for name in matched if name not in present]
    return Matched([*listed.named, *matched.values()], dropped, warnings)


def foresee(listed: TableList, scylla: ScyllaSettings) -> list[Entry]:
    """Before there is a PostgreSQL. What `match` will refuse is left for it to explain."""
    if not listed.patterns.written:
        return listed.named
    with Cql(scylla) as cql:
        matched = listed.matched(set(filter(_is_the_users, read_table_names(cql))))
        unfit = _unfit(cql, [*matched.values()])
    return [*listed.named, *(entry for name, entry in matched.items() if name not in unfit)]


def recall(
    listed: TableList, applied: Sequence[TableSettings], postgres: PostgresSettings | None
) -> Matched:
    """For a run that sets up no table: the patterns match only what is replicated already."""
    registered, warnings = {}, []
    try:
        registered = _registered(postgres) if postgres else {}
    except MessinaError as error:
        warnings.append(
            f"This host may lack some of the tables that {listed.patterns} matches, and a restore"
            f" there would not tell their replicas. {error.cause.rstrip('.')}."
            f" Run {SITE_TABLES} once PostgreSQL answers."
        )
    matched = listed.matched(_known(applied, registered))
    return Matched([*listed.named, *matched.values()], [], warnings)


def _registered(postgres: PostgresSettings) -> dict[TableName, bool]:
    with connect(postgres) as db:
        return catalog.is_followed_by_name(db) if migrate.is_current(db) else {}


def _known(
    applied: Sequence[TableSettings], registered: Mapping[TableName, bool]
) -> set[TableName]:
    """A new host has no list yet, and a PostgreSQL that was restored may lack the newest tables."""
    return {table.name for table in applied} | {name for name in registered if registered[name]}


def _is_the_users(name: TableName) -> bool:
    return not (is_scratch(name) or name.keyspace in _NOT_THE_USERS or name == _AUDIT_LOG)


def _unfit(cql: Cql, entries: Sequence[Entry]) -> dict[TableName, str]:
    reasons: dict[TableName, str] = {}
    for table in declared(entries):
        try:
            replicated.check_new(cql, table)
        except UnavailableError:
            raise
        except MessinaError as error:
            reasons[table.name] = f"{error.cause.rstrip('.')}."
    return reasons


def _refuse_unfit(cql: Cql, entries: Sequence[Entry]) -> None:
    """All at once, so that one run tells the whole of what to exclude."""
    if reasons := _unfit(cql, entries):
        shown = [*reasons.values()][:_MOST_REASONS]
        raise MessinaError(
            f"A pattern in messina_tables matches {len(reasons)} table(s) that cannot be"
            f" replicated with its options, so nothing was changed. {' '.join(shown)}",
            "Give each table an entry of its own, with `capture: compare` or `exclude_columns`"
            " where that helps, or add to the pattern:"
            f" ,{','.join(f'!{name}' for name in reasons)}",
        )


def declared(entries: Sequence[Entry]) -> tuple[TableSettings, ...]:
    return parse(Settings, {"tables": entries}, "messina_tables").tables


def summarise(
    before: Sequence[TableSettings], after: Sequence[TableSettings]
) -> Mapping[str, list[str]]:
    """A few lines for the plan, and a few for the result, however many tables there are."""
    old, new = ({table.name: table for table in tables} for tables in (before, after))
    added = [str(name) for name in new if name not in old]
    changed = [
        f"{name} ({', '.join(key for key, value in table if value != getattr(old[name], key))})"
        for name, table in new.items()
        if old.get(name, table) != table
    ]
    stopped = [str(name) for name in old if name not in new]
    steps = {"Add": added, "Change": changed, "Stop, and keep the copy of": stopped}
    # Never cut short: a pattern may have matched what nobody meant to publish.
    plan = [f"{verb} {', '.join(some)}." for verb, some in steps.items() if some]
    if kept := len(new) - len(added) - len(changed):
        plan.append(f"Keep {kept:,} table(s) as listed before.")
    result = [f"{len(new):,} table(s) are replicated."]
    if added:
        result.append(f"Run `messina wait` to follow the first copy of {some_of(added)}.")
    return {"plan": plan or ["No table is listed."], "result": result}
