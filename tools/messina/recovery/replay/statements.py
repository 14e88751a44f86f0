"""The writes that repeat an event, with its timestamp and what is left of its TTL."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from messina.clients.scylla.mutations import Mutations, Stamp
from messina.clients.scylla.writer import Write
from messina.core.errors import DataError
from messina.model import clock, elements, exact, nested
from messina.model.event import Event, happened_at
from messina.model.framing import trimmed
from messina.model.ordering import sort_key
from messina.model.table import Column, Kind, Table
from messina.model.types import CqlType
from messina.recovery.replay.archive import Shape

_Elements = dict[bytes, bytes | None]
_Condition = list[tuple[Column, str, bytes]]


class Bound(NamedTuple):
    values: Sequence[bytes]
    """Of the leading clustering columns. None of them leaves that end open."""
    inclusive: bool


def range_conditions(
    clustering: Sequence[Column], start: Bound, end: Bound
) -> Iterator[_Condition]:
    """A range of rows as conditions that DELETE takes: equal columns, then one with bounds.

    CQL's own form for several columns at once means something else where some are descending.
    `start` must not come after `end` in clustering order.
    """
    shared = 0
    for column, one, other in zip(clustering, start.values, end.values, strict=False):
        if sort_key(column.type, one) != sort_key(column.type, other):
            break
        shared += 1

    def equal(bound: Bound, count: int) -> _Condition:
        return [(clustering[i], "=", bound.values[i]) for i in range(count)]

    def inside(bound: Bound, at: int) -> _Condition:
        if at >= len(bound.values):
            return []
        sign = ">" if (bound is start) != clustering[at].descending else "<"
        is_last = at == len(bound.values) - 1
        return [
            (clustering[at], sign + ("=" if is_last and bound.inclusive else ""), bound.values[at])
        ]

    yield equal(start, shared) + inside(start, shared) + inside(end, shared)
    for bound in (start, end):
        for at in range(shared + 1, len(bound.values)):
            yield equal(bound, at) + inside(bound, at)


class Translator:
    """For the events of one shape."""

    def __init__(self, table: Table, shape: Shape, drop_times: Mapping[str, int]) -> None:
        self._table = table
        self._shape = shape
        self._mutations = Mutations(table)
        self._cells = {c.field: c for c in shape.cells if fits(c, table.cells)}
        self._drop_times = {
            c.field: drop_times[c.name] for c in shape.cells if c.name in drop_times
        }
        self._present = {column.name: column for column in table.cells}
        pairs = [*zip(shape.key, table.primary_key, strict=False)]
        pairs += [(column, self._present[column.name]) for column in self._cells.values()]
        self._smaller = {c.name: now.type for c, now in pairs if not now.type.can_succeed(c.type)}
        self.met_expired = False

    def writes(self, event: Event) -> Iterator[Write]:
        scope, written = event["scope"], event["commit_timestamp"]
        length = len(self._shape.key if scope == "ROW" else self._table.partition_key)
        # A key is never null: in an older event that stands for a value of no bytes.
        key = [self._cell(c, event) or b"" for c in self._shape.key[:length]]
        if scope == "RANGE":
            yield from self._range_deletes(event, key)
        elif event["operation"] == "DELETE":
            yield self._mutations.delete(key, written)
        elif event["operation"] != "TRUNCATE":
            yield from self._changes(event, key, Stamp(written, self._ttl_left(event)))

    def _cell(self, column: Column, event: Event) -> bytes | None:
        return self._fitted(column, exact.written_cell(column, event))

    def _fitted(self, column: Column, cell: bytes | None) -> bytes | None:
        return trimmed(self._smaller[column.name], cell) if column.name in self._smaller else cell

    def _changes(self, event: Event, key: Sequence[bytes], stamp: Stamp) -> Iterator[Write]:
        kept = self._cells
        if dropped := {field for field, at in self._drop_times.items() if stamp.written <= at}:
            kept = {field: column for field, column in kept.items() if field not in dropped}
        touched = [kept[field] for field in event["touched"] if field in kept]
        cells = {c.name: self._cell(c, event) for c in touched if not c.type.multi_cell}
        if event["operation"] == "INSERT":
            yield self._mutations.insert(key, cells, stamp)
        elif cells:
            yield self._mutations.update(key, cells, stamp)
        for field, change in nested.load(event["elements"]).items() if event["elements"] else ():
            if column := kept.get(field):
                if change.get("clear"):  # the log dates that one microsecond late
                    yield self._mutations.clear(key, column, stamp.written - 1)
                put = elements.in_cql(column.type, change["put"], exact.read(event).get(field, {}))
                if column.name in self._smaller:
                    put = _trimmed_elements(self._smaller[column.name], put)
                yield from self._mutations.elements(key, self._present[column.name], put, stamp)

    def _ttl_left(self, event: Event) -> int:
        if not event["ttl"]:
            return 0
        left = clock.expiry(happened_at(event), event["ttl"]) // clock.SECOND
        left -= clock.now() // clock.SECOND
        # An expired write must still hide the older value, so it is made, and expires at once.
        self.met_expired |= left < 1
        return max(left, 1)

    def _range_deletes(self, event: Event, key: Sequence[bytes]) -> Iterator[Write]:
        if event["row_key"] >= (event["row_key_end"] or b""):
            return
        bounds, columns = nested.load(event["clustering_range"] or ""), self._shape.key[len(key) :]

        def cell(column: Column, value: object, side: str) -> bytes:
            if (spelt := exact.read(event).get(column.field, {}).get(side)) is not None:
                return bytes.fromhex(spelt)
            return nested.encode(column.type, value) or b""

        def bound(side: str) -> Bound:
            pairs = zip(columns, bounds[side], strict=False)
            values = [
                self._fitted(column, cell(column, value, side)) or b"" for column, value in pairs
            ]
            return Bound(values, bounds[f"{side}_inclusive"])

        for condition in range_conditions(self._table.clustering, bound("start"), bound("end")):
            if not condition and any(c.kind is Kind.STATIC for c in self._table.cells):
                raise DataError(
                    f"CQL cannot repeat the event {event['correlation_id']}, a range with no bound",
                    "Restore to a time before that event.",
                )
            yield self._mutations.delete(key, event["commit_timestamp"], condition)


def fits(column: Column, columns: Sequence[Column]) -> bool:
    """Whether one of the columns can take its values."""
    return any(
        (other.name, other.kind) == (column.name, column.kind) and takes(other.type, column.type)
        for other in columns
    )


def takes(stored: CqlType, captured: CqlType) -> bool:
    """An event has the types of when it was captured, which may have grown since its write."""
    return stored.can_succeed(captured) or bool(stored.parts and captured.can_succeed(stored))


def _trimmed_elements(of: CqlType, put: _Elements) -> _Elements:
    if of.kind == "udt":
        fields = ((id_, int.from_bytes(id_, "big")) for id_ in put)
        return {id_: trimmed(of.parts[n], put[id_]) for id_, n in fields if n < len(of.parts)}
    return {
        id_ if of.kind == "list" else trimmed(of.parts[0], id_) or b"": trimmed(of.parts[-1], value)
        for id_, value in put.items()
    }
