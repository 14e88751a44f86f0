"""SQL that turns a point's wire values into those of replica and history."""

from messina.clients.postgres.natural_types import natural_type
from messina.clients.postgres.sql import commas, literal
from messina.model.table import Column
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Slot, Target


def key(target: Target) -> str:
    """A select list. Its names are numbered, as the user's could hide `ts` or `row_key`."""
    parts = [natural_type(c).from_wire.format(layout.staged_column(c)) for c in target.shape.key]
    if target.ambiguous_key:
        parts.append(f"CASE WHEN {target.ambiguous_key} THEN row_key ELSE '' END")
    return commas(f"{value} AS key_{index}" for index, value in enumerate(parts))


def has_key(target: Target, row: str, selected: str) -> str:
    """Whether a `row` of replica or history has the `key` that is in the subquery `selected`."""
    tests = (f"{row}.{name} = {selected}.key_{n}" for n, name in enumerate(target.identity))
    return " AND ".join(tests)


def values(target: Target) -> list[str]:
    """One for each of `target.values`."""
    wire = {column: layout.staged_column(column) for column in target.shape.key}
    wire |= {column: Slot.of(column).value for column in target.shape.cells}
    exact = [
        f"CASE WHEN {test.format(value)} THEN jsonb_build_object({literal(c.name)}, {value}::text)"
        " ELSE '{}' END"
        for c, value in wire.items()
        if (test := natural_type(c).inexact)
    ]
    cells = [_natural(column, wire[column]) for column in target.shape.cells]
    return [*cells, f"nullif({' || '.join(exact)}, '{{}}')" if exact else "NULL::jsonb"]


def _natural(column: Column, value: str) -> str:
    if not column.type.multi_cell:
        return natural_type(column).from_wire.format(value)
    if column.type.kind in ("list", "set"):
        return f"cdc_metadata.elements_as_array({value})"
    members = f"cdc_metadata.elements_as_object({value})"
    if column.type.kind == "map":
        return members
    names = commas(literal(name) for name in column.type.field_names)
    return f"(SELECT jsonb_object_agg(n, NULL::text) FROM unnest(ARRAY[{names}]) AS n) || {members}"
