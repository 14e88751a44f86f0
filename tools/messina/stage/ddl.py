"""The statements that make and extend one source table's PostgreSQL tables."""

from collections.abc import Iterator

from messina.model.table import Column, Kind, Table
from messina.postgres.natural_types import natural_type, wire_type
from messina.postgres.sql import commas, identifier
from messina.stage import layout
from messina.stage.layout import Slot, Target


def create(table: Table) -> Iterator[str]:
    name = table.name
    for schema in (name.keyspace, layout.history_schema(name), layout.stage_schema(name)):
        yield f"CREATE SCHEMA IF NOT EXISTS {identifier(schema)}"
    # No key and no constraint: one row that the sink could not write would stop all behind it.
    columns = [
        *(f"{field} {sql_type}" for field, sql_type in layout.ENVELOPE.items()),
        "origin text DEFAULT 'stream'",
        *map(_key_column, table.primary_key),
        *map(_stage_column, table.cells),
    ]
    yield f"CREATE TABLE {layout.stage_table(name)} ({commas(columns)})"
    yield f"""
        CREATE TABLE {layout.deletes_table(name)} (
            partition bytea, ts bigint, row_key bytea, row_key_end bytea, correlation_id uuid
        );
        CREATE INDEX ON {layout.deletes_table(name)} (partition, ts)
    """
    for target in layout.targets(table):
        yield from _create_target(target)


def add_column(table: Table, column: Column) -> Iterator[str]:
    """`table` has `column` as its last."""
    yield f"ALTER TABLE {layout.stage_table(table.name)} ADD {_stage_column(column)}"
    target = layout.targets(table)[column.kind is Kind.STATIC]
    if target.shape.static and target.shape.cells == (column,):
        yield from _create_target(target)
        return
    yield f"ALTER TABLE {target.replica} ADD {_natural_column(column)}"
    yield f"ALTER TABLE {target.history} ADD {_natural_column(column)}"
    for definition in _journal_columns(Slot.of(column)):
        yield f"ALTER TABLE {target.journal} ADD {definition}"


def rename_column(table: Table, old: Column, new: Column) -> Iterator[str]:
    target = layout.targets(table)[old.kind is Kind.STATIC]
    renames = [(layout.stage_table(table.name), layout.staged_cell(old), layout.staged_cell(new))]
    for owner in (target.replica, target.history):
        renames.append((owner, identifier(old.name), identifier(new.name)))
    for before, after in zip(*(_journal_types(Slot.of(c)) for c in (old, new)), strict=True):
        renames.append((target.journal, before, after))
    for owner, before, after in renames:
        yield f"ALTER TABLE {owner} RENAME {before} TO {after}"


def _create_target(target: Target) -> Iterator[str]:
    shape = target.shape
    identity = commas(target.identity)
    columns = [*map(_natural_column, shape.key + shape.cells), "_exact jsonb"]
    if target.ambiguous_key:
        columns.append("_variant bytea DEFAULT ''")
    keys = commas(map(_key_column, shape.key))
    slots = [*target.slots, *target.collections]
    yield f"""
        CREATE TABLE {target.replica} ({commas(columns)}, PRIMARY KEY ({identity}));

        CREATE TABLE {target.history} (
            {commas(columns)},
            _valid_from timestamptz, _valid_to timestamptz, _deleted boolean NOT NULL,
            _correlation_id uuid, _origin text NOT NULL,
            PRIMARY KEY ({identity}, _valid_from)
        );
        CREATE UNIQUE INDEX ON {target.history} ({identity}) WHERE _valid_to IS NULL;

        CREATE TABLE {target.journal} (
            row_key bytea, ts bigint, prune_at bigint, correlation_id uuid, origin text,
            deleted boolean, alive boolean, {keys},
            {commas(definition for slot in slots for definition in _journal_columns(slot))},
            PRIMARY KEY (row_key, ts)
        );
        CREATE INDEX ON {target.journal} (prune_at) WHERE prune_at IS NOT NULL;

        CREATE TABLE {target.expiries} (row_key bytea PRIMARY KEY, due bigint NOT NULL);
        CREATE INDEX ON {target.expiries} (due);

        CREATE TABLE {target.rechecks} (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, due bigint NOT NULL, {keys}
        )
    """


def _key_column(column: Column) -> str:
    return f"{layout.staged_key(column)} {wire_type(column)}"


def _stage_column(column: Column) -> str:
    return f"{layout.staged_cell(column)} {wire_type(column)}"


def _natural_column(column: Column) -> str:
    return f"{identifier(column.name)} {natural_type(column).name}"


def _journal_columns(slot: Slot) -> list[str]:
    return [f"{name} {sql_type}" for name, sql_type in _journal_types(slot).items()]


def _journal_types(slot: Slot) -> dict[str, str]:
    if slot.wire_type == "jsonb":
        return {slot.value: "jsonb", slot.change: "jsonb"}
    return {slot.value: slot.wire_type, slot.touched: "boolean", slot.expiry: "bigint"}
