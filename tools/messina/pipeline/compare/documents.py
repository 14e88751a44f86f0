"""CQL values in the JSON that other tools write, with each scalar in any of its spellings."""

import json
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any, NoReturn

from messina.model import framing, nested
from messina.model.nested import json_string
from messina.model.ordering import sort_key
from messina.model.scalars import SCALARS, unescape_text
from messina.model.types import CqlType
from messina.pipeline.compare import spellings
from messina.pipeline.compare.cells import UNROUNDED
from messina.pipeline.compare.spellings import TEXTS

Parts = Sequence[bytes | None]


def _no_json(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")


_DECODER = json.JSONDecoder(parse_int=Decimal, parse_float=Decimal, parse_constant=_no_json)


def normal(text: str) -> str:
    """The same for any two documents that `jsonb` holds equal."""
    return _normal(_DECODER.decode(text))


def _normal(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{json_string(name)}: {_normal(value[name])}" for name in sorted(value))
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_normal, value)) + "]"
    if isinstance(value, Decimal):
        return str(value.normalize(UNROUNDED)) if value else "0"
    return json.dumps(value, ensure_ascii=False)


def join(cql_type: CqlType, parts: Parts) -> bytes:
    """With a set's elements and a map's keys in the source's order."""
    kind, first = cql_type.kind, cql_type.parts[0]
    if kind == "set":
        parts = sorted(parts, key=lambda part: sort_key(first, part))
    elif kind == "map":
        pairs = sorted(
            zip(parts[::2], parts[1::2], strict=True), key=lambda p: sort_key(first, p[0])
        )
        parts = [part for pair in pairs for part in pair]
    elif kind == "vector" and (len(parts) != cql_type.dimension or None in parts):
        raise ValueError("not that vector")
    elif kind == "tuple":
        if len(parts) > len(cql_type.parts):
            raise ValueError("not that tuple")
        parts = [*parts, *[None] * (len(cql_type.parts) - len(parts))]
    return framing.join(cql_type, parts)


def by_name(known: Collection[str], name: str) -> str | None:
    """The name itself, or else the only one that differs from it in case or quotes."""
    for spelling in (name, name.strip('"')):
        if spelling in known:
            return spelling
    alike = [other for other in known if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def fields(cql_type: CqlType, members: dict[str, Any]) -> list[Any]:
    """In the type's order. The vendor's connector gives a tuple's members these names."""
    names = cql_type.field_names or [f"tuple_member_{n}" for n in range(len(cql_type.parts))]
    named = {by_name(names, name): member for name, member in members.items()}
    if None in named or len(named) < len(members):
        raise ValueError("not that type's fields")
    return [named.get(name) for name in names]


def read(cql_type: CqlType, text: str) -> bytes | None:
    return _encode(cql_type, nested.load(text))


def read_text(cql_type: CqlType, text: str | None) -> bytes | None:
    """A scalar's spelling, or any other value's JSON."""
    if text is None:
        return None
    return read(cql_type, text) if cql_type.parts else spellings.read(cql_type, text)


def _encode(cql_type: CqlType, value: Any) -> bytes | None:
    kind = cql_type.kind
    if value is None:
        return None
    if not cql_type.parts:
        is_spelt = kind in TEXTS or kind in ("blob", "uuid", "timeuuid")
        if isinstance(value, list | dict) or (is_spelt and not isinstance(value, str)):
            raise ValueError(f"not a {kind}")
        return spellings.read(cql_type, str(value))
    if kind == "map" and isinstance(value, dict):
        key_type, value_type = cql_type.parts
        pairs = ((read_text(key_type, k), _encode(value_type, v)) for k, v in value.items())
        return join(cql_type, [part for pair in pairs for part in pair])
    if kind in ("udt", "tuple") and isinstance(value, dict):
        value = fields(cql_type, value)
    elif kind == "udt" or not isinstance(value, list):
        raise ValueError(f"not a {kind}")
    elif kind == "map":
        value = [part for entry in value for part in _entry(entry)]
    parts = [_encode(framing.part_type(cql_type, n), part) for n, part in enumerate(value)]
    return join(cql_type, parts)


def _entry(entry: Any) -> list[Any]:
    """Of a map that is written as an array, since its keys need not be text."""
    if isinstance(entry, dict) and set(entry) == {"key", "value"}:
        return [entry["key"], entry["value"]]
    if isinstance(entry, list) and len(entry) == 2:
        return entry
    raise ValueError("not a map's entry")


def spell(cql_type: CqlType, cell: bytes | None) -> str | None:
    """Laid out as in the replica, but with its text as it is."""
    if not (cell if cql_type.parts else SCALARS[cql_type.kind].read(cell) is not None):
        return None
    return unescape_text(nested.to_json(cql_type, cell)).replace("\0", "\\u0000")


def spell_text(cql_type: CqlType, cell: bytes | None) -> str | None:
    return spell(cql_type, cell) if cql_type.parts else spellings.spell(cql_type, cell, "text")
