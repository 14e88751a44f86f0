"""Native CQL values, between the protocol's bytes and the wire values that events carry.

The driver's own decoding is not used: it rounds, or fails on, the extremes of several types.
"""

import ipaddress
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from cassandra.marshal import varint_pack, vints_pack, vints_unpack

WireType = Literal["string", "long", "float", "double", "boolean", "bytes"]

INTEGER_WIDTHS = {"tinyint": 1, "smallint": 2, "int": 4, "bigint": 8, "counter": 8}
INTEGER_WIDTHS |= {"timestamp": 8, "time": 8}

_DATE_OF_EPOCH = 2**31
_LONGEST_PLAIN_NUMBER = 16383  # PostgreSQL's numeric holds any that is no longer
_SHORT_NUMBER = 40
_DURATION = re.compile(r"(-?)(\d+)mo(\d+)d(\d+)ns")
_ESCAPE = "\ufdd0"  # a Unicode noncharacter, reserved for such uses
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")


@dataclass(frozen=True)
class Codec:
    wire_type: WireType
    decode: Callable[[bytes], Any]
    encode: Callable[[Any], bytes]
    empty: str | bytes | None = None
    """What no bytes at all mean. CQL allows that for any type, and drivers show it as null."""

    def read(self, cell: bytes | None) -> Any:
        if cell:
            return self.decode(cell)
        return None if cell is None else self.empty

    def write(self, wire: Any) -> bytes | None:
        return None if wire is None else self.encode(wire)


def escape_text(text: str) -> str:
    """Hide U+0000, which PostgreSQL cannot hold, without making two texts equal."""
    if "\0" in text or _ESCAPE in text:
        return text.replace(_ESCAPE, _ESCAPE * 2).replace("\0", _ESCAPE + "0")
    return text


def unescape_text(text: str) -> str:
    return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else _ESCAPE, text)


def _signed(cell: bytes) -> int:
    return int.from_bytes(cell, "big", signed=True)


def _integer(size: int) -> Codec:
    return Codec("long", _signed, lambda value: value.to_bytes(size, "big", signed=True))


def _floating(wire_type: WireType, layout: str) -> Codec:
    packer = struct.Struct(layout)
    return Codec(wire_type, lambda cell: packer.unpack(cell)[0], packer.pack)


def _number(unscaled: bytes, scale: int) -> str:
    """Spell a number plainly where PostgreSQL keeps that spelling, else with an exponent."""
    if len(unscaled) <= _SHORT_NUMBER and 0 <= scale <= _SHORT_NUMBER:  # most, and far sooner
        value = _signed(unscaled)
        if not scale:
            return str(value)
        digits = str(abs(value)).zfill(scale + 1)
        return f"{'-' if value < 0 else ''}{digits[:-scale]}.{digits[-scale:]}"
    digits = str(Decimal(_signed(unscaled)))  # str(int) refuses more than 4,300 digits
    if scale >= 0 and max(scale, len(digits)) <= _LONGEST_PLAIN_NUMBER:
        return format(Decimal(f"{digits}E{-scale}"), "f")
    return f"{digits}E{-scale:+d}"


def _encode_decimal(spelling: str) -> bytes:
    sign, digits, exponent = Decimal(spelling).as_tuple()
    unscaled: bytes = varint_pack(int(Decimal((sign, digits, 0))))
    return struct.pack(">i", -int(exponent)) + unscaled


def _decode_uuid(cell: bytes) -> str:
    digits = cell.hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _decode_inet(cell: bytes) -> str:
    return str(ipaddress.ip_address(cell))


def _decode_duration(cell: bytes) -> str:
    parts = vints_unpack(cell)
    months, days, nanoseconds = (abs(part) for part in parts)
    return f"{'-' if min(parts) < 0 else ''}{months}mo{days}d{nanoseconds}ns"


def _encode_duration(spelling: str) -> bytes:
    match = _DURATION.fullmatch(spelling)
    if not match:
        raise ValueError(f"not a duration: {spelling}")
    return bytes(vints_pack([int(match[1] + part) for part in match.groups()[1:]]))


_TEXT = Codec(
    "string", lambda cell: escape_text(cell.decode()), lambda text: unescape_text(text).encode(), ""
)
_UUID = Codec("string", _decode_uuid, lambda text: bytes.fromhex(text.replace("-", "")))

SCALARS: dict[str, Codec] = {
    "ascii": _TEXT,
    "text": _TEXT,
    "blob": Codec("bytes", bytes, bytes, b""),
    "boolean": Codec("boolean", any, lambda value: bytes([bool(value)])),
    "inet": Codec("string", _decode_inet, lambda text: ipaddress.ip_address(text).packed),
    "uuid": _UUID,
    "timeuuid": _UUID,
    "tinyint": _integer(1),
    "smallint": _integer(2),
    "int": _integer(4),
    "bigint": _integer(8),
    "counter": _integer(8),
    "varint": Codec(
        "string", lambda cell: _number(cell, 0), lambda text: varint_pack(int(Decimal(text)))
    ),
    "decimal": Codec("string", lambda cell: _number(cell[4:], _signed(cell[:4])), _encode_decimal),
    "float": _floating("float", ">f"),
    "double": _floating("double", ">d"),
    "timestamp": _integer(8),
    "time": _integer(8),
    "date": Codec(
        "long",
        lambda cell: int.from_bytes(cell, "big") - _DATE_OF_EPOCH,
        lambda days: (days + _DATE_OF_EPOCH).to_bytes(4, "big"),
    ),
    "duration": Codec("string", _decode_duration, _encode_duration),
}
