"""How the CQL protocol frames the parts of a collection, tuple, UDT or vector."""

import struct
from collections.abc import Sequence

from cassandra.marshal import uvint_pack, uvint_unpack

from messina.model.types import CqlType

_LENGTH = struct.Struct(">i")
_UNFRAMED_IN_VECTORS = {
    "boolean": 1,
    "int": 4,
    "float": 4,
    "bigint": 8,
    "double": 8,
    "timestamp": 8,
    "uuid": 16,
    "timeuuid": 16,
}
_COUNTED = ("list", "set", "map")


def split(cql_type: CqlType, cell: bytes) -> list[bytes | None]:
    """Return a value's parts. A map's keys and values alternate."""
    if cql_type.kind == "vector":
        return _split_vector(cql_type, cell)
    parts: list[bytes | None] = []
    at = _LENGTH.size if cql_type.kind in _COUNTED else 0
    while at < len(cell):
        (size,) = _LENGTH.unpack_from(cell, at)
        at += _LENGTH.size
        parts.append(None if size < 0 else cell[at : at + size])
        at += max(size, 0)
    if cql_type.kind not in _COUNTED:
        # A value written before its type gained a field stops short.
        parts += [None] * (len(cql_type.parts) - len(parts))
    return parts


def join(cql_type: CqlType, parts: Sequence[bytes | None]) -> bytes:
    if cql_type.kind == "vector":
        unframed = _width(cql_type)
        return b"".join(p if unframed else uvint_pack(len(p)) + p for p in parts if p is not None)
    body = b"".join(_LENGTH.pack(-1) if p is None else _LENGTH.pack(len(p)) + p for p in parts)
    if cql_type.kind in _COUNTED:
        return _LENGTH.pack(len(parts) // len(cql_type.parts)) + body
    return body


def trimmed(cql_type: CqlType, cell: bytes | None) -> bytes | None:
    """Without the fields that its user types have gained since they were as in `cql_type`."""
    if not (cell and cql_type.parts):
        return cell
    parts = split(cql_type, cell)[: len(cql_type.parts) if cql_type.kind == "udt" else None]
    return join(cql_type, [trimmed(part_type(cql_type, i), p) for i, p in enumerate(parts)])


def part_type(cql_type: CqlType, index: int) -> CqlType:
    """The type of what `split` returns at `index`."""
    return cql_type.parts[index % len(cql_type.parts)]


def _width(cql_type: CqlType) -> int:
    if cql_type.kind == "vector":
        return cql_type.dimension * _width(cql_type.parts[0])
    return _UNFRAMED_IN_VECTORS.get(cql_type.kind, 0)


def _split_vector(cql_type: CqlType, cell: bytes) -> list[bytes | None]:
    width = _width(cql_type.parts[0])
    parts: list[bytes | None] = []
    at = 0
    while at < len(cell):
        size, prefix = (width, 0) if width else uvint_unpack(cell[at : at + 9])
        parts.append(cell[at + prefix : at + prefix + size])
        at += prefix + size
    return parts
