"""Calling the compiled functions. They release the GIL."""

from ctypes import Structure, byref, c_char, c_int64
from typing import Any

from messina.core.errors import MessinaError
from messina.model.scalars import INTEGER_WIDTHS
from messina.model.table import Column, RowShape
from messina.pipeline.compare.native import library

_MALFORMED = -1
_ORDERS = {
    **dict.fromkeys(("ascii", "text", "blob", "inet"), 0),
    **dict.fromkeys(INTEGER_WIDTHS, 1),
    **dict.fromkeys(("boolean", "date"), 2),
    "uuid": 3,
    "timeuuid": 4,
}


def can_sort(shape: RowShape) -> bool:
    """Whether C can make its rows' sort keys."""
    return all(c.type.kind in _ORDERS for c in shape.key[len(shape.table.partition_key) :])


def describe(column: Column, form: int, width: int, *, trimmed: bool = False) -> list[int]:
    """The fields of a `column` in cells.c."""
    return [form, width, trimmed, _ORDERS.get(column.type.kind, 0), column.descending]


def built() -> library.Built:
    if not (found := library.load()):
        raise MessinaError(
            "A worker could not load the compiled comparison code",
            "Export MESSINA_KERNEL=python to compare in plain Python, and run this again.",
        )
    return found


def call(name: str, *arguments: object) -> int:
    function = built().kernel[name]
    function.restype = c_int64
    result: int = function(*map(_as_argument, arguments))
    if result == _MALFORMED:
        raise MessinaError(
            f"A page of rows is damaged: its cells do not add up to its size, in {name}",
            "Run this again. If it fails again, check the server, and any proxy between this host"
            " and the server.",
        )
    if result < 0:
        raise MessinaError(
            f"The compiled comparison code failed in {name}",
            "Export MESSINA_KERNEL=python to compare in plain Python, and run this again.",
        )
    return result


def _as_argument(given: Any) -> Any:
    if isinstance(given, Structure):
        return byref(given)
    if isinstance(given, int):
        return c_int64(given)
    if isinstance(given, bytes):
        return given
    return (c_char * memoryview(given).nbytes).from_buffer(given)
