"""Declared tables: CDC switched on at the source, and their tables made in PostgreSQL."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.errors import MessinaError
from messina.kafka import names
from messina.model import clock
from messina.model.event import avro_schema
from messina.model.names import spell
from messina.model.table import Column, Table
from messina.postgres.connection import Connection, connect
from messina.provision.change import Change
from messina.scylla.cdc import read_cdc_options, set_cdc_options
from messina.scylla.cql import Cql
from messina.scylla.schema import read_table
from messina.stage import backfills, catalog, layout, migrate


@dataclass(frozen=True)
class _Found:
    table: Table
    cdc: dict[str, str]
    wanted_cdc: dict[str, str]
    entry: catalog.Entry | None
    sink_may_write: bool


def ensure(settings: Settings, sink_user: str, *, check: bool) -> tuple[Change, list[Table]]:
    """Every table is checked before any is changed. Also returns the tables as they are."""
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        connect(need(settings.postgres, "postgres")) as db,
    ):
        migrated = migrate.is_current(db)
        found = [_observe(cql, db if migrated else None, t, sink_user) for t in settings.tables]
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
    return change, [table.table for table in found]


def subjects(tables: Sequence[Table]) -> list[dict[str, str]]:
    return [{"name": names.subject(t.name), "schema": json.dumps(avro_schema(t))} for t in tables]


def _observe(cql: Cql, db: Connection | None, declared: TableSettings, sink_user: str) -> _Found:
    table = read_table(cql, declared.name)
    layout.check_replicable(table)
    sequence = declared.sequence_column
    if sequence and sequence not in [column.name for column in table.columns]:
        raise MessinaError(
            f"{table.name} has no column {spell(sequence)}", "Correct its sequence_column."
        )
    entry = catalog.find(db, table.name) if db else None
    if entry:
        catalog.check_can_follow(entry, table)
    cdc = read_cdc_options(cql, table.name) or {}
    granted = bool(db and entry and catalog.sink_may_write(db, table.name, sink_user))
    return _Found(table, cdc, declared.cdc_options(cdc), entry, granted)


def _apply(cql: Cql, db: Connection, found: _Found, sink_user: str, confidence: float) -> None:
    name = found.table.name
    if found.cdc != found.wanted_cdc:
        set_cdc_options(cql, name, found.wanted_cdc)
    with db.transaction():
        if catalog.find(db, name) is None:
            catalog.register(db, found.table, capture_from=clock.ago(confidence))
        else:
            catalog.follow(db, found.table)
            if found.cdc.get("enabled") != "true":
                backfills.request_resync(db, name)
        if not found.sink_may_write:
            catalog.let_sink_write(db, name, sink_user)


def _as_found(found: _Found) -> dict[str, Any]:
    columns = _types(found.entry.current_columns) if found.entry else {}
    return {"cdc": found.cdc, "columns": columns, "sink_may_write": found.sink_may_write}


def _as_wanted(found: _Found) -> dict[str, Any]:
    return {"cdc": found.wanted_cdc, "columns": _types(found.table.columns), "sink_may_write": True}


def _types(columns: Sequence[Column]) -> dict[str, str]:
    return {column.name: str(column.type) for column in columns}
