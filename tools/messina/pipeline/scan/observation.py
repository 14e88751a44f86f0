"""Saying with events what a SELECT showed of a row."""

from collections.abc import Iterator
from dataclasses import dataclass

from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows, WireKey
from messina.model import clock, elements
from messina.model.event import Event, Operation, Origin, join_elements, new_event

_FURTHEST_AHEAD = 300 * clock.SECOND  # that a clock could explain


@dataclass(frozen=True)
class Reading:
    """When rows were read."""

    began: int
    settled: int
    """Every write stamped earlier had arrived by then, so the rows outrank all those."""
    logged_from: int | None = None
    """In a first backfill, where capture starts."""

    @property
    def origin(self) -> Origin:
        """Of a scan's events."""
        return "repair" if self.logged_from is None else "backfill"


def absent(source: SourceRows, key: WireKey, reading: Reading) -> Event:
    row_key = source.row_key(source.encode_key(key))
    return _event(source, key, row_key, reading.settled, "DELETE", 0)


def present(source: SourceRows, row: RawRow, row_key: bytes, reading: Reading) -> Iterator[Event]:
    """Usually one event. Cells that are too new, or expire at other times, get their own."""
    values = source.wire_values(row)
    key = values[: len(source.shape.key)]
    cells = {column.field: value for column, value in zip(source.columns, values, strict=True)}
    written = _times(source, row, reading)
    moment, seen_at = _moments([at for at, _ in written.values()], reading)
    expiries = {expiry for _, expiry in written.values()}
    last_expiry = None if None in expiries else max(filter(None, expiries), default=None)

    groups: dict[tuple[int, int | None], list[str]] = {(seen_at, last_expiry): []}
    changes = {}
    for index, column in enumerate(source.shape.cells, start=len(key)):
        if row[index] is None and reading.logged_from is not None:
            continue  # nothing comes before a first backfill, and a null would beat a logged value
        at, expiry = written.get(column.field, (moment, last_expiry))
        groups.setdefault((max(at, moment), expiry), []).append(column.field)
        if column.type.multi_cell:
            changes[column.field] = elements.observed_change(column.type, row[index], moment)

    for index, ((at, expiry), fields) in enumerate(groups.items()):
        # An INSERT that is not from the stream says only that the row was seen.
        seen = index == 0 and not source.shape.static
        event = _event(source, key, row_key, at, "INSERT" if seen else "UPDATE", index)
        event["touched"] = fields
        event["hidden_value"] = seen and bool(source.shape.hidden)
        event["after"] = {field: cells[field] for field in fields}
        event["ttl"] = expiry and expiry // clock.SECOND - at // clock.SECOND
        if changes:
            event["elements"] = join_elements({f: changes[f] for f in fields if f in changes})
        yield event


def _times(source: SourceRows, row: RawRow, reading: Reading) -> dict[str, tuple[int, int | None]]:
    """The write time and the expiry of each live cell."""

    def believed(written: int) -> int:
        """Nothing could ever correct a cell that is dated a year ahead."""
        return written if written < reading.began + _FURTHEST_AHEAD else reading.settled

    times = row[len(source.columns) :]
    return {
        column.field: (
            believed(int.from_bytes(at, "big", signed=True)),
            clock.expiry(reading.began, int.from_bytes(ttl, "big")) if ttl else None,
        )
        for column, at, ttl in zip(source.timed, times[::2], times[1::2], strict=True)
        if at
    }


def _moments(write_times: list[int], reading: Reading) -> tuple[int, int]:
    """The time that the observation is dated at, and one at which the row surely existed."""
    if reading.logged_from is None:
        moment = reading.settled
    elif unlogged := [at for at in write_times if at < reading.logged_from]:
        moment = max(*unlogged, 0)  # no event comes before it, so history can start there
    else:
        moment = min([*write_times, reading.settled])
    return moment, max(moment, min(write_times, default=moment))


def _event(
    source: SourceRows, key: WireKey, row_key: bytes, at: int, operation: Operation, index: int
) -> Event:
    shape = source.shape
    return new_event(
        shape.table,
        b"%b/%d/%d" % (row_key, at, index),
        at,
        operation,
        "STATIC" if shape.static else "ROW",
        {column.field: value for column, value in zip(shape.key, key, strict=True)},
        row_key,
    )
