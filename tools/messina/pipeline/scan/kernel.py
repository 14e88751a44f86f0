"""Turning a scan's pages into rows of the stage in `native/stage.c`, as far as it can."""

import struct
from array import array
from collections.abc import Sequence
from ctypes import POINTER, Structure, c_char_p, c_int32, c_int64
from typing import NamedTuple, cast

from messina.clients.scylla.pages import Page
from messina.model import clock
from messina.model.event import FORMAT_VERSION
from messina.model.scalars import INTEGER_WIDTHS
from messina.model.table import RowShape
from messina.pipeline.compare.cells import frame, unframe
from messina.pipeline.compare.native import calls, library
from messina.pipeline.scan.observation import Reading
from messina.pipeline.schema.layout import staged_name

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
        ("columns", POINTER(c_int32)),
        ("texts", c_char_p * 3),
        ("times", c_int64 * 2),
        ("counts", c_int32 * 6),
    )


class Staged(NamedTuple):
    columns: list[str]
    copied: memoryview
    """Rows of a binary COPY of those columns."""
    row_keys: list[bytes]
    declined: Sequence[int]
    """Where in the page each other row begins."""


def can_stage(shape: RowShape) -> bool:
    is_plain = not (shape.static or shape.hidden or any(c.type.multi_cell for c in shape.cells))
    return is_plain and calls.can_sort(shape) and library.load() is not None


def stage(shape: RowShape, page: Page, reading: Reading) -> Staged:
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
    return Staged(names, memoryview(out)[:size], row_keys, declined[1 : declined[0] + 1])


def _staging(shape: RowShape, reading: Reading, beginning: bytes, fields: bytes) -> _Staging:
    columns = [
        number
        for column in shape.columns
        for number in calls.describe(column, *_FORMS_AND_WIDTHS.get(column.type.kind, (_OTHER, 0)))
    ]
    table = shape.table.name.dotted.encode()
    counts = len(shape.columns), len(shape.key), len(shape.table.partition_key)
    return _Staging(
        (c_int32 * len(columns))(*columns),
        (beginning, fields, table),
        (reading.settled, reading.logged_from or 0),
        (*counts, len(beginning), len(table), reading.logged_from is not None),
    )
