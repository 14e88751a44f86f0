"""CQL values as JSON text, in a form that PostgreSQL's `jsonb` keeps exactly."""

import json
import math
import struct
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

from messina.core.errors import MessinaError
from messina.model import framing, time_text
from messina.model.ordering import sort_key
from messina.model.scalars import SCALARS, escape_text
from messina.model.types import CqlType

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)
_NANOSECONDS = 10**9
_MOST_IMPLIED_ZEROS = 20_000  # the varint 1e999999999 would take days to write out
_ALWAYS_STRINGS = ("ascii", "text", "blob", "inet", "uuid", "timeuuid", "duration", "time")


def json_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def to_json(cql_type: CqlType, cell: bytes | None) -> str:
    if not cql_type.parts:
        return _scalar_to_json(cql_type.kind, SCALARS[cql_type.kind].read(cell))
    if not cell:
        return "null"
    parts = framing.split(cql_type, cell)
    if cql_type.kind == "map":
        names = [member_name(cql_type.parts[0], key) for key in parts[::2]]
        values = [to_json(cql_type.parts[1], value) for value in parts[1::2]]
    else:
        names = [escape_text(name) for name in cql_type.field_names]
        values = [to_json(framing.part_type(cql_type, i), part) for i, part in enumerate(parts)]
    if cql_type.kind in ("map", "udt"):
        members = (f"{json_string(n)}:{value}" for n, value in zip(names, values, strict=False))
        return "{" + ",".join(members) + "}"
    return "[" + ",".join(values) + "]"


def member_name(key_type: CqlType, key: bytes | None) -> str:
    """A map's key as the name of a JSON member: its JSON, without the quotes of a string."""
    spelling = to_json(key_type, key)
    return str(json.loads(spelling)) if spelling.startswith('"') else spelling


def from_json(cql_type: CqlType, text: str) -> bytes | None:
    """Raises ValueError unless the type holds the value exactly. A scalar may be a string."""
    try:
        return encode(cql_type, load(text))
    except (ArithmeticError, LookupError, RecursionError, struct.error, MessinaError) as error:
        raise ValueError(f"not a {cql_type}") from error


def load(text: str) -> Any:
    """JSON with its numbers kept exact, as `encode` takes it."""
    return json.loads(text, parse_int=Decimal, parse_float=Decimal)


def encode(cql_type: CqlType, value: Any) -> bytes | None:
    if value is None:
        return None
    if not cql_type.parts:
        return SCALARS[cql_type.kind].encode(_scalar_from_json(cql_type.kind, value))
    _require(_has_the_shape(cql_type, value))
    if cql_type.kind == "map":
        key_type, value_type = cql_type.parts
        pairs = [(encode_key(key_type, k), encode(value_type, v)) for k, v in value.items()]
        pairs.sort(key=lambda pair: sort_key(key_type, pair[0]))
        return framing.join(cql_type, [part for pair in pairs for part in pair])
    if cql_type.kind == "udt":
        value = [value.get(escape_text(name)) for name in cql_type.field_names]
    parts = [encode(framing.part_type(cql_type, i), part) for i, part in enumerate(value)]
    return framing.join(cql_type, parts)


def _has_the_shape(cql_type: CqlType, value: Any) -> bool:
    if cql_type.kind == "udt":
        return isinstance(value, dict) and set(value) <= set(map(escape_text, cql_type.field_names))
    if cql_type.kind == "tuple":
        return isinstance(value, list) and len(value) <= len(cql_type.parts)
    if cql_type.kind == "vector":
        return isinstance(value, list) and len(value) == cql_type.dimension and None not in value
    return isinstance(value, dict if cql_type.kind == "map" else list)


def encode_key(key_type: CqlType, name: str) -> bytes | None:
    if key_type.kind in _ALWAYS_STRINGS or key_type.kind in ("float", "double", "decimal"):
        return encode(key_type, name)
    try:
        return encode(key_type, load(name))
    except json.JSONDecodeError:
        return encode(key_type, name)


def _scalar_to_json(kind: str, wire: Any) -> str:
    if wire is None:
        return "null"
    if kind in ("decimal", "varint"):
        return json_string(wire) if "E" in wire else str(wire)
    if kind in ("float", "double"):
        return _float_to_json(wire, single=kind == "float")
    if kind == "blob":
        return f'"0x{wire.hex()}"'
    if kind == "time":
        seconds, fraction = divmod(wire, _NANOSECONDS)
        return f'"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:09}"'
    try:
        if kind == "timestamp":
            moment = (_EPOCH + wire * _MILLISECOND).isoformat(timespec="milliseconds")
            return json_string(moment.replace("+00:00", "Z"))
        if kind == "date":
            return json_string((_EPOCH + timedelta(days=wire)).date().isoformat())
    except OverflowError:
        pass  # outside the years 1 to 9999, the count since 1970 stands in
    return json.dumps(wire, ensure_ascii=False)


def _float_to_json(value: float, *, single: bool) -> str:
    if not math.isfinite(value) or (value == 0 and math.copysign(1, value) < 0):
        return json_string(json.dumps(value))  # jsonb's numbers have no NaN, infinity or -0
    if single and abs(value) < 3e38:  # rounding a greater one could overflow
        for digits in range(6, 10):
            shorter = float(f"{value:.{digits}g}")
            if struct.pack("f", shorter) == struct.pack("f", value):
                return repr(shorter)
    return repr(value)


def _scalar_from_json(kind: str, value: Any) -> Any:
    if kind == "boolean":
        _require(isinstance(value, bool | str))
        return {"true": True, "false": False}[str(value).lower()]
    _require(isinstance(value, str | Decimal))
    if kind in ("float", "double"):
        return float(value)
    if kind in ("decimal", "varint"):
        number = Decimal(value)
        _require(number.is_finite() and (kind == "decimal" or number == number.to_integral()))
        _require(kind == "decimal" or int(number.as_tuple().exponent) <= _MOST_IMPLIED_ZEROS)
        return str(value)
    if isinstance(value, Decimal) or kind.endswith("int"):
        _require(SCALARS[kind].wire_type == "long")
        return _whole(Decimal(value))
    return _from_string(kind, value)


def _from_string(kind: str, text: str) -> Any:
    if kind == "blob":
        return bytes.fromhex(text.removeprefix("0x").removeprefix("\\x"))
    if kind == "time":
        hours, minutes, seconds = (Decimal(part) for part in text.split(":"))
        return _whole((hours * 3600 + minutes * 60 + seconds) * _NANOSECONDS)
    if kind == "timestamp":
        milliseconds, rest = divmod(time_text.parse_instant(text) - _EPOCH, _MILLISECOND)
        _require(not rest)
        return milliseconds
    if kind == "date":
        return (date.fromisoformat(text) - _EPOCH.date()).days
    return UUID(text).hex if kind in ("uuid", "timeuuid") else text


def _whole(number: Decimal) -> int:
    _require(number == number.to_integral() and number.copy_abs() <= 2**63)
    return int(number)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the CQL type has no such value")
