"""CQL's own bytes of the few values that an event's wire values cannot give back.

The event's `exact_bytes` is JSON. By field, it has a cell's bytes in hex, or an object: for a
non-frozen column each such element's id and value, and for a range its `start` or `end`.
"""

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from itertools import cycle
from typing import Any

from messina.model import framing
from messina.model.event import Event
from messina.model.scalars import SCALARS
from messina.model.table import Column
from messina.model.types import CqlType

Check = Callable[[bytes], object]


def written_cell(column: Column, event: Event) -> bytes | None:
    """The bytes of a key column, or of a touched column that is one cell.

    An event from before `exact_bytes` gives None for a value of no bytes.
    """
    if isinstance(spelt := read(event).get(column.field), str):
        return bytes.fromhex(spelt)
    key = event["primary_key"]
    row = key if column.field in key else event["after"] or {}
    return column.codec.write(row.get(column.field))


def read(event: Event) -> dict[str, Any]:
    text = event.get("exact_bytes")
    return json.loads(text) if text else {}


def spell(members: Mapping[str, Any]) -> str | None:
    return json.dumps(members, separators=(",", ":")) if members else None


def add(event: Event, field: str, member: str | Mapping[str, Any]) -> None:
    event["exact_bytes"] = spell(read(event) | {field: member})


@cache
def survival_check(cql_type: CqlType) -> Check:
    """Tells whether a value's bytes come back from its wire value, or from its JSON.

    Capture asks for each cell, so this does not try it, and may say no of a value that would.
    """
    if not cql_type.parts:
        return _SCALAR_CHECKS.get(cql_type.kind, len)
    checks = [survival_check(part) for part in cql_type.parts]
    is_record = cql_type.kind in ("tuple", "udt")
    if not is_record and all(check is _always for check in checks):
        return len

    def check(cell: bytes) -> bool:
        if not cell:
            return False
        parts = framing.split(cql_type, cell)
        if is_record and parts[-1] is None and framing.join(cql_type, parts) != cell:
            return False  # it stops short, and JSON has a null for each field
        return all(part is None or survives(part) for survives, part in zip(cycle(checks), parts))

    return check


def _always(_: bytes) -> bool:
    return True


def _is_shortest(integer: bytes) -> bool:
    if len(integer) < 2:
        return bool(integer)
    return (integer[0], integer[1] >> 7) not in ((0, 0), (0xFF, 1))


def _is_a_number(kind: str) -> Check:
    """There are many NaNs, and JSON has one."""
    decode = SCALARS[kind].decode
    return lambda cell: cell and not math.isnan(decode(cell))


def _comes_back(kind: str) -> Check:
    codec = SCALARS[kind]
    return lambda cell: cell and codec.encode(codec.decode(cell)) == cell


_SCALAR_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("ascii", "text", "blob"), _always),
    "boolean": {b"\0", b"\1"}.__contains__,
    "varint": _is_shortest,
    "decimal": lambda cell: _is_shortest(cell[4:]),
    "float": _is_a_number("float"),
    "double": _is_a_number("double"),
    "duration": _comes_back("duration"),
}
"""Any other type survives unless it has no bytes."""
