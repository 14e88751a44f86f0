"""A key as an operator types it: `column=value`, with the value as PostgreSQL shows it."""

import json
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from uuid import UUID

from messina.core.errors import MessinaError
from messina.model import time_text
from messina.model.names import parse_identifier, spell
from messina.model.nested import from_json
from messina.model.row_keys import row_key_of
from messina.model.scalars import SCALARS, escape_text
from messina.model.table import Column, Table

_LONGEST_VALUE = 65_535
_QUOTED_NAME = re.compile(r'\s*("[^"]*")+')
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?")

Key = Mapping[Column, bytes]
"""Some of a primary key's columns, in their order, each with its value in CQL's bytes."""


def parse(table: Table, words: Iterable[str]) -> Key:
    names = ", ".join(spell(column.name) for column in table.primary_key)
    hint = f"Write COLUMN=VALUE; the key of {table.name} is {names}."
    return _parse(table.primary_key, words, "the primary key", hint)


def parse_values(table: Table, words: Iterable[str]) -> Key:
    """Of any columns that hold one value."""
    columns = [c for c in table.columns if not (c.type.multi_cell or c.retired)]
    hint = f"Write COLUMN=VALUE, with one of {', '.join(spell(c.name) for c in columns)}."
    return _parse(columns, words, f"the columns of {table.name} that hold one value", hint)


def cell_named(table: Table, name: str) -> Column:
    if (column := _named(table.cells, name)) is None:
        raise MessinaError(
            f"{table.name} replicates no column {name} outside its key", "Correct --column."
        )
    return column


def _parse(columns: Sequence[Column], words: Iterable[str], among: str, hint: str) -> Key:
    given: dict[Column, bytes] = {}
    for word in words:
        name, equals, text = split_pair(word)
        if not equals:
            raise MessinaError("A part of the key has no `=`", hint)
        if (column := _named(columns, name)) is None:
            raise MessinaError(f"{name.strip()} is not in {among}", hint)
        if column in given:
            raise MessinaError(f"{spell(column.name)} is given twice", "Name one key at a time.")
        given[column] = _encode(column, text)
    return {column: given[column] for column in columns if column in given}


def split_pair(word: str) -> tuple[str, str, str]:
    """As `partition`, at the first `=` that is not inside a quoted name."""
    quoted = _QUOTED_NAME.match(word)
    end = quoted.end() if quoted else 0
    name, equals, rest = word[end:].partition("=")
    return word[:end] + name, equals, rest


def _named(columns: Sequence[Column], name: str) -> Column | None:
    """A shell takes the quotes off a mixed-case name."""
    by_name = {column.name: column for column in columns}
    return by_name.get(name.strip()) or by_name.get(parse_identifier(name))


def split_keys(words: Iterable[str]) -> list[tuple[str, ...]]:
    """A column that comes again begins the next key."""
    groups: list[dict[str, str]] = []
    for word in words:
        name = split_pair(word)[0].strip()
        if not groups or name in groups[-1]:
            groups.append({})
        groups[-1][name] = word
    return [tuple(group.values()) for group in groups]


def outermost(table: Table, keys: Iterable[Iterable[str]]) -> dict[bytes, tuple[bytes, ...]]:
    """The values of each key that lies under no other, by the prefix of its rows' keys."""
    parsed = [parse(table, words) for words in keys]
    by_prefix = {row_key_prefix(table, key): tuple(key.values()) for key in parsed}
    kept: list[bytes] = []
    for prefix in sorted(by_prefix):
        if not kept or not prefix.startswith(kept[-1]):
            kept.append(prefix)
    return {prefix: by_prefix[prefix] for prefix in kept}


def leading(table: Table, key: Key) -> list[bytes]:
    """The values of the primary key's columns, up to the first that is not given."""
    return [key[column] for column in takewhile(key.__contains__, table.primary_key)]


def row_key_prefix(table: Table, key: Key) -> bytes:
    """What the row keys of just these rows begin with."""
    needed = table.primary_key[: max(len(key), len(table.partition_key))]
    if missing := [spell(column.name) for column in needed if column not in key]:
        raise MessinaError(
            f"The key lacks {missing[0]}",
            "Give the whole partition key, then clustering columns in their order.",
        )
    return row_key_of(table, list(key.values()))


def _encode(column: Column, text: str) -> bytes:
    try:
        if column.type.parts:
            cell = from_json(column.type, text) or b""
        else:
            cell = _encode_native(column, text)
        if len(cell) > _LONGEST_VALUE or column.codec.read(cell) is None:
            raise ValueError
    except (ValueError, ArithmeticError, TypeError, AttributeError, LookupError, struct.error):
        raise MessinaError(
            f"The value of {spell(column.name)} is not a valid {column.type}",
            "Write it as `messina changes` shows it, without CQL's quotes.",
        ) from None
    return cell


def _encode_native(column: Column, text: str) -> bytes:
    kind = column.type.kind
    encode = SCALARS[kind].encode
    if kind in ("ascii", "text"):
        return encode(escape_text(text))
    text = text.strip()
    if kind == "timestamp":
        time_text.parse_instant(text)  # for its own message, which says what the time lacks
    if kind == "time" and not _TIME_OF_DAY.fullmatch(text):
        raise ValueError
    if kind in ("uuid", "timeuuid"):
        return UUID(text).bytes
    if kind == "boolean":
        return encode({"true": True, "false": False}[text.lower()])
    if kind == "blob":
        return bytes.fromhex(text.lower().removeprefix("0x").removeprefix("\\x"))
    if kind == "varint":
        return encode(str(int(text)))
    if kind in ("tinyint", "smallint", "int", "bigint", "counter"):
        return encode(int(text))
    if kind == "inet":
        text = text.removesuffix("/32").removesuffix("/128")
    return from_json(column.type, json.dumps(text)) or b""
