"""A row as its cells, and a write as what it does to them. Times are microseconds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.core.errors import MessinaError
from messina.model import clock, elements, framing, nested
from messina.model.table import Column, RowShape
from messina.model.types import CqlType
from messina.recovery import rows

MARKER = Column("", CqlType("blob"))
"""What an INSERT leaves, so that its row lives even with every column null."""
WHOLE = ""
"""The id of a column's only cell."""
MOST_WRITES = 500_000
"""Of one undo's rows, which are all in memory."""
_SAME_EXPIRY = 3 * clock.SECOND  # a TTL counts whole seconds, from when a write lands


class Cell(NamedTuple):
    value: bytes
    expiry: int | None = None
    name: bytes = b""
    """Of an element, as CQL names it."""


Cells = dict[str, Cell]
"""A column's live cells, by ids that sort as its elements do."""
Row = dict[Column, Cells]


class Change(NamedTuple):
    """What a write does to one column. A null removes that cell."""

    clears: bool
    put: Mapping[str, Cell | None]


@dataclass(frozen=True)
class Write:
    at: int
    id: str
    changes: dict[Column, Change] = field(default_factory=dict)
    deletes: bool = False
    is_observed: bool = False
    """It tells what a SELECT showed, and nobody wrote it."""
    undo: str | None = None
    """The undo that made it."""


@dataclass
class Timeline:
    """One row as it was at some time, and each write to it since, oldest first."""

    shape: RowShape
    row_key: bytes
    key: tuple[bytes, ...]
    start: Row = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)
    hides_values: bool = False
    """It has had a value that is not known here, such as one in an excluded column."""


def require_few_enough(writes: int) -> None:
    if writes > MOST_WRITES:
        raise MessinaError(
            f"The rows have had more than {MOST_WRITES:,} writes since then, which is the limit",
            "Undo the writes in parts, by key or by value, or restore the whole table.",
        )


def whole(value: bytes | None, expiry: int | None) -> Change:
    return Change(True, {} if value is None else {WHOLE: Cell(value, expiry)})


def of_elements(
    column: Column, change: Mapping[str, Any], exact: Mapping[str, list[str]] | None = None
) -> Change:
    """From the JSON that `model.elements` describes."""
    put: dict[str, Cell | None] = {}
    for spelt, element in change["put"].items():
        if element is None:
            put[spelt] = None
            continue
        expiry = int(element["x"]) if "x" in element else None
        if column.type.kind == "list":  # it is put back whole, so its ids only give the order
            value = nested.encode(column.type.parts[0], element["v"])
            if exact and spelt in exact:
                value = bytes.fromhex(exact[spelt][1])
            put[spelt] = Cell(value or b"", expiry)
        else:
            [(name, value)] = elements.in_cql(column.type, {spelt: element}, exact or {}).items()
            put[spelt] = Cell(value or b"", expiry, name)
    return Change(bool(change.get("clear")), put)


def selected(source: SourceRows, found: RawRow | None, read_at: int) -> Row:
    """SELECT tells no TTL of a row or an element, so those last as long as the longest cell."""
    if found is None:
        return {}
    shape, row = source.shape, {}
    values = {column: rows.cell(shape, found, column) for column in shape.cells}
    expiries = {
        column: clock.expiry(read_at, ttl) if (ttl := rows.ttl(source, found, column)) else None
        for column, value in values.items()
        if value is not None and not column.type.multi_cell
    }
    last = None if None in expiries.values() else max(filter(None, expiries.values()), default=None)
    for column, value in values.items():
        if column.type.multi_cell:
            change = nested.load(elements.observed_change(column.type, value, read_at))
            put = of_elements(column, change).put
            row[column] = {id_: cell._replace(expiry=last) for id_, cell in put.items() if cell}
        elif value is not None:
            row[column] = {WHOLE: Cell(value, expiries[column])}
    return row if shape.static else row | {MARKER: {WHOLE: Cell(b"", last)}}


def append(writes: list[Write], write: Write) -> None:
    """ScyllaDB logs a write with a TTL in two parts, since what it sets to null has none."""
    if not writes or writes[-1].at != write.at or writes[-1].deletes or write.deletes:
        writes.append(write)
        return
    changes = dict(writes[-1].changes)
    for column, change in write.changes.items():
        changes[column] = _both(column, changes[column], change) if column in changes else change
    writes[-1] = replace(writes[-1], changes=changes)


def _both(column: Column, one: Change, other: Change) -> Change:
    """They have one timestamp, so a null wins, and then the greater value."""
    if not column.type.multi_cell:
        return max(one, other, key=lambda c: (not c.put, [v and v.value for v in c.put.values()]))
    nulls = {id_: None for id_, cell in one.put.items() if cell is None}
    return Change(one.clears or other.clears, {**one.put, **other.put, **nulls})


def applied(row: Row, write: Write) -> Row:
    after = {} if write.deletes else unexpired(row, write.at)
    for column, change in write.changes.items():
        old = after.get(column, {})
        cells = ({} if change.clears else old) | dict(change.put)
        after[column] = {id_: cell for id_, cell in cells.items() if cell}
        # The log tells more of the same values: their expiries, and the ids in a list.
        if write.is_observed and values(after[column]) == values(old):
            after[column] = old
    return after


def unexpired(row: Row, moment: int) -> Row:
    return {column: live(cells, moment) for column, cells in row.items()}


def live(cells: Cells, moment: int) -> Cells:
    return {id_: cell for id_, cell in cells.items() if not cell.expiry or cell.expiry > moment}


def in_order(cells: Cells) -> list[Cell]:
    return [cells[id_] for id_ in sorted(cells)]


def values(cells: Cells) -> list[tuple[bytes, bytes]]:
    return [(cell.name, cell.value) for cell in in_order(cells)]


def are_same(one: Cells, other: Cells) -> bool:
    return values(one) == values(other) and all(
        bool(a.expiry) == bool(b.expiry) and abs((a.expiry or 0) - (b.expiry or 0)) <= _SAME_EXPIRY
        for a, b in zip(in_order(one), in_order(other), strict=True)
    )


def value_of(column: Column, cells: Cells) -> bytes | None:
    """As a SELECT would give it."""
    if not cells or not column.type.multi_cell:
        return cells[WHOLE].value if cells else None
    return framing.join(column.type, list(_parts(column.type, in_order(cells))))


def _parts(of: CqlType, cells: list[Cell]) -> Iterator[bytes | None]:
    if of.kind == "udt":
        fields = {int.from_bytes(cell.name, "big"): cell.value for cell in cells}
        yield from map(fields.get, range(len(of.parts)))
        return
    for cell in cells:
        yield from (cell.name, cell.value) if of.kind == "map" else (cell.value,)
