"""How a PostgreSQL type holds a CQL type: a tree whose leaves follow the rules for scalars.

Values pass as PostgreSQL's text, in which a scalar is spelt alike at every depth.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any
from uuid import UUID

from psycopg.adapt import Transformer
from psycopg.postgres import types
from psycopg.pq import Format
from psycopg.types.hstore import HstoreLoader

from messina.model import framing
from messina.model.scalars import SCALARS
from messina.model.types import CqlType
from messina.pipeline.compare import documents, spellings
from messina.pipeline.compare.cells import without_trailing_zeros
from messina.pipeline.compare.columns import INTEGERS, JSONS, NUMBERS, PostgresColumn
from messina.pipeline.compare.spellings import TEXTS, UNFIT

_WHOLE = ("tinyint", "smallint", "int", "bigint", "varint", "counter")
_COUNTS = (*INTEGERS, "numeric")
_BASES = {
    **dict.fromkeys(TEXTS, ("uuid", *JSONS)),
    **dict.fromkeys((*_WHOLE, "decimal", "float", "double"), NUMBERS),
    **dict.fromkeys(("uuid", "timeuuid"), ("uuid",)),
    "timestamp": ("timestamptz", "timestamp", *_COUNTS),
    "date": ("date", *_COUNTS),
    "time": ("time", *_COUNTS),
    "duration": ("interval",),
    "blob": ("bytea",),
    "boolean": ("bool", *INTEGERS),
    "inet": ("inet", "cidr"),
}
"""Besides text, which can spell anything."""
_ONE_SPELLING = (*TEXTS, "uuid", "timeuuid", "date", *_WHOLE)
_SEQUENCES = ("list", "set", "vector", "tuple")
_PGVECTOR = ("vector", "halfvec")

_load_array = Transformer().get_loader(types["text"].array_oid, Format.TEXT).load
_load_record = Transformer().get_loader(types["record"].oid, Format.TEXT).load
_load_hstore = HstoreLoader(0).load


class NoPairingError(Exception):
    """Says which part of the one type does not go with which part of the other."""


@dataclass(frozen=True)
class Pairing(ABC):
    type: CqlType
    place: PostgresColumn
    is_key: bool
    """Then only the spelling that a lookup would find is read."""
    parts: tuple["Pairing", ...] = ()

    @abstractmethod
    def read(self, text: str) -> bytes | None:
        """Raises one of `UNFIT` if the CQL type has no such value."""

    @abstractmethod
    def spell(self, cell: bytes | None) -> str | None:
        """The text from which PostgreSQL makes its nearest value. None for a null."""

    def normal(self, cell: bytes | None) -> bytes | None:
        """The same bytes for values that differ only in how PostgreSQL writes them."""
        return _normal(self.type, cell, self.parts)

    def tree(self) -> Iterator["Pairing"]:
        yield self
        for part in self.parts:
            yield from part.tree()

    @property
    def respells(self) -> bool:
        """Whether equal values would often have different bytes, but for `normal`."""
        return any(part.respells for part in self.parts) if self.parts else _has_decimal(self.type)

    @property
    def may_alter(self) -> bool:
        """Whether it could take a value, and then hold another: rounded, say."""
        return any(part.may_alter for part in self.parts) or not self.parts


def _has_decimal(cql_type: CqlType) -> bool:
    return cql_type.kind == "decimal" or any(map(_has_decimal, cql_type.parts))


def _normal(
    cql_type: CqlType, cell: bytes | None, pairings: Sequence[Pairing] = ()
) -> bytes | None:
    if not (cell and cql_type.parts):
        return without_trailing_zeros(cell) if cell and cql_type.kind == "decimal" else cell
    parts = [
        pairings[n % len(pairings)].normal(part)
        if pairings
        else _normal(framing.part_type(cql_type, n), part)
        for n, part in enumerate(framing.split(cql_type, cell))
    ]
    return documents.join(cql_type, parts)


def _quoted(text: str | None, null: str) -> str:
    """Arrays, composites and `hstore` all read this."""
    return null if text is None else '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


class _Scalar(Pairing):
    def read(self, text: str) -> bytes | None:
        text = text.rstrip(" ") if self.place.base == "bpchar" else text
        cell = spellings.read(self.type, text)
        if self.is_key and self.place.is_text and self.spell(cell) != text:
            raise ValueError("no lookup of that key would find this row")
        return cell

    def spell(self, cell: bytes | None) -> str | None:
        return spellings.spell(self.type, cell, self.place.base)

    def normal(self, cell: bytes | None) -> bytes | None:
        if not (cell and self.type.kind in TEXTS and self.respells):
            return super().normal(cell)
        with suppress(*UNFIT):
            text = cell.decode()
            return (
                str(UUID(text)) if self.place.base == "uuid" else documents.normal(text)
            ).encode()
        return cell

    @property
    def respells(self) -> bool:
        if self.type.kind in TEXTS:
            return not (self.place.is_text or self.is_key)
        return self.type.kind == "decimal"

    @property
    def may_alter(self) -> bool:
        kind, base, modifier = self.type.kind, self.place.base, self.place.modifier
        if self.place.is_text:
            return base not in ("text", "varchar", "citext") and self.place.category != "E"
        if base in ("timestamp", "timestamptz"):
            return 0 <= modifier < 3
        if base in ("float4", "float8"):
            return (kind, base) not in (("float", "float4"), ("double", "float8"))
        if kind in ("decimal", "float", "double"):
            return (kind, base, modifier) != ("decimal", "numeric", -1)
        return kind in TEXTS or base in ("time", "interval")


class _Document(Pairing):
    """JSON, in a column of any type."""

    def read(self, text: str) -> bytes | None:
        cell = documents.read(self.type, text)
        if self.is_key and documents.normal(self.spell(cell) or "") != documents.normal(text):
            raise ValueError("no lookup of that key would find this row")
        return cell

    def spell(self, cell: bytes | None) -> str | None:
        return documents.spell(self.type, cell)


class _Hstore(Pairing):
    def read(self, text: str) -> bytes | None:
        members = _load_hstore(text.encode())
        if self.type.kind == "map":
            texts = [part for pair in members.items() for part in pair]
        else:
            texts = documents.fields(self.type, members)
        parts = map(documents.read_text, cycle(self.type.parts), texts)
        return documents.join(self.type, list(parts))

    def spell(self, cell: bytes | None) -> str | None:
        if not cell:
            return None
        parts = framing.split(self.type, cell)
        texts = list(map(documents.spell_text, cycle(self.type.parts), parts))
        names = self.type.field_names or texts[::2]
        pairs = zip(names, texts[1::2] if self.type.kind == "map" else texts, strict=False)
        return ",".join(f"{_quoted(name, 'NULL')}=>{_quoted(text, 'NULL')}" for name, text in pairs)


class _Array(Pairing):
    """A part whose place is this array is one more of its dimensions."""

    def read(self, text: str) -> bytes | None:
        return self._gather(_load_array(text.encode()))

    def _gather(self, elements: list[Any]) -> bytes:
        parts = list(map(self._read_element, cycle(self.parts), elements))
        cell = documents.join(self.type, parts)
        if self.is_key and framing.split(self.type, cell) != parts:
            raise ValueError("no lookup of that key would find this row")
        return cell

    def _read_element(self, part: Pairing, element: Any) -> bytes | None:
        if element is None:
            return None
        if isinstance(element, list) != (part.place is self.place):
            raise ValueError("another number of dimensions")
        return part._gather(element) if isinstance(element, list) else part.read(element)  # type: ignore[attr-defined]

    def spell(self, cell: bytes | None) -> str | None:
        if not cell:
            return None
        elements = (
            (part.spell(element) or "NULL")
            if part.place is self.place
            else _quoted(part.spell(element), "NULL")
            for part, element in zip(cycle(self.parts), framing.split(self.type, cell))
        )
        return "{" + ",".join(elements) + "}"


class _Entries(Pairing):
    """A map as an array of composites, each a key and then its value."""

    def read(self, text: str) -> bytes | None:
        parts = []
        for entry in _load_array(text.encode()):
            if not isinstance(entry, str):
                raise ValueError("not a map's entry")
            pairs = zip(self.parts, _load_record(entry.encode()), strict=True)
            parts += [None if field is None else part.read(field) for part, field in pairs]
        return documents.join(self.type, parts)

    def spell(self, cell: bytes | None) -> str | None:
        if not cell:
            return None
        pairs = zip(cycle(self.parts), framing.split(self.type, cell))
        texts = [_quoted(part.spell(field), "") for part, field in pairs]
        entries = (f"({key},{value})" for key, value in zip(texts[::2], texts[1::2], strict=True))
        return "{" + ",".join(_quoted(entry, "") for entry in entries) + "}"


class _Composite(Pairing):
    """`parts` are in the order of the source's fields."""

    def read(self, text: str) -> bytes | None:
        held = dict(zip(self.place.parts, _load_record(text.encode()), strict=False))
        fields = ((part, held.get(part.place)) for part in self.parts)
        return documents.join(self.type, [None if f is None else p.read(f) for p, f in fields])

    def spell(self, cell: bytes | None) -> str | None:
        if not cell:
            return None
        fields = zip(self.parts, framing.split(self.type, cell), strict=False)
        texts = {part.place: part.spell(field) for part, field in fields}
        return "(" + ",".join(_quoted(texts[place], "") for place in self.place.parts) + ")"


_NOWHERE = PostgresColumn("", "jsonb", "jsonb", "U")
"""For a field that a composite lacks, which is then always null."""


def pair(cql_type: CqlType, place: PostgresColumn, *, is_key: bool) -> Pairing:
    """Rows are looked up by key, which needs PostgreSQL to know an equal value for one."""
    kind, base = cql_type.kind, place.base
    kind_of, places = _layout(cql_type, place)
    if kind_of is None:
        raise NoPairingError(f"{cql_type} does not go with {place.sql_type}")
    has_spellings = kind not in _ONE_SPELLING if place.is_text else kind_of in (_Hstore, _Entries)
    if is_key and (has_spellings or base == "json" or (base == "jsonb" and kind in TEXTS)):
        raise NoPairingError(f"in a key, {cql_type} does not go with {place.sql_type}")
    parts = zip(cql_type.parts, places, strict=False)
    return kind_of(cql_type, place, is_key, tuple(pair(*part, is_key=is_key) for part in parts))


def _layout(
    cql_type: CqlType, place: PostgresColumn
) -> tuple[type[Pairing] | None, Sequence[PostgresColumn]]:
    """Which kind of pairing, and where each of the type's parts goes."""
    kind, base = cql_type.kind, place.base
    if kind in SCALARS and (place.is_text or base in _BASES.get(kind, ())):
        return _Scalar, ()
    if place.is_text or base in JSONS or (base in _PGVECTOR and kind in ("vector", "list")):
        return _Document, ()
    if base == "hstore" and kind in ("map", "udt"):
        return _Hstore, ()
    if place.category == "C" and kind in ("udt", "tuple"):
        return _Composite, _fields(cql_type, place)
    if place.category != "A":
        return None, ()
    (element,) = place.parts
    if kind == "map" and element.category == "C" and len(element.parts) == 2:
        return _Entries, element.parts
    is_scalar = not element.parts and element.base not in (*JSONS, *_PGVECTOR)
    places = [place if is_scalar and p.kind in _SEQUENCES else element for p in cql_type.parts]
    return (_Array if kind in _SEQUENCES else None), places


def _fields(cql_type: CqlType, composite: PostgresColumn) -> list[PostgresColumn]:
    """A user type's go by name, and a tuple's by position."""
    named = {place.name: place for place in composite.parts}
    places = [named.get(documents.by_name(named, n) or "", _NOWHERE) for n in cql_type.field_names]
    if cql_type.kind == "tuple":
        places = [*composite.parts, *[_NOWHERE] * len(cql_type.parts)][: len(cql_type.parts)]
    if others := [place.name for place in composite.parts if places.count(place) != 1]:
        raise NoPairingError(f"{cql_type} has no field for {others[0]} of {composite.sql_type}")
    return places
