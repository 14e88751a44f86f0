"""Staging one page of a scan: in `native/stage.c` as far as that can, and otherwise in Python."""

import ctypes
import struct
from array import array
from collections.abc import Iterator, Sequence
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64, c_void_p
from itertools import pairwise
from typing import NamedTuple, cast

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.pages import Page
from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.model import clock
from messina.model.event import FORMAT_VERSION
from messina.model.scalars import INTEGER_WIDTHS
from messina.model.table import Kind, RowShape
from messina.pipeline.compare.cells import frame, unframe
from messina.pipeline.compare.native import calls, library
from messina.pipeline.scan import erased
from messina.pipeline.scan.observation import Reading, present
from messina.pipeline.schema.layout import staged_name
from messina.pipeline.state import erasures, observations

_LONGEST_COMPILED = 2**22  # any longer page is a few huge values, of which C would need copies
_LONG, _DAYS, _AS_IT_IS, _TEXT, _FLAG, _UUID, _DECIMAL, _VARINT, _OTHER = range(9)
_FORMS_AND_WIDTHS = {
    **{kind: (_LONG, width) for kind, width in INTEGER_WIDTHS.items()},
    "date": (_DAYS, 4),
    "float": (_AS_IT_IS, 4),
    "double": (_AS_IT_IS, 8),
    "blob": (_AS_IT_IS, 0),
    **dict.fromkeys(("ascii", "text"), (_TEXT, 0)),
    "boolean": (_FLAG, 1),
    **dict.fromkeys(("uuid", "timeuuid"), (_UUID, 16)),
    "decimal": (_DECIMAL, 0),
    "varint": (_VARINT, 0),
}
_LONGEST_SPELLING = 70
_REST_OF_A_ROW = 128
"""The row key's prefix, the moment, the id and the array's header, each with its length."""


class _Staging(Structure):
    _fields_ = (
        ("blake2b", c_void_p),
        ("columns", POINTER(c_int32)),
        ("texts", c_char_p * 3),
        ("times", c_int64 * 2),
        ("counts", c_int32 * 6),
    )


class _Staged(NamedTuple):
    columns: list[str]
    copied: memoryview
    """Rows of a binary COPY of those columns."""
    row_keys: list[bytes]
    declined: Sequence[int]
    """Where in the page each other row begins."""


def can_stage_compiled(shape: RowShape) -> bool:
    is_plain = not (shape.static or shape.hidden or any(c.type.multi_cell for c in shape.cells))
    return is_plain and calls.can_sort(shape) and bool(library.load() and library.sodium())


def stage_compiled(shape: RowShape, page: Page, reading: Reading) -> _Staged:
    """The page has each cell's write time and TTL."""
    constants = {
        "origin": reading.origin.encode(),
        "operation": b"INSERT",
        "scope": b"ROW",
        "captured_at": struct.pack(">q", clock.now() // 1000),
        "format_version": struct.pack(">q", FORMAT_VERSION),
        "hidden_value": b"\0",
    }
    names = [*constants, *map(staged_name, (*shape.key, *shape.cells))]
    names += ["row_key", "commit_timestamp", "correlation_id", "touched"]
    beginning = struct.pack(">h", len(names)) + frame(constants.values())
    fields = frame(column.field.encode() for column in shape.cells)

    # A value is copied once, and a key's sort key is at most twice as long as it.
    beside = len(beginning) + len(fields) + _LONGEST_SPELLING * len(shape.columns) + _REST_OF_A_ROW
    out = bytearray(3 * len(page.data) + page.rows * beside)
    keys = bytearray(2 * len(page.data) + page.rows * _REST_OF_A_ROW)
    declined = array("I", bytes(4 * (page.rows + 1)))
    staging = _staging(shape, reading, beginning, fields)
    size = calls.call(
        "stage_page", staging, page.data, len(page.data), page.rows, out, keys, declined
    )
    row_keys = cast(list[bytes], unframe(bytes(keys), page.rows - declined[0])[0])
    return _Staged(names, memoryview(out)[:size], row_keys, declined[1 : declined[0] + 1])


def _staging(shape: RowShape, reading: Reading, beginning: bytes, fields: bytes) -> _Staging:
    columns = [
        number
        for column in shape.columns
        for number in calls.describe(column, *_FORMS_AND_WIDTHS.get(column.type.kind, (_OTHER, 0)))
    ]
    table = shape.table.name.dotted.encode()
    counts = len(shape.columns), len(shape.key), len(shape.table.partition_key)
    sodium = cast(ctypes.CDLL, library.sodium())
    return _Staging(
        ctypes.cast(sodium.crypto_generichash_blake2b, c_void_p),
        (c_int32 * len(columns))(*columns),
        (beginning, fields, table),
        (reading.settled, reading.logged_from or 0),
        (*counts, len(beginning), len(table), reading.logged_from is not None),
    )


def stage(db: Connection, source: SourceRows, page: Page, reading: Reading) -> list[bytes]:
    """Return the keys of its rows."""
    shape, width = source.shape, len(source.columns) + 2 * len(source.timed)
    row_keys: list[bytes] = []
    phantoms = _phantoms(source, _rows(page, width))
    rest = (row for row in _rows(page, width) if row not in phantoms)
    if 0 < len(page.data) <= _LONGEST_COMPILED and can_stage_compiled(shape) and not phantoms:
        staged = stage_compiled(shape, page, reading)
        if not erasures.erased_through(db, shape.table.name, staged.row_keys):
            observations.write_copied(db, shape.table, staged.columns, staged.copied)
            row_keys = staged.row_keys
            rest = (cast(RawRow, unframe(page.data, width, at)[0]) for at in staged.declined)
    if rows := {source.row_key(row): row for row in rest if shape.shows(row)}:
        gone = erased.rows(db, source, rows)
        kept = ((key, row) for key, row in rows.items() if key not in gone)
        events = (event for key, row in kept for event in present(source, row, key, reading))
        observations.write(db, shape.table, reading.origin, events)
    return [*row_keys, *rows]


def _phantoms(source: SourceRows, rows: Iterator[RawRow]) -> set[RawRow]:
    """The rows of a page that do not exist.

    When a query selects WRITETIME, ScyllaDB shows a partition that has only static cells with the
    clustering key of the row before it. Only a read by key tells that from a row with no values.
    """
    shape, table = source.shape, source.shape.table
    if shape.static or all(c.kind is not Kind.STATIC for c in (*table.columns, *table.excluded)):
        return set()
    cut, end = len(table.partition_key), len(shape.key)
    doubtful = [
        row
        for before, row in pairwise(rows)
        if row[:cut] != before[:cut] and shape.shows(row) and set(row[end:]) <= {None}
    ]
    found = source.fetch_encoded(row[:end] for row in doubtful)
    return {row for row, again in zip(doubtful, found, strict=True) if again is None}


def _rows(page: Page, width: int) -> Iterator[RawRow]:
    at = 0
    for _ in range(page.rows):
        row, at = unframe(page.data, width, at)
        yield tuple(cast(RawRow, row))
