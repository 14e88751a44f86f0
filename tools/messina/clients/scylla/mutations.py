"""Statements that write to a table with a given timestamp."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from messina.clients.scylla.writer import Write
from messina.model import framing
from messina.model.names import quote
from messina.model.table import Column, Table
from messina.model.types import CqlType

_LONG, _INT = struct.Struct(">q").pack, struct.Struct(">i").pack
_USING = "USING TIMESTAMP ? AND TTL ?"

Key = Sequence[bytes]
"""The partition key, and for a row the clustering key."""
Cells = Mapping[str, bytes | None]


class Stamp(NamedTuple):
    written: int
    ttl: int = 0
    """0 is for ever, whatever the table's default."""

    @property
    def values(self) -> tuple[bytes, bytes]:
        return _LONG(self.written), _INT(self.ttl)


class Mutations:
    def __init__(self, table: Table) -> None:
        self._name = table.name.cql
        self._key = tuple(column.name for column in table.primary_key)
        self._has_counters = any(column.type.kind == "counter" for column in table.columns)

    def insert(self, key: Key, cells: Cells, stamp: Stamp) -> Write:
        return _insert(self._name, (*self._key, *cells)), (*key, *cells.values(), *stamp.values)

    def update(self, key: Key, cells: Cells, stamp: Stamp) -> Write:
        return self._set(key, _equal(tuple(cells), ", "), list(cells.values()), stamp)

    def delete(
        self, key: Key, written: int, condition: Sequence[tuple[Column, str, bytes]] = ()
    ) -> Write:
        if self._has_counters:  # which take no timestamp
            return f"DELETE FROM {self._name} {self._where(key)}", key
        more = "".join(f" AND {quote(column.name)} {sign} ?" for column, sign, _ in condition)
        statement = f"DELETE FROM {self._name} USING TIMESTAMP ? {self._where(key)}{more}"
        return statement, (_LONG(written), *key, *(value for _, _, value in condition))

    def clear(self, key: Key, column: Column, written: int) -> Write:
        statement = f"DELETE {quote(column.name)} FROM {self._name} USING TIMESTAMP ?"
        return f"{statement} {self._where(key)}", (_LONG(written), *key)

    def elements(
        self, key: Key, column: Column, put: Mapping[bytes, bytes | None], stamp: Stamp
    ) -> Iterator[Write]:
        """Change a non-frozen column by its elements' ids. A null removes one."""
        name, of = quote(column.name), column.type
        if of.kind == "list":
            assignment = f"{name}[SCYLLA_TIMEUUID_LIST_INDEX(?)] = ?"
            yield from (self._set(key, assignment, pair, stamp) for pair in put.items())
        elif of.kind == "udt":
            for index, value in put.items():
                member = quote(of.field_names[int.from_bytes(index, "big")])
                yield self._set(key, f"{name}.{member} = ?", [value], stamp)
        else:
            if kept := {id_: value for id_, value in put.items() if value is not None}:
                parts = [p for pair in kept.items() for p in pair] if of.kind == "map" else [*kept]
                yield self._set(key, f"{name} = {name} + ?", [framing.join(of, parts)], stamp)
            if gone := [id_ for id_, value in put.items() if value is None]:
                ids = framing.join(CqlType("set", of.parts[:1]), gone)
                yield self._set(key, f"{name} = {name} - ?", [ids], stamp)

    def _set(self, key: Key, what: str, values: Sequence[bytes | None], stamp: Stamp) -> Write:
        statement = f"UPDATE {self._name} {_USING} SET {what} {self._where(key)}"
        return statement, (*stamp.values, *values, *key)

    def _where(self, key: Key) -> str:
        return "WHERE " + _equal(self._key[: len(key)], " AND ")


@cache
def _insert(table: str, columns: tuple[str, ...]) -> str:
    marks = ", ".join("?" * len(columns))
    return f"INSERT INTO {table} ({', '.join(map(quote, columns))}) VALUES ({marks}) {_USING}"


@cache
def _equal(columns: tuple[str, ...], joint: str) -> str:
    return joint.join(f"{quote(column)} = ?" for column in columns)
