"""Declared tables: CDC switched on at the source, and their tables made in PostgreSQL."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.errors import MessinaError
from messina.model import clock
from messina.model.names import spell
from messina.model.table import Column, Table
from messina.postgres.connection import Connection, connect, value
from messina.provision.change import Change
from messina.provision.stream_plan import Flow
from messina.scylla.cdc import log_ttl, logs_everything, read_cdc_options, set_cdc_options
from messina.scylla.cql import Cql
from messina.scylla.schema import read_table
from messina.stage import backfills, catalog, control, evolution, layout, migrate
from messina.stage.limits import check_replicable


@dataclass(frozen=True)
class _Found:
    declared: TableSettings
    table: Table
    cdc: dict[str, str]
    entry: catalog.Entry | None
    sink_may_write: bool
    refusal: str | None
    """Why PostgreSQL cannot take the table's present shape."""

    @property
    def wanted_cdc(self) -> dict[str, str]:
        return self.declared.cdc_options(self.cdc)

    @property
    def flow(self) -> Flow:
        if self.entry is None:
            return Flow(self.table)
        table = self.entry.table if self.refusal else self.table
        return Flow(table, self.entry.topic_version, self.refusal or self.entry.blocked)


def ensure(settings: Settings, sink_user: str, *, check: bool) -> tuple[Change, list[Flow]]:
    """Every table is checked before any is changed. One that is blocked holds up no other."""
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        connect(need(settings.postgres, "postgres")) as db,
    ):
        migrated = migrate.is_current(db)
        found = [_observe(cql, db if migrated else None, t, sink_user) for t in settings.tables]
        _check_names_are_free(db, [f.table for f in found if f.entry is None])
        before: dict[str, Any] = {str(f.table.name): _as_found(f) for f in found}
        after: dict[str, Any] = {str(f.table.name): _as_wanted(f) for f in found}
        if not migrated:
            before["cdc_metadata"], after["cdc_metadata"] = "out of date", "current"
        if not check:
            migrate.migrate(db)
            for table in found:
                _apply(cql, db, table, sink_user, settings.capture.confidence_window)
    differing = [name for name in after if before[name] != after[name]]
    change = Change({n: before[n] for n in differing}, {n: after[n] for n in differing})
    return change, [table.flow for table in found]


def _observe(cql: Cql, db: Connection | None, declared: TableSettings, sink_user: str) -> _Found:
    table = declared.column_filter.apply(read_table(cql, declared.name))
    entry = catalog.find(db, table.name) if db else None
    _check_named_columns(declared, table)
    refusal = None
    if entry is None:
        check_replicable(table)
    else:
        try:
            evolution.check_can_follow(entry.table, table)
        except MessinaError as error:
            refusal = str(error)
    cdc = read_cdc_options(cql, table.name) or {}
    granted = bool(db and entry and catalog.sink_may_write(db, table.name, sink_user))
    return _Found(declared, table, cdc, entry, granted, refusal)


def _check_named_columns(declared: TableSettings, table: Table) -> None:
    """A misspelt name in exclude_columns would publish the column that it was meant to hide."""
    present = {column.name for column in table.columns + table.excluded}
    named = {
        "sequence_column": [declared.sequence_column] if declared.sequence_column else (),
        "columns": declared.columns or (),
        "exclude_columns": declared.exclude_columns,
    }
    for key, names in named.items():
        if missing := [spell(name) for name in names if name not in present]:
            raise MessinaError(f"{table.name} has no column {missing[0]}", f"Correct its {key}.")


def _check_names_are_free(db: Connection, new: Sequence[Table]) -> None:
    claimed: set[str] = set()
    for table in new:
        for relation in layout.relations(table):
            if relation in claimed or value(db, "SELECT to_regclass($1)", relation):
                raise catalog.NameTakenError(table.name, relation)
            claimed.add(relation)


def _apply(cql: Cql, db: Connection, found: _Found, sink_user: str, confidence: float) -> None:
    name = found.table.name
    if found.cdc != found.wanted_cdc:
        set_cdc_options(cql, name, found.wanted_cdc)
    with db.transaction():
        if found.entry is None:
            catalog.register(db, found.table, capture_from=clock.ago(confidence))
            control.record_log_ttl(db, name, log_ttl(found.wanted_cdc))
        elif not logs_everything(found.cdc):
            backfills.request_resync(db, name, "CDC was off")
        control.set_column_filter(db, name, found.declared.column_filter)
        if not found.refusal:
            evolution.follow(db, cql, name)
        if not found.sink_may_write:
            catalog.let_sink_write(db, name, sink_user)


def _as_found(found: _Found) -> dict[str, Any]:
    columns = _types(found.entry.current_columns) if found.entry else {}
    listed = asdict(found.entry.column_filter) if found.entry else {}
    return {
        "cdc": found.cdc,
        "columns": columns,
        "filter": listed,
        "sink_may_write": found.sink_may_write,
    }


def _as_wanted(found: _Found) -> dict[str, Any]:
    columns = _as_found(found)["columns"] if found.refusal else _types(found.table.columns)
    return {
        "cdc": found.wanted_cdc,
        "columns": columns,
        "filter": asdict(found.declared.column_filter),
        "sink_may_write": True,
    }


def _types(columns: Sequence[Column]) -> dict[str, str]:
    return {column.name: str(column.type) for column in columns}
