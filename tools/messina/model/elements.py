"""Changes to non-frozen collections and UDTs, which CQL merges element by element.

A change is JSON: `clear` empties the column first; `put` maps an element's id to null, which
removes it, or to its value `v`, its name `k` in a map or UDT, and its expiry `x`. Ids sort as the
elements do.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

from messina.model import framing, nested
from messina.model.exact import survival_check
from messina.model.nested import json_string, member_name, to_json
from messina.model.ordering import sort_key
from messina.model.scalars import escape_text
from messina.model.types import CqlType
from messina.model.unsorting import value_of

_LIST_ID = CqlType("timeuuid")
_FIELD_ID = CqlType("smallint")
_IDS = CqlType("set", (CqlType("blob"),))
# SELECT hides a list's ids. ScyllaDB dates prepended elements before 2010 and appended ones
# after it, so made-up ids dated 2010-01-01 sort between the two.
_GUESSED_ID = "0311def6689ab0c000~"


def logged_change(
    cql_type: CqlType, added: bytes | None, removed: bytes | None, cleared: bool, expiry: int | None
) -> str:
    """The change that a row of the CDC log records."""
    id_type = _id_type(cql_type)
    if cql_type.kind == "list":
        cql_type = CqlType("map", (_LIST_ID, *cql_type.parts))
        put = {i: _element(v, None, expiry) for i, _, v in _elements(cql_type, added)}
    else:
        put = {i: _element(v, k, expiry) for i, k, v in _elements(cql_type, added)}
    for key in framing.split(_IDS, removed or b""):
        put[sort_key(id_type, key).hex()] = "null"
    return _change(put, '"clear":true,' if cleared else "")


def logged_put(
    cql_type: CqlType, added: bytes | None, removed: bytes | None = None
) -> dict[bytes, bytes | None]:
    """A row of the CDC log, or an image, in the form that `in_cql` gives."""
    if cql_type.kind == "list":
        cql_type = CqlType("map", (_LIST_ID, *cql_type.parts))
    parts = framing.split(cql_type, added) if added else []
    if cql_type.kind == "udt":
        ids: list[bytes | None] = [struct.pack(">h", index) for index in range(len(parts))]
    else:
        ids, parts = (parts[::2], parts[1::2]) if cql_type.kind == "map" else (parts, parts)
    put: dict[bytes, bytes | None] = {
        id_ or b"": value for id_, value in zip(ids, parts, strict=True) if value is not None
    }
    for id_ in framing.split(_IDS, removed) if removed else ():
        put[id_ or b""] = None
    return put


def plain_change(
    cql_type: CqlType, put: Mapping[bytes, bytes | None], before: Mapping[bytes, bytes | None] = {}
) -> str:
    """What was added and removed, for consumers. The log has no value of a removed list element."""
    added: list[str] = []
    removed: list[str] = []
    for id_, value in put.items():
        value_type = _value_type(cql_type, id_)
        if cql_type.kind == "set":
            spelt = to_json(value_type, id_)
        elif cql_type.kind == "list":
            shown = to_json(value_type, before.get(id_) if value is None else value)
            spelt = f'{{"id":"{sort_key(_LIST_ID, id_).hex()}","value":{shown}}}'
        else:
            spelt = json_string(_name(cql_type, id_))
            spelt += "" if value is None else f":{to_json(value_type, value)}"
        (removed if value is None else added).append(spelt)
    opening, closing = "{}" if cql_type.kind in ("map", "udt") else "[]"
    return f'{{"added":{opening}{",".join(added)}{closing},"removed":[{",".join(removed)}]}}'


def exact_elements(cql_type: CqlType, added: bytes) -> dict[str, list[str]]:
    """The logged elements that JSON cannot give back: by id, the bytes of the id and the value."""
    if cql_type.kind == "list":
        cql_type = CqlType("map", (_LIST_ID, *cql_type.parts))
    if survival_check(cql_type)(added):
        return {}
    id_type = _id_type(cql_type)
    return {
        sort_key(id_type, id_).hex(): [id_.hex(), value.hex()]
        for id_, value in logged_put(cql_type, added).items()
        if value is not None
        if not (survival_check(id_type)(id_) and survival_check(_value_type(cql_type, id_))(value))
    }


def observed_change(cql_type: CqlType, whole: bytes | None, at: int) -> str:
    """The change that makes a column what a SELECT showed at the time `at`."""
    put = {i: _element(v, k, None) for i, k, v in _elements(cql_type, whole)}
    return _change(put, f'"clear":true,"observed":{at},')


def is_guessed(element_id: str) -> bool:
    return element_id.startswith(_GUESSED_ID)


def logged_value(cql_type: CqlType, cell: bytes) -> bytes | None:
    """A value from the CDC log as the base table would give it.

    The log keeps a list as a map, and has a UDT of nulls where the table has no UDT.
    """
    if cql_type.kind == "udt" and all(part is None for part in framing.split(cql_type, cell)):
        return None
    if cql_type.kind != "list":
        return cell
    as_map = CqlType("map", (_LIST_ID, *cql_type.parts))
    return framing.join(cql_type, framing.split(as_map, cell)[1::2])


def in_cql(
    cql_type: CqlType, put: Mapping[str, Any], exact: Mapping[str, list[str]]
) -> dict[bytes, bytes | None]:
    """A logged change's `put` in CQL's bytes: each element's id, and its value or null.

    `exact` is the column's member of the event's `exact_bytes`.
    """
    found: dict[bytes, bytes | None] = {}
    for spelt_id, element in put.items():
        element_id = value_of(_id_type(cql_type), bytes.fromhex(spelt_id)) or b""
        if element is None:
            found[element_id] = None
            continue
        if spelt_id in exact:
            element_id, value = map(bytes.fromhex, exact[spelt_id])
            found[element_id] = value
            continue
        value = nested.encode(_value_type(cql_type, element_id), element["v"]) or b""
        # Where it can be had, the exact spelling: an id forgets a decimal's trailing zeros.
        if cql_type.kind == "set":
            element_id = value
        elif cql_type.kind == "map":
            element_id = nested.encode_key(cql_type.parts[0], element["k"]) or b""
        found[element_id] = value
    return found


def _id_type(cql_type: CqlType) -> CqlType:
    return {"list": _LIST_ID, "udt": _FIELD_ID}.get(cql_type.kind, cql_type.parts[0])


def _value_type(cql_type: CqlType, element_id: bytes) -> CqlType:
    return cql_type.parts[int.from_bytes(element_id, "big") if cql_type.kind == "udt" else -1]


def _name(cql_type: CqlType, element_id: bytes) -> str:
    if cql_type.kind == "map":
        return member_name(cql_type.parts[0], element_id)
    return escape_text(cql_type.field_names[int.from_bytes(element_id, "big")])


def _elements(cql_type: CqlType, cell: bytes | None) -> Iterator[tuple[str, str | None, str]]:
    """Yield each element's id, its name if it has one, and its value as JSON."""
    parts = framing.split(cql_type, cell) if cell else []
    first = cql_type.parts[0]
    if cql_type.kind == "map":
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            yield (
                sort_key(first, key).hex(),
                member_name(first, key),
                to_json(cql_type.parts[1], value),
            )
        return
    for index, part in enumerate(parts):
        value_json = to_json(framing.part_type(cql_type, index), part)
        if cql_type.kind == "set":
            yield sort_key(first, part).hex(), None, value_json
        elif cql_type.kind == "list":
            yield f"{_GUESSED_ID}{index:08x}", None, value_json
        elif part is not None:
            field_id = sort_key(_FIELD_ID, struct.pack(">h", index)).hex()
            yield field_id, escape_text(cql_type.field_names[index]), value_json


def _element(value_json: str, name: str | None, expiry: int | None) -> str:
    named = "" if name is None else f',"k":{json_string(name)}'
    expiring = "" if expiry is None else f',"x":{expiry}'
    return f'{{"v":{value_json}{named}{expiring}}}'


def _change(put: dict[str, str], flags: str) -> str:
    members = ",".join(f'"{element_id}":{element}' for element_id, element in put.items())
    return f'{{{flags}"put":{{{members}}}}}'
