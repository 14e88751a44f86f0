"""CQL types, parsed from the way `system_schema` spells them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from messina.core.errors import MessinaError
from messina.model.cql_lexer import tokenise
from messina.model.names import spell, unquote

NATIVE_TYPES = frozenset(
    {"ascii", "text", "blob", "boolean", "inet", "uuid", "timeuuid", "counter"}
    | {"tinyint", "smallint", "int", "bigint", "varint", "decimal", "float", "double"}
    | {"timestamp", "date", "time", "duration"}
)
_WIDER = {
    "tinyint": "smallint",
    "smallint": "int",
    "int": "bigint",
    "bigint": "varint",
    "varint": "decimal",
    "float": "double",
    "ascii": "text",
    "timeuuid": "uuid",
}
_SAME_BYTES = {
    "text": ("ascii",),
    "uuid": ("timeuuid",),
    "varint": ("tinyint", "smallint", "int", "bigint"),
    "bigint": ("timestamp",),
    "timestamp": ("bigint",),
    "blob": NATIVE_TYPES,
}
_PART_COUNTS = {"frozen": 1, "list": 1, "set": 1, "map": 2}

UserTypes = Mapping[str, Sequence[tuple[str, str]]]
"""A keyspace's user-defined types: the name and the type's spelling of each field."""


@dataclass(frozen=True)
class CqlType:
    kind: str
    """A native type's name, or `list`, `set`, `map`, `tuple`, `vector` or `udt`."""
    parts: tuple["CqlType", ...] = ()
    """The types of the elements or fields."""
    field_names: tuple[str, ...] = ()
    dimension: int = 0
    multi_cell: bool = False
    """A collection or UDT that is not frozen: each element has its own write time."""

    def __str__(self) -> str:
        if not self.parts:
            return self.kind
        inside = [str(part) for part in self.parts]
        if self.kind == "udt":
            inside = [f"{spell(n)} {t}" for n, t in zip(self.field_names, inside, strict=True)]
        if self.kind == "vector":
            return f"vector<{inside[0]}, {self.dimension}>"
        spelling = f"{self.kind}<{', '.join(inside)}>"
        return spelling if self.multi_cell else f"frozen<{spelling}>"

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "CqlType":
        """The inverse of `dataclasses.asdict`."""
        return cls(
            stored["kind"],
            tuple(cls.from_dict(part) for part in stored["parts"]),
            tuple(stored["field_names"]),
            stored["dimension"],
            stored["multi_cell"],
        )

    @property
    def depth(self) -> int:
        """How many collections, tuples or UDTs lie around its innermost value."""
        return max((part.depth + 1 for part in self.parts), default=0)

    def is_wider_than(self, older: "CqlType") -> bool:
        """Whether this is another native type that holds every value of `older` exactly."""
        kind = _WIDER.get(older.kind)
        return kind is not None and (kind == self.kind or self.is_wider_than(CqlType(kind)))

    def can_read(self, older: "CqlType") -> bool:
        """Whether every value of `older` means the same in this type. A UDT may gain fields."""
        fields = len(older.field_names)
        return (
            (self.kind, self.dimension, self.multi_cell, self.field_names[:fields])
            == (older.kind, older.dimension, older.multi_cell, older.field_names)
            and (self.kind == "udt" or len(self.parts) == len(older.parts))
            and all(new.can_read(old) for new, old in zip(self.parts, older.parts, strict=False))
        )

    def can_succeed(self, older: "CqlType") -> bool:
        """Whether ALTER could have made this of `older`, whose bytes then keep their meaning.

        A field can be renamed. But one that has taken another's name is in another type.
        """
        if not self.parts:
            return older.kind in (self.kind, *_SAME_BYTES.get(self.kind, ()))
        places = {name: place for place, name in enumerate(self.field_names)}
        return (
            (self.kind, self.dimension, self.multi_cell)
            == (older.kind, older.dimension, older.multi_cell)
            and len(self.parts) >= len(older.parts)
            and all(places.get(name, at) == at for at, name in enumerate(older.field_names))
            and all(new.can_succeed(old) for new, old in zip(self.parts, older.parts, strict=False))
        )


def parse_type(spelling: str, user_types: UserTypes | None = None) -> CqlType:
    tokens = [token[0] for token in tokenise(spelling)][::-1]
    try:
        parsed = _parse(tokens, user_types or {})
    except (IndexError, KeyError, ValueError, RecursionError):
        parsed = None
    if parsed is None or tokens:
        raise MessinaError(f"The CQL type {spelling} is not one that Messina knows")
    return parsed


def _parse(tokens: list[str], user_types: UserTypes) -> CqlType:
    word = tokens.pop()
    if not tokens or tokens[-1] != "<":
        return _named(word, user_types)
    tokens.pop()
    if word == "udt":
        return _fields(tokens, user_types)
    parts = [_frozen(_parse(tokens, user_types))]
    if word == "vector":
        if not _goes_on(tokens) or (dimension := int(tokens.pop())) < 1 or _goes_on(tokens):
            raise ValueError
        return CqlType(word, tuple(parts), dimension=dimension)
    while _goes_on(tokens):
        parts.append(_frozen(_parse(tokens, user_types)))
    if word != "tuple" and len(parts) != _PART_COUNTS[word]:
        raise ValueError
    if word == "frozen":
        return parts[0]
    return CqlType(word, tuple(parts), multi_cell=word != "tuple")


def _goes_on(tokens: list[str]) -> bool:
    """Take the mark after a part."""
    return {",": True, ">": False}[tokens.pop()]


def _fields(tokens: list[str], user_types: UserTypes) -> CqlType:
    """A user type as `str` spells it: by its fields, and with no name."""
    names: list[str] = []
    parts: list[CqlType] = []
    while not names or _goes_on(tokens):
        names.append(unquote(tokens.pop()))
        parts.append(_frozen(_parse(tokens, user_types)))
    return CqlType("udt", tuple(parts), tuple(names), multi_cell=True)


def _named(word: str, user_types: UserTypes) -> CqlType:
    if word == "varchar":
        return CqlType("text")
    if word in NATIVE_TYPES:
        return CqlType(word)
    fields = user_types[unquote(word)]
    parts = tuple(_frozen(parse_type(spelling, user_types)) for _, spelling in fields)
    return CqlType("udt", parts, tuple(name for name, _ in fields), multi_cell=True)


def _frozen(cql_type: CqlType) -> CqlType:
    return replace(cql_type, multi_cell=False)
