"""Reading what the vendor's connector writes: its records in `advanced` format, and its offsets."""

import json
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from messina.clients.scylla.timeuuid import microseconds
from messina.core.errors import DataError
from messina.model.event import Event, Operation, new_event
from messina.model.row_keys import row_key_of
from messina.model.scalars import escape_text
from messina.model.table import Column, Table

_OPERATIONS: dict[str, Operation] = {"c": "INSERT", "u": "UPDATE", "d": "DELETE"}
# JSON has no bytes, and NaN and the infinities come as text.
_AS_WIRE: dict[str, Callable[[Any], Any]] = {
    "ascii": escape_text,
    "text": escape_text,
    "blob": b64decode,
    "float": float,
    "double": float,
}
_VNODE_BITS, _VERSION_BITS = 22, 4


class UnreadableEnvelopeError(DataError):
    """A record is not what the connector writes with the settings that Messina gives it."""


def event_of(table: Table, record: bytes) -> Event:
    """The record has the whole row after the write, and cannot say which columns that touched."""
    try:
        envelope = json.loads(record)["payload"]
        cells = [_cell(column, envelope["key"][column.name]) for column in table.primary_key]
        row_key, written_at = row_key_of(table, cells), int(envelope["source"]["ts_us"])
        key = {c.field: c.codec.read(v) for c, v in zip(table.primary_key, cells, strict=True)}
        # The same for a record that is sent again, which has a later `ts_ms`.
        position = json.dumps([written_at, envelope["op"], envelope["key"], envelope["after"]])
        operation = _OPERATIONS[envelope["op"]]
        event = new_event(table, position.encode(), written_at, operation, "ROW", key, row_key)
        if operation != "DELETE":
            row = envelope["after"]
            known = [column for column in table.cells if column.name in row]
            event["touched"] = [column.field for column in known]
            event["after"] = key | {c.field: c.codec.read(_cell(c, row[c.name])) for c in known}
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        raise UnreadableEnvelopeError(f"The connector's record cannot be read: {error!r}") from None
    return event


def _cell(column: Column, value: Any) -> bytes | None:
    convert = _AS_WIRE.get(column.type.kind)
    return column.codec.write(convert(value) if convert and value is not None else value)


def read_until(
    offsets: Sequence[Mapping[str, Any]], streams_at: Callable[[int], Sequence[bytes]]
) -> int:
    """The time before which every reader has published its writes. One reader can hang alone."""
    begun = [(int(o["partition"]["generation_start"]) * 1000, o["offset"]) for o in offsets]
    if not begun:
        return 0
    # The connector starts a generation only when it has finished the one before.
    start = max(generation for generation, _ in begun)
    windows = [offset["window_start"] for generation, offset in begun if generation == start]
    if len(windows) < len(set(map(_vnode, streams_at(start)))):
        return start  # a reader has yet to report
    return min(microseconds(UUID(window).bytes) for window in windows)


def _vnode(stream: bytes) -> int:
    return (int.from_bytes(stream[8:], "big") >> _VERSION_BITS) % (1 << _VNODE_BITS)
