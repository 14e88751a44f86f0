"""Comparing rows that two tables of one shape returned."""

from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.model.table import Column, RowShape


def differing(shape: RowShape, one: RawRow | None, other: RawRow | None) -> list[Column]:
    """A row that is absent counts as all nulls."""
    return [c for c in shape.cells if not _same(c, cell(shape, one, c), cell(shape, other, c))]


def are_equal(shape: RowShape, one: RawRow | None, other: RawRow | None) -> bool:
    return (one is None) == (other is None) and not differing(shape, one, other)


def cell(shape: RowShape, row: RawRow | None, column: Column) -> bytes | None:
    return row[shape.columns.index(column)] if row else None


def written_at(source: SourceRows, row: RawRow | None, column: Column) -> int | None:
    """None for a null, and for a non-frozen collection, of which ScyllaDB does not tell."""
    return _time(source, row, column, 0)


def ttl(source: SourceRows, row: RawRow | None, column: Column) -> int:
    return _time(source, row, column, 1) or 0


def _time(source: SourceRows, row: RawRow | None, column: Column, offset: int) -> int | None:
    if row is None or column not in source.timed:
        return None
    found = row[len(source.columns) + 2 * source.timed.index(column) + offset]
    return int.from_bytes(found, "big", signed=True) if found else None


def _same(column: Column, one: bytes | None, other: bytes | None) -> bool:
    """A value that was written before its user type gained a field has fewer bytes."""
    if one == other or not column.type.parts:
        return one == other
    return bool(column.codec.read(one) == column.codec.read(other))
