"""Giving a restored table the columns, and the fields of user types, that came after its backup."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_columns, read_table, read_user_types
from messina.model.cql_lexer import tokenise
from messina.model.names import TableName, quote, spell, unquote
from messina.model.table import Column, Kind
from messina.model.types import CqlType, parse_type

MADE_UP_PREFIX = "restored_"


def add_missing(
    cql: Cql, name: TableName, wanted: Sequence[Column], fixed_types: Collection[str] = ()
) -> list[str]:
    """Return a warning for each type that had to be given a name. `fixed_types` gain no field."""
    types = _Types(cql, name.keyspace, fixed_types)
    spellings = {column.name: column.type for column in read_columns(cql, name)}
    for column in wanted:
        if column.name not in spellings:
            static = " STATIC" if column.kind is Kind.STATIC else ""
            spelling = types.spell(column.type)
            cql.execute(f"ALTER TABLE {name.cql} ADD {quote(column.name)} {spelling}{static}")
    present = {column.name: column.type for column in read_table(cql, name).columns}
    for column in wanted:
        has = present[column.name]
        if has != column.type and column.type.can_read(has):
            types.grow(spellings[column.name], column.type)
    return types.warnings


@dataclass
class _Types:
    """A keyspace's user types. Events tell their fields, and not their names."""

    cql: Cql
    keyspace: str
    fixed: Collection[str]
    warnings: list[str] = field(default_factory=list)

    def spell(self, of: CqlType) -> str:
        if not of.parts:
            return of.kind
        parts = [self.spell(part) for part in of.parts]
        if of.kind == "vector":
            return f"vector<{parts[0]}, {of.dimension}>"
        spelling = self._name(of, parts) if of.kind == "udt" else f"{of.kind}<{', '.join(parts)}>"
        return spelling if of.multi_cell else f"frozen<{spelling}>"

    def grow(self, spelling: str, wanted: CqlType) -> None:
        """Add fields to the types that a spelling names, wherever `wanted` has more."""
        known = read_user_types(self.cql, self.keyspace)
        words = (unquote(token[0]) for token in tokenise(spelling) if token[0] not in "<,>")
        named = [word for word in words if word in known]
        for name, goal in zip(named, _outermost_user_types(wanted), strict=True):
            fields = read_user_types(self.cql, self.keyspace)[name]
            for index, (new, of) in enumerate(zip(goal.field_names, goal.parts, strict=True)):
                if index < len(fields):
                    self.grow(fields[index][1], of)
                elif name not in self.fixed:
                    added = f"{quote(new)} {self.spell(of)}"
                    self.cql.execute(f"ALTER TYPE {self._qualified(name)} ADD {added}")

    def _name(self, of: CqlType, parts: Sequence[str]) -> str:
        known, unfrozen = read_user_types(self.cql, self.keyspace), replace(of, multi_cell=True)
        alike = [name for name in sorted(known) if parse_type(quote(name), known) == unfrozen]
        if alike:
            return quote(alike[0])
        name = f"{MADE_UP_PREFIX}{hashlib.sha256(str(unfrozen).encode()).hexdigest()[:8]}"
        fields = ", ".join(f"{quote(n)} {p}" for n, p in zip(of.field_names, parts, strict=True))
        self.cql.execute(f"CREATE TYPE {self._qualified(name)} ({fields})")
        self.warnings.append(
            f"The type {unfrozen} is newer than the backup, and events do not tell its name:"
            f" it is now {spell(self.keyspace)}.{name}."
        )
        return quote(name)

    def _qualified(self, name: str) -> str:
        return f"{quote(self.keyspace)}.{quote(name)}"


def _outermost_user_types(of: CqlType) -> list[CqlType]:
    if of.kind == "udt":
        return [of]
    return [found for part in of.parts for found in _outermost_user_types(part)]
