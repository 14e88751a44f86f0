"""Declared tables: CDC switched on at the source, and their tables made in PostgreSQL."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection, connect, value
from messina.clients.scylla.cdc import (
    check_cdc_options,
    log_ttl,
    logs_everything,
    read_cdc_options,
    refused_writes,
    set_cdc_options,
)
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_default_ttl, read_table
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.model.names import TableName, spell
from messina.model.table import Column, Table
from messina.pipeline import evolution
from messina.pipeline.compare.window import Window
from messina.pipeline.schema import indexes, layout
from messina.pipeline.schema.limits import (
    check_destination,
    check_loggable,
    check_relayable,
    check_replicable,
)
from messina.pipeline.state import (
    backfills,
    catalog,
    control,
    gaps,
    history,
    loads,
    migrate,
    unlisted,
)
from messina.provision.change import Change
from messina.provision.tables.restoring import NOTHING, Restoring, Warn, left_alone
from messina.provision.tables.stream_plan import StreamPlan


class Outcome(NamedTuple):
    change: Change
    flows: list[StreamPlan]
    left_alone: list[TableName]


@dataclass(frozen=True)
class _Found:
    declared: TableSettings
    table: Table
    cdc: dict[str, str]
    entry: catalog.ReplicatedTable | None
    sink_may_write: bool
    built_indexes: set[indexes.Index | None]
    refusal: str | None
    """Why PostgreSQL cannot take the table's present shape."""
    is_compared: bool = False

    @property
    def wanted_cdc(self) -> dict[str, str]:
        return self.declared.cdc_options(self.cdc)

    @property
    def replicated(self) -> Table:
        """The shape that PostgreSQL will have, in its declared place."""
        if self.entry and self.refusal:
            return replace(self.entry.table, chosen_destination=self.declared.destination)
        return self.table

    @property
    def wanted_relations(self) -> list[str]:
        table = self.entry.table if self.entry else self.table
        return layout.relations(replace(table, chosen_destination=self.declared.destination))

    @property
    def wanted_indexes(self) -> set[indexes.Index] | None:
        """A blocked table's are left alone, as they may name a column that is yet to come."""
        if self.refusal:
            return None
        table = evolution.merged(self.entry.table, self.table) if self.entry else self.table
        return indexes.resolve(table, self.declared.indexes)

    @property
    def switches_cdc_on(self) -> bool:
        return self.cdc.get("enabled") != self.wanted_cdc.get("enabled")

    def flow(self, named: names.Names) -> StreamPlan:
        version = self.entry.topic_version if self.entry else 1
        blocked = self.refusal or (self.entry.blocked if self.entry else None)
        return _flow(named, self.replicated, version, blocked, self.declared)


def _flow(
    named: names.Names, table: Table, version: int, blocked: str | None, declared: TableSettings
) -> StreamPlan:
    has_source = declared.capture == "connector"
    return StreamPlan(named, table, version, blocked, has_source, declared.slices)


def ensure(
    settings: Settings,
    sink_user: str,
    warn: Warn,
    restoring: Restoring = NOTHING,
    *,
    check: bool,
) -> Outcome:
    """Every table is checked before any is changed. One that is blocked holds up no other."""
    named = names.of(settings.kafka)
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        connect(need(settings.postgres, "postgres")) as db,
    ):
        require_utf8(db)
        if migrate.is_behind(db) and not check:
            migrate.migrate(db)  # or an earlier release's tables would pass for someone else's
        migrated = migrate.is_current(db)
        if migrated:
            unlisted.refuse_half_removed(db, [table.name for table in settings.tables])
        alone = dict(_to_leave_alone(cql, db if migrated else None, settings.tables, restoring))
        ours = [table for table in settings.tables if table.name not in alone]
        found = [_observe(cql, db if migrated else None, table, sink_user) for table in ours]
        _check_names_are_free(db, found)
        for notice in alone.values():
            warn(notice)
        if logged := [table.table.name for table in found if table.switches_cdc_on]:
            warn(refused_writes(*logged))
        before: dict[str, Any] = {str(f.table.name): _as_found(f) for f in found}
        after: dict[str, Any] = {str(f.table.name): _as_wanted(f) for f in found}
        if not migrated:
            before["cdc_metadata"], after["cdc_metadata"] = "out of date", "current"
        if not check:
            migrate.migrate(db)
            for table in found:
                _apply(cql, db, table, sink_user, settings.capture.confidence_window)
        flows = [table.flow(named) for table in found if not table.declared.is_compared]
        # Their topics and connectors stay as they are declared, or the connectors would be removed.
        for name, why in alone.items() if migrated or not check else ():
            if (entry := catalog.find(db, name)) and not loads.is_compared(db, name):
                flows.append(
                    _flow(named, entry.table, entry.topic_version, why, settings.table(name))
                )
    differing = [name for name in after if before[name] != after[name]]
    change = Change({n: before[n] for n in differing}, {n: after[n] for n in differing})
    return Outcome(change, flows, list(alone))


def check_new(cql: Cql, declared: TableSettings) -> None:
    """Raise what `ensure` would of a table that PostgreSQL does not know yet."""
    _observe(cql, None, declared, "")


def require_utf8(db: Connection) -> None:
    if (encoding := value(db, "SHOW server_encoding")) != "UTF8":
        raise MessinaError(
            f"PostgreSQL's database stores {encoding}, so a character outside that encoding could"
            " stop a table's replication",
            "Use a database that was created with ENCODING 'UTF8' TEMPLATE template0.",
        )


def _to_leave_alone(
    cql: Cql, db: Connection | None, tables: Sequence[TableSettings], restoring: Restoring
) -> Iterator[tuple[TableName, str]]:
    for table in tables:
        name, reason = table.name, restoring.reasons.get(table.name)
        # A table that is new to PostgreSQL, or has no log, has other reasons to have CDC off.
        if not (reason or table.is_compared) and (suspicion := restoring.suspicion(cql, name)):
            is_known = catalog.find(db, name) if db else restoring.is_set_up
            reason = suspicion if is_known else None
        if reason:
            yield name, left_alone(name, reason)


def _observe(cql: Cql, db: Connection | None, declared: TableSettings, sink_user: str) -> _Found:
    table = declared.column_filter.apply(read_table(cql, declared.name))
    table = replace(table, chosen_destination=declared.destination)
    entry = catalog.find(db, table.name) if db else None
    _check_named_columns(declared, table, entry)
    Window.of(declared, table)
    if not declared.is_compared:
        check_loggable(table)
    if declared.capture == "connector":
        check_relayable(table, read_default_ttl(cql, table.name))
    cdc = read_cdc_options(cql, table.name) or {}
    if (wanted := declared.cdc_options(cdc)) != cdc:
        check_cdc_options(cql, table.name, wanted)
    if db is None or entry is None:
        check_replicable(table)
        return _Found(declared, table, cdc, None, False, set(), None)
    check_destination(table)
    refusal = None
    try:
        evolution.check_required(table, declared.required_columns)
        evolution.check_can_follow(entry.table, table)
        evolution.check_can_widen(db, entry.table, table)
    except MessinaError as error:
        refusal = str(error)
    granted = catalog.sink_may_write(db, entry.table, sink_user)
    built = set(indexes.find(db, entry.table).values())
    return _Found(
        declared, table, cdc, entry, granted, built, refusal, loads.is_compared(db, table.name)
    )


def _check_named_columns(
    declared: TableSettings, table: Table, entry: catalog.ReplicatedTable | None
) -> None:
    """A misspelt name in exclude_columns would publish the column that it was meant to hide."""
    present = {column.name for column in table.columns + table.excluded}
    # A required column that has just gone is no misspelling: it blocks this table alone.
    replicated = {column.name for column in entry.current_columns} if entry else set()
    if left_out := set(declared.required_columns) & {column.name for column in table.excluded}:
        raise MessinaError(
            f"{spell(min(left_out))} of {table.name} is both required and left out",
            "Correct the table's column lists in messina_tables.",
        )
    named = {
        "sequence_column": [declared.sequence_column] if declared.sequence_column else (),
        "columns": declared.columns or (),
        "exclude_columns": declared.exclude_columns,
        "required_columns": [n for n in declared.required_columns if n not in replicated],
    }
    for key, columns in named.items():
        if missing := [spell(name) for name in columns if name not in present]:
            raise MessinaError(
                f"{table.name} has no column {missing[0]}",
                f"Correct its {key} in messina_tables.",
            )


def _check_names_are_free(db: Connection, tables: Sequence[_Found]) -> None:
    if migrate.is_behind(db):  # in check mode, which cannot read whose they are
        return
    claimed: set[str] = set()
    for found in tables:
        wanted = found.wanted_relations
        held = layout.relations(found.entry.table) if found.entry else [""] * len(wanted)
        for relation, now in zip(wanted, held, strict=True):
            is_anothers = relation != now and value(db, "SELECT to_regclass($1)", relation)
            if is_anothers or relation in claimed:
                raise catalog.NameTakenError(found.table.name, relation)
            claimed.add(relation)


def _apply(cql: Cql, db: Connection, found: _Found, sink_user: str, confidence: float) -> None:
    name, declared = found.table.name, found.declared
    if found.cdc != found.wanted_cdc:
        set_cdc_options(cql, name, found.wanted_cdc)
    with db.transaction():
        catalog.lock(db, name)
        if found.entry is None:
            catalog.register(db, found.table, capture_from=cql.clock.ago(confidence))
        elif found.is_compared != declared.is_compared:
            control.start_over(db, name, capture_from=cql.clock.ago(confidence))
            backfills.request_resync(db, name, f"it is now captured by {declared.capture}")
        elif not (declared.is_compared or logs_everything(found.cdc)):
            gaps.record_unlogged(db, name, gaps.CDC_OFF)
        if found.entry is None or found.is_compared != declared.is_compared:
            loads.set_compared(db, name, compared=declared.is_compared)
            unlisted.note_log(db, name, is_new=found.switches_cdc_on)
            control.record_log_ttl(
                db, name, 0 if declared.is_compared else log_ttl(found.wanted_cdc)
            )
        catalog.move_tables(db, name, declared.destination)
        control.set_column_filter(db, name, declared.column_filter)
        if _history_as_found(found) != _history_as_wanted(found):
            history.configure(db, name, keep=declared.history, retention=declared.history_retention)
        if not found.refusal:
            evolution.follow(db, cql, name)
        if not catalog.sink_may_write(db, found.replicated, sink_user):
            catalog.let_sink_write(db, found.replicated, sink_user)
    indexes.index_journals(db, table := catalog.read(db, name).table)
    if (wanted := found.wanted_indexes) is not None:
        indexes.apply(db, table, wanted)


def _history_as_found(found: _Found) -> dict[str, Any]:
    entry = found.entry
    return {"on": entry.keeps_history, "retention": entry.history_retention} if entry else {}


def _history_as_wanted(found: _Found) -> dict[str, Any]:
    retention = found.declared.history_retention
    return {"on": found.declared.history, "retention": retention and round(retention)}


def _as_found(found: _Found) -> dict[str, Any]:
    columns = _types(found.entry.current_columns) if found.entry else {}
    listed = asdict(found.entry.column_filter) if found.entry else {}
    return {
        "compared": found.is_compared,
        "cdc": found.cdc,
        "columns": columns,
        "filter": listed,
        "sink_may_write": found.sink_may_write,
        "tables": layout.relations(found.entry.table) if found.entry else [],
        "history": _history_as_found(found),
        "indexes": sorted(str(index or "unfinished") for index in found.built_indexes),
    }


def _as_wanted(found: _Found) -> dict[str, Any]:
    now, wanted_indexes = _as_found(found), found.wanted_indexes
    return {
        "compared": found.declared.is_compared,
        "cdc": found.wanted_cdc,
        "columns": now["columns"] if found.refusal else _types(found.table.columns),
        "filter": asdict(found.declared.column_filter),
        "sink_may_write": True,
        "tables": found.wanted_relations,
        "history": _history_as_wanted(found),
        "indexes": now["indexes"] if wanted_indexes is None else sorted(map(str, wanted_indexes)),
    }


def _types(columns: Sequence[Column]) -> dict[str, str]:
    return {column.name: str(column.type) for column in columns}
