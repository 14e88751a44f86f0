"""Rows as CQL's bytes, whichever database they came from, and when two values are equal."""

import struct
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

from cassandra.marshal import varint_pack

from messina.core.errors import MessinaError
from messina.model import framing
from messina.model.nested import json_string, to_json
from messina.model.row_keys import partition_prefix, row_key_of
from messina.model.scalars import SCALARS
from messina.model.table import Column, RowShape
from messina.model.types import CqlType

Cell = bytes | str | None
"""A `str` is PostgreSQL's spelling of a value that the CQL type cannot hold."""
Row = Sequence[Cell]
"""The key, then the other columns."""
Key = tuple[Cell, ...]

LONGEST_KEY = 65_535
_LENGTH = struct.Struct(">i")
_NULL = _LENGTH.pack(-1)
_LONGEST_TRIMMED = 20
_DAY_NANOSECONDS = 86_400 * 10**9
UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def frame(cells: Iterable[Cell]) -> bytes:
    """Each after its length, as both protocols send a row. No two rows give the same bytes."""
    parts = []
    for cell in cells:
        if cell is None:
            parts.append(_NULL)
        elif isinstance(cell, bytes):
            parts += (_LENGTH.pack(len(cell)), cell)
        else:
            parts += (_LENGTH.pack(-2 - len(text := cell.encode())), text)
    return b"".join(parts)


def unframe(data: bytes, count: int, at: int = 0) -> tuple[list[Cell], int]:
    """Return `count` cells, and where they end."""
    cells: list[Cell] = []
    try:
        for _ in range(count):
            (size,) = _LENGTH.unpack_from(data, at)
            start = at = at + 4
            if size >= 0:
                cells.append(data[start : (at := at + size)])
            else:
                cells.append(None if size == -1 else data[start : (at := at - 2 - size)].decode())
    except (struct.error, UnicodeDecodeError):
        at = len(data) + 1
    if at > len(data):
        raise MessinaError("A page of rows is damaged: it ends inside a cell", "Run this again.")
    return cells, at


def as_sent(key: Row) -> list[bytes] | None:
    """None for a key that only PostgreSQL can have."""
    cells = [cell for cell in key if isinstance(cell, bytes) and len(cell) <= LONGEST_KEY]
    return cells if len(cells) == len(key) else None


def row_key(shape: RowShape, key: Row) -> bytes:
    """A key that only PostgreSQL can have gets one too, at some token."""
    if (cells := as_sent(key)) is None:
        return partition_prefix([frame(key)])
    return row_key_of(shape.table, cells)


def askable(shape: RowShape, key: Row) -> list[bytes] | None:
    """None for a key that ScyllaDB would refuse, and so has no row for."""
    cells = as_sent(key)
    if cells is None or (len(shape.table.partition_key) == 1 and not cells[0]):
        return None
    return cells if all(map(_is_valid, (column.type for column in shape.key), cells)) else None


def _is_valid(cql_type: CqlType, cell: bytes | None) -> bool:
    if not cell:
        return True
    if cql_type.parts:
        parts = list(enumerate(framing.split(cql_type, cell)))
        if cql_type.kind not in ("tuple", "udt") and any(part is None for _, part in parts):
            return False
        return all(_is_valid(framing.part_type(cql_type, i), part) for i, part in parts)
    if cql_type.kind == "timeuuid":
        return cell[6] >> 4 == 1
    if cql_type.kind == "time":
        return int.from_bytes(cell, "big") < _DAY_NANOSECONDS
    return cql_type.kind != "ascii" or cell.isascii()


def differing(columns: Sequence[Column], left: Row, right: Row) -> list[int]:
    """The places of the columns whose values differ, and not just their spellings."""
    return [
        place
        for place, (column, a, b) in enumerate(zip(columns, left, right, strict=False))
        if a != b and _value(column.type, a) != _value(column.type, b)
    ]


def _value(cql_type: CqlType, cell: Cell) -> str:
    if isinstance(cell, str):
        return f"unfit {cell!r}"
    if not cql_type.parts:
        wire = SCALARS[cql_type.kind].read(cell)
        if cql_type.kind == "decimal" and wire is not None:
            wire = Decimal(wire).normalize(UNROUNDED)
        return repr(wire)  # which tells null from 'None' and 0.0 from -0.0, and has one NaN
    if not cell or is_null(cql_type, cell):
        return repr(None)
    parts = framing.split(cql_type, cell)
    values = [_value(framing.part_type(cql_type, i), part) for i, part in enumerate(parts)]
    if cql_type.kind == "map":
        values = [f"{key}: {value}" for key, value in zip(values[::2], values[1::2], strict=True)]
    return f"[{', '.join(sorted(values) if cql_type.kind in ('set', 'map') else values)}]"


def is_null(cql_type: CqlType, cell: bytes | None) -> bool:
    """Of a collection, tuple or UDT. One that is not frozen is null when it has nothing in it."""
    if not (cell and cql_type.multi_cell):
        return not cell
    if cql_type.kind == "udt":
        return all(part is None for part in framing.split(cql_type, cell))
    return len(cell) == _LENGTH.size


def without_trailing_zeros(decimal: bytes) -> bytes:
    if not 4 < len(decimal) <= _LONGEST_TRIMMED:
        return decimal
    scale, unscaled = (int.from_bytes(p, "big", signed=True) for p in (decimal[:4], decimal[4:]))
    while unscaled and unscaled % 10 == 0 and scale > -(2**31):
        scale, unscaled = scale - 1, unscaled // 10
    return _LENGTH.pack(scale if unscaled else 0) + bytes(varint_pack(unscaled))


def as_json(columns: Sequence[Column], row: Row) -> str:
    """An object in which each value is spelt as it is inside a replica's `jsonb`."""
    members = (
        f"{json_string(column.name)}:"
        + (json_string(cell) if isinstance(cell, str) else to_json(column.type, cell))
        for column, cell in zip(columns, row, strict=False)
    )
    return "{" + ",".join(members) + "}"
