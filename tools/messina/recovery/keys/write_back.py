"""Writing to the live table the difference between two copies: without a mistake, and with it.

Both copies have every archived write up to one horizon, so they differ only by what the mistake
still does. What came after the horizon is in neither, and is not mistaken for damage.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from messina.clients.scylla.mutations import Mutations, Stamp
from messina.clients.scylla.raw import RawRow, RawSession
from messina.clients.scylla.rows import SourceRows
from messina.clients.scylla.writer import Write, Writer
from messina.model import framing
from messina.model.table import Column, Table
from messina.model.types import CqlType
from messina.recovery import rows

# Few enough to land well within the confidence window of their timestamp.
_ROWS_PER_STAMP = 100
# The two copies are read one after the other.
_SAME_TTL_SECONDS = 60
# In a timeuuid's ticks, 2010-01-01: ScyllaDB dates appended elements after it.
_BEFORE_APPENDS = 0x1DEF6689AB0C000


@dataclass(frozen=True)
class _Difference:
    key: tuple[bytes, ...]
    right: RawRow | None
    wrong: RawRow | None


class WriteBack:
    """For one kind of row."""

    def __init__(
        self,
        session: RawSession,
        tables: Sequence[Table],
        new_stamp: Callable[[], int],
        *,
        static: bool,
    ) -> None:
        self._live, self._right, self._wrong = (
            SourceRows(session, table.shape(static=static), with_times=True) for table in tables
        )
        self._shape = self._live.shape
        self._mutations = Mutations(tables[0])
        self._cql = session.cql
        self._new_stamp = new_stamp

    def correct(self, prefix: Sequence[bytes], horizon: int) -> set[tuple[bytes, ...]]:
        """Return the keys of the rows that differed."""
        if len(prefix) > len(self._shape.key):
            return set()
        differences, keys = self._differences(prefix), set()
        while some := list(islice(differences, _ROWS_PER_STAMP)):
            stamp = self._new_stamp()
            lives = list(self._live.fetch_encoded(difference.key for difference in some))
            with Writer(self._cql) as writer:
                for difference, live in zip(some, lives, strict=True):
                    keys.add(difference.key)
                    for write in self._writes(difference, self._newer(live, horizon), stamp):
                        writer.add(write)
        return keys

    def _differences(self, prefix: Sequence[bytes]) -> Iterator[_Difference]:
        right, wrong = (
            {copy.row_key(row): row for row in copy.under(prefix)}
            for copy in (self._right, self._wrong)
        )
        for row_key, row in (wrong | right).items():
            pair = right.get(row_key), wrong.get(row_key)
            if None in pair or self._differing(*pair):
                key = tuple(cell or b"" for cell in row[: len(self._shape.key)])
                yield _Difference(key, *pair)

    def _differing(self, right: RawRow | None, wrong: RawRow | None) -> list[Column]:
        """In value, or in when they expire."""

        def expires_otherwise(column: Column) -> bool:
            one, other = rows.ttl(self._right, right, column), rows.ttl(self._wrong, wrong, column)
            return bool(one) != bool(other) or abs(one - other) > _SAME_TTL_SECONDS

        in_value = rows.differing(self._shape, right, wrong)
        return [c for c in self._shape.cells if c in in_value or expires_otherwise(c)]

    def _newer(self, live: RawRow | None, horizon: int) -> list[Column]:
        return [
            c for c in self._shape.cells if (rows.written_at(self._live, live, c) or 0) > horizon
        ]

    def _writes(self, found: _Difference, newer: list[Column], written: int) -> Iterator[Write]:
        shape, key, mutations = self._shape, found.key, self._mutations
        if found.right is None and not shape.static and not newer:
            yield mutations.delete(key, written)
            return
        # SELECT tells no TTL of a row or a collection, so they last as long as the longest cell.
        set_cells = [c for c in self._right.timed if rows.cell(shape, found.right, c) is not None]
        ttls = [rows.ttl(self._right, found.right, column) for column in set_cells]
        whole_row = Stamp(written, max(ttls, default=0) if all(ttls) else 0)
        if found.wrong is None and not shape.static:
            yield mutations.insert(key, {}, whole_row)
        for column in self._differing(found.right, found.wrong):
            right, wrong = (rows.cell(shape, row, column) for row in (found.right, found.wrong))
            if column.type.multi_cell:
                yield from self._elements(key, column, right, wrong, whole_row)
            elif column not in newer:
                stamp = Stamp(written, rows.ttl(self._right, found.right, column))
                yield mutations.update(key, {column.name: right}, stamp)

    def _elements(
        self,
        key: Sequence[bytes],
        column: Column,
        right: bytes | None,
        wrong: bytes | None,
        stamp: Stamp,
    ) -> Iterator[Write]:
        """Only those that differ, so that others' changes to the rest stand."""
        wanted, held = (_by_id(column.type, value) for value in (right, wrong))
        put = dict.fromkeys(held.keys() - wanted.keys()) | dict(wanted.items() - held.items())
        if column.type.kind == "list":  # whose ids SELECT hides
            lost = len(wanted) - len(held)
            if lost > 0 and [*wanted.values()][lost:] == [*held.values()]:
                put = dict(islice(wanted.items(), lost))
            else:
                yield self._mutations.clear(key, column, stamp.written - 1)
                put = dict(wanted)
        yield from self._mutations.elements(key, column, put, stamp)


def _by_id(of: CqlType, value: bytes | None) -> dict[bytes, bytes]:
    parts = framing.split(of, value) if value else []
    if of.kind == "udt":
        return {struct.pack(">h", i): part for i, part in enumerate(parts) if part is not None}
    whole = [part or b"" for part in parts]
    if of.kind == "map":
        return dict(zip(whole[::2], whole[1::2], strict=True))
    return {part if of.kind == "set" else _list_id(i): part for i, part in enumerate(whole)}


def _list_id(index: int) -> bytes:
    ticks = _BEFORE_APPENDS + index
    time = struct.pack(">IHH", ticks & 0xFFFFFFFF, ticks >> 32 & 0xFFFF, ticks >> 48 | 0x1000)
    return time + b"\x80" * 8
