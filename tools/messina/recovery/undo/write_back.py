"""Writing corrections to the live table, so that a write that races them wins."""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from messina.clients.scylla.mutations import Mutations, Stamp
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.rows import SourceRows
from messina.clients.scylla.writer import Write, Writer
from messina.model import clock
from messina.model.table import Column, RowShape
from messina.recovery.undo import cells
from messina.recovery.undo.cells import MARKER, WHOLE, Cell, Cells, Row, Timeline
from messina.recovery.undo.correction import Correction, Part, differences

# Few enough to land well within the confidence window of their timestamp.
_ROWS_PER_STAMP = 100
# A write that is on its way while its row is read has an earlier timestamp than the present.
_HEAD_START = clock.SECOND // 2
# In a timeuuid's ticks, 2010-01-01: ScyllaDB dates appended elements after it.
_BEFORE_APPENDS = 0x1DEF6689AB0C000

Claim = Callable[[int, Sequence[Timeline]], None]
"""Records, before they are made, that the writes to these rows at this time are the undo's."""


@dataclass(frozen=True)
class Written:
    correction: Correction
    stamp: int
    landed: int


class WriteBack:
    """For one kind of row."""

    def __init__(self, session: RawSession, shape: RowShape) -> None:
        self._live = SourceRows(session, shape, with_times=False)
        self._mutations = Mutations(shape.table)
        self._cql = session.cql

    def compare(self, corrections: Sequence[Correction]) -> None:
        """Leave each row that no longer holds what its timeline says, and show it as it is."""
        read = self._live.fetch_encoded(correction.row.key for correction in corrections)
        for correction, found in zip(corrections, read, strict=True):
            expected, live = correction.now, cells.selected(self._live, found, clock.now())
            undone = set(correction.parts) - {Part(MARKER)}
            if correction.removes_row:
                undone |= set(differences(live, expected)) - {Part(MARKER)}
            if changed := [p for p in undone if _shown(p, live) != _shown(p, expected)]:
                correction.leave("has been written again since", changed)
            if correction.conflict:
                correction.now = live

    def write(self, corrections: Sequence[Correction], claim: Claim) -> Iterator[Written]:
        for start in range(0, len(corrections), _ROWS_PER_STAMP):
            some, stamp = corrections[start : start + _ROWS_PER_STAMP], self._cql.clock.now()
            stamp -= _HEAD_START
            self.compare(some)
            some = [correction for correction in some if not correction.conflict]
            self.put(some, stamp, claim)
            landed = self._cql.clock.now()
            yield from (Written(correction, stamp, landed) for correction in some)

    def put(self, corrections: Sequence[Correction], stamp: int, claim: Claim) -> None:
        claim(stamp, [correction.row for correction in corrections])
        with Writer(self._cql) as writer:
            for correction in corrections:
                writer.add_together(list(self._writes(correction, stamp)))

    def _writes(self, correction: Correction, at: int) -> Iterator[Write]:
        key, mutations = correction.row.key, self._mutations
        if correction.removes_row:
            yield mutations.delete(key, at)
            return
        by_ttl: dict[int, dict[str, bytes | None]] = defaultdict(dict)
        for part, held in correction.parts.items():
            column, cell = part.column, held.get(part.id)
            if column == MARKER:
                yield from [mutations.insert(key, {}, Stamp(at, _ttl(cell)))] if cell else ()
            elif not column.type.multi_cell:
                by_ttl[_ttl(cell)][column.name] = cell and cell.value
            elif part.id == WHOLE:
                yield from self._list(key, column, held, at)
            else:
                name = (cell or part.of(correction.now)[part.id]).name
                stamp = Stamp(at, _ttl(cell))
                yield from mutations.elements(key, column, {name: cell and cell.value}, stamp)
        for ttl, values in by_ttl.items():
            yield mutations.update(key, values, Stamp(at, ttl))

    def _list(self, key: Sequence[bytes], column: Column, held: Cells, at: int) -> Iterator[Write]:
        yield self._mutations.clear(key, column, at - 1)
        for index, cell in enumerate(cells.in_order(held)):
            put = {_list_id(index): cell.value}
            yield from self._mutations.elements(key, column, put, Stamp(at, _ttl(cell)))


def _shown(part: Part, row: Row) -> list[object]:
    """As events tell it: a value can have two spellings in bytes, as when its type has grown."""
    column, held = part.column, cells.values(part.of(row))
    if column.type.multi_cell:
        return [*held]
    return [
        column.codec.write(wire)
        for _, value in held
        if (wire := column.codec.read(value)) is not None
    ]


def _ttl(cell: Cell | None) -> int:
    if cell is None or cell.expiry is None:
        return 0
    return max(cell.expiry // clock.SECOND - clock.now() // clock.SECOND, 1)


def _list_id(index: int) -> bytes:
    ticks = _BEFORE_APPENDS + index
    time = struct.pack(">IHH", ticks & 0xFFFFFFFF, ticks >> 32 & 0xFFFF, ticks >> 48 | 0x1000)
    return time + b"\x80" * 8
