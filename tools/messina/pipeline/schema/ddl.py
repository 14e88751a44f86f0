"""The statements that make and extend one source table's PostgreSQL tables."""

from collections.abc import Iterator, Mapping
from uuid import uuid4

from messina.clients.postgres.connection import PATIENCE
from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import commas, identifier, literal, relation
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.pipeline.schema import history_ddl, layout, widening
from messina.pipeline.schema.layout import Slot, Target

BY_TIME = "USING brin (ts) WITH (autosummarize = on)"


def create(table: Table) -> Iterator[str]:
    name = table.name
    yield from create_schemas(table)
    # No key and no constraint: one row that the sink could not write would stop all behind it.
    stage = layout.stage_table(table)
    yield f"CREATE TABLE {stage} ({_definitions(layout.stage_columns(table))})"
    yield f"ALTER TABLE {stage} ALTER origin SET DEFAULT 'stream'"
    staged = map(layout.staged_column, table.columns)
    yield unsampled(stage, *staged, "row_key", "row_key_end", "elements", "clustering_range")
    yield f"""
        CREATE TABLE {layout.deletes_table(name)} (
            partition bytea, ts bigint, row_key bytea, row_key_end bytea, correlation_id uuid
        );
        CREATE INDEX ON {layout.deletes_table(name)} (partition, ts)
    """
    yield unsampled(layout.deletes_table(name), "row_key", "row_key_end")
    for target in layout.targets(table):
        yield from _create_target(target)


def create_schemas(table: Table) -> Iterator[str]:
    for schema in sorted(layout.schemas(table)):
        yield f"CREATE SCHEMA IF NOT EXISTS {identifier(schema)}"


def add_column(table: Table, column: Column) -> Iterator[str]:
    """`table` has `column` as its last."""
    yield f"ALTER TABLE {layout.stage_table(table)} ADD {_stage_column(column)}"
    yield unsampled(layout.stage_table(table), layout.staged_column(column))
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
    renames = [(layout.stage_table(table), layout.staged_column(old), layout.staged_column(new))]
    for owner in (target.replica, target.history):
        renames.append((owner, identifier(old.name), identifier(new.name)))
    for before, after in zip(*(_journal_types(Slot.of(c)) for c in (old, new)), strict=True):
        renames.append((target.journal, before, after))
    for owner, before, after in renames:
        yield f"ALTER TABLE {owner} RENAME {before} TO {after}"
    if natural_type(old).inexact:
        yield PATIENCE
        was, now = literal(old.name), literal(new.name)
        for owner in (target.replica, target.history):
            yield f"""UPDATE {owner}
                SET _exact = _exact - {was} || jsonb_build_object({now}, _exact -> {was})
                WHERE _exact ? {was}"""


def widen_column(table: Table, old: Column, new: Column) -> Iterator[str]:
    yield PATIENCE
    for (owner, column), sql_type in widening.retypings(table, old, new).items():
        yield f"ALTER TABLE {owner} ALTER {column} TYPE {sql_type}"


def move(old: TableName, new: TableName, kind: str = "TABLE", arguments: str = "") -> Iterator[str]:
    """By way of a name of its own, since either half of the new name may be taken with the old."""
    if old != new:
        passing = f"moving${uuid4().hex}"
        yield f"ALTER {kind} {relation(old)}{arguments} RENAME TO {identifier(passing)}"
        moved = f"ALTER {kind} {identifier(old.keyspace, passing)}{arguments}"
        yield f"{moved} SET SCHEMA {identifier(new.keyspace)}"
        renamed = f"ALTER {kind} {identifier(new.keyspace, passing)}{arguments}"
        yield f"{renamed} RENAME TO {identifier(new.table)}"


def move_history(source: TableName, old: TableName, new: TableName) -> Iterator[str]:
    if old != new:
        yield from move(old, new)
        before, after = map(layout.as_of_function, (old, new))
        yield from move(before, after, kind="FUNCTION", arguments="(timestamptz)")
        yield history_ddl.as_of_function(source, new)


def create_replica(target: Target) -> str:
    columns = _definitions(target.columns)
    if target.ambiguous_key:
        columns += " DEFAULT ''"  # for _variant, which comes last
    return f"CREATE TABLE {target.replica} ({columns}, PRIMARY KEY ({commas(target.identity)}))"


def create_history(target: Target) -> str:
    """The bare table. `history_ddl` has the rest."""
    return f"CREATE TABLE {target.history} ({_definitions(target.columns | layout.VERSION)})"


def _create_target(target: Target) -> Iterator[str]:
    keys = commas(map(_stage_column, target.shape.key))
    slots = [*target.slots, *target.collections]
    yield create_replica(target)
    yield create_history(target)
    yield from (support.create for support in history_ddl.supports(target))
    yield f"""
        CREATE TABLE {target.journal} (
            row_key bytea, ts bigint, prune_at bigint, correlation_id uuid, origin text,
            deleted boolean, alive boolean, {keys},
            {commas(definition for slot in slots for definition in _journal_columns(slot))},
            PRIMARY KEY (row_key, ts)
        );
        CREATE INDEX ON {target.journal} (prune_at) WHERE prune_at IS NOT NULL;
        CREATE INDEX ON {target.journal} {BY_TIME};

        CREATE TABLE {target.expiries} (row_key bytea PRIMARY KEY, due bigint NOT NULL);
        CREATE INDEX ON {target.expiries} (due);

        CREATE TABLE {target.rechecks} (
            id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, due bigint NOT NULL, {keys}
        )
    """
    yield unsampled(target.expiries, "row_key")
    yield unsampled(target.rechecks, *target.keys)


def unsampled(table: str, *columns: str) -> str:
    """For a table that is often empty: ANALYZE would then leave an erased value in its samples."""
    return f"ALTER TABLE {table} {commas(f'ALTER {name} SET STATISTICS 0' for name in columns)}"


def _definitions(columns: Mapping[str, str]) -> str:
    return commas(f"{identifier(name)} {sql_type}" for name, sql_type in columns.items())


def _stage_column(column: Column) -> str:
    return f"{layout.staged_column(column)} {wire_type(column)}"


def _natural_column(column: Column) -> str:
    return f"{identifier(column.name)} {natural_type(column).name}"


def _journal_columns(slot: Slot) -> list[str]:
    return [f"{name} {sql_type}" for name, sql_type in _journal_types(slot).items()]


def _journal_types(slot: Slot) -> dict[str, str]:
    if slot.wire_type == "jsonb":
        return {slot.value: "jsonb", slot.change: "jsonb"}
    return {slot.value: slot.wire_type, slot.touched: "boolean", slot.expiry: "bigint"}
