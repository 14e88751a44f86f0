"""Writing events as Avro, to the byte as fastavro would with `avro_schema`.

That library interprets the schema for each event, which would be half of capture's work.
"""

import struct
from collections.abc import Callable, Mapping
from typing import Any, get_args

from messina.model.event import Event, Operation, Scope
from messina.model.scalars import WireType
from messina.model.table import Column, Table

_NULL, _SECOND_BRANCH = b"\0", b"\2"
_SMALL = [bytes([2 * number]) for number in range(64)]
_OPERATIONS = dict(zip(get_args(Operation), _SMALL, strict=False))
_SCOPES = dict(zip(get_args(Scope), _SMALL, strict=False))

_Fields = list[tuple[str, Callable[[Any], bytes]]]


def _long(number: int) -> bytes:
    if 0 <= number < len(_SMALL):
        return _SMALL[number]
    left, groups = number << 1 ^ number >> 63, []
    while left > 0x7F:
        groups.append(left & 0x7F | 0x80)
        left >>= 7
    groups.append(left)
    return bytes(groups)


def _bytes(value: bytes) -> bytes:
    return _long(len(value)) + value


def _string(text: str) -> bytes:
    return _long(len(value := text.encode())) + value


_WRITERS: dict[WireType, Callable[[Any], bytes]] = {
    "string": _string,
    "long": _long,
    "float": struct.Struct("<f").pack,
    "double": struct.Struct("<d").pack,
    "boolean": struct.Struct("?").pack,
    "bytes": _bytes,
}
_DETAILS: _Fields = [("ttl", _long), ("elements", _string), ("clustering_range", _string)]
_LAST_FIELDS: _Fields = [
    ("row_key_end", _bytes),
    ("arrived_at", _long),
    ("exact_bytes", _string),
    ("collection_changes", _string),
]


class EventWriter:
    def __init__(self, table: Table) -> None:
        self._key, self._row = _fields(table.primary_key), _fields(table.columns)
        self._table_name = _string(table.name.dotted)
        self._names = {column.field: _string(column.field) for column in table.columns}

    def write(self, event: Event) -> bytes:
        parts = [
            _string(event["correlation_id"]),
            _OPERATIONS[event["operation"]],
            self._table_name,
        ]
        _add_optionals(parts, self._key, event["primary_key"])
        for row in (event["before"], event["after"]):
            parts.append(_NULL if row is None else _SECOND_BRANCH)
            if row is not None:
                _add_optionals(parts, self._row, row)
        parts += (
            _long(event["commit_timestamp"]),
            _long(event["captured_at"]),
            _long(event["schema_version"]),
            _long(event["format_version"]),
            _SCOPES[event["scope"]],
        )
        if touched := event["touched"]:
            parts += (_long(len(touched)), *map(self._names.__getitem__, touched))
        parts.append(b"\0\1" if event["hidden_value"] else b"\0\0")  # after the array's end
        _add_optionals(parts, _DETAILS, event)
        parts.append(_bytes(event["row_key"]))
        _add_optionals(parts, _LAST_FIELDS, event)
        return b"".join(parts)


def _fields(columns: tuple[Column, ...]) -> _Fields:
    return [(column.field, _WRITERS[column.codec.wire_type]) for column in columns]


def _add_optionals(parts: list[bytes], fields: _Fields, record: Mapping[str, Any]) -> None:
    for name, write in fields:
        if (value := record.get(name)) is None:
            parts.append(_NULL)
        else:
            parts += (_SECOND_BRANCH, write(value))
