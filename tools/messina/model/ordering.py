"""Sort keys: bytes that compare as CQL compares the values they stand for.

No sort key is the beginning of another of its type, so keys can be joined or inverted.
"""

import math
import struct
from collections.abc import Callable
from decimal import Decimal

from messina.model import framing
from messina.model.types import CqlType

_END, _NULL, _EMPTY, _VALUE = b"\x00", b"\x01", b"\x02", b"\x03"
_INVERT = bytes(255 - byte for byte in range(256))
_FLIP_SIGN = bytes(byte ^ 0x80 for byte in range(256))


def sort_key(cql_type: CqlType, cell: bytes | None, *, descending: bool = False) -> bytes:
    """The key never begins with 0x00 or 0xFF, which are left for the ends of a range."""
    if not cell:
        key = _NULL if cell is None else _EMPTY
    elif cql_type.parts:
        parts = framing.split(cql_type, cell)
        while parts and parts[-1] is None:  # a key must not change when its UDT gains a field
            parts.pop()
        keys = (sort_key(framing.part_type(cql_type, i), part) for i, part in enumerate(parts))
        key = _VALUE + b"".join(keys) + _END
    else:
        key = _VALUE + _SCALARS.get(cql_type.kind, _terminated)(cell)
    return key.translate(_INVERT) if descending else key


def _terminated(cell: bytes) -> bytes:
    return cell.replace(b"\x00", b"\x00\xff") + b"\x00\x00"


def _signed(cell: bytes) -> bytes:
    return cell[:1].translate(_FLIP_SIGN) + cell[1:]


def _floating(cell: bytes) -> bytes:
    if math.isnan(struct.unpack(">f" if len(cell) == 4 else ">d", cell)[0]):
        return b"\xff" * len(cell)
    return cell.translate(_INVERT) if cell[0] & 0x80 else _signed(cell)


def _number(unscaled: bytes, scale: int) -> bytes:
    sign, digits, _ = Decimal(int.from_bytes(unscaled, "big", signed=True)).as_tuple()
    if not any(digits):
        return b"\x02"
    magnitude = (len(digits) - scale + 2**39).to_bytes(5, "big")
    key = magnitude + bytes(digit + 1 for digit in digits).rstrip(b"\x01") + _END
    return b"\x01" + key.translate(_INVERT) if sign else b"\x03" + key


def _time_first(cell: bytes) -> bytes:
    return cell[6:8] + cell[4:6] + cell[:4]


def _uuid(cell: bytes) -> bytes:
    version = cell[6] >> 4
    return bytes([version]) + (_time_first(cell) if version == 1 else cell[:8]) + cell[8:]


_SCALARS: dict[str, Callable[[bytes], bytes]] = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint", "timestamp", "time"), _signed),
    "boolean": lambda cell: bytes([any(cell)]),
    "date": bytes,
    "float": _floating,
    "double": _floating,
    "varint": lambda cell: _number(cell, 0),
    "decimal": lambda cell: _number(cell[4:], int.from_bytes(cell[:4], "big", signed=True)),
    "uuid": _uuid,
    "timeuuid": lambda cell: _time_first(cell) + cell[8:].translate(_FLIP_SIGN),
}
