"""Turning the rows of a CDC log into events."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.timeuuid import microseconds
from messina.core.errors import MessinaError
from messina.model import clock, elements, exact
from messina.model.event import Event, Operation, Scope, happened_at, join_elements, new_event
from messina.model.nested import to_json
from messina.model.row_keys import AFTER_ALL, BEFORE_ALL, clustering_suffix, partition_prefix
from messina.model.table import Column, Kind, Table

# The values of `cdc$operation`. The negative ones are deletes by a row's own TTL.
_PREIMAGE, _UPDATE, _INSERT, _POSTIMAGE = 0, 1, 2, 9
_ROW_DELETES, _PARTITION_DELETES = (3, -3), (4, -4)
_FROM, _AFTER, _THROUGH, _BEFORE = 5, 6, 7, 8
_WRITES: dict[bytes | None, Operation] = {bytes([_UPDATE]): "UPDATE", bytes([_INSERT]): "INSERT"}

_POSITION = ("cdc$time", "cdc$batch_seq_no", "cdc$operation", "cdc$ttl")
TIME, _SEQUENCE, _OPERATION, _TTL = range(len(_POSITION))

_Origin = tuple[bytes, int | None]
"""A write's stream, and its arrival."""


@dataclass(frozen=True)
class _Cell:
    column: Column
    at: int
    """Where its value is in a row. Its deleted flag follows, then a collection's removed ids."""

    @cached_property
    def survives(self) -> exact.Check:
        return exact.survival_check(self.column.type)


class LogRows:
    """Knows which columns to select from one table's log, and what their rows mean."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.columns = [*_POSITION, *(column.name for column in table.primary_key)]
        self._partition = slice(len(_POSITION), len(_POSITION) + len(table.partition_key))
        self._clustering = slice(self._partition.stop, len(self.columns))
        self._key = slice(self._partition.start, self._clustering.stop)
        self._key_cells = [_Cell(c, at) for at, c in enumerate(table.primary_key, len(_POSITION))]
        self._cells: dict[bool, list[_Cell]] = {False: [], True: []}
        for column in table.cells:
            self._cells[column.kind is Kind.STATIC].append(_Cell(column, len(self.columns)))
            self.columns += [column.name, f"cdc$deleted_{column.name}"]
            if column.type.multi_cell:
                self.columns.append(f"cdc$deleted_elements_{column.name}")
        hidden = table.shape(static=False).hidden
        self._hidden = [_Cell(column, at) for at, column in enumerate(hidden, len(self.columns))]
        self.columns += [column.name for column in hidden]

    def events(
        self, stream: bytes, write: Sequence[RawRow], arrived_at: int | None = None
    ) -> Iterator[Event]:
        """The events of one write: all the rows that share a `cdc$time`."""
        origin = stream, arrived_at
        if len(write) == 1 and (written := _WRITES.get(write[0][_OPERATION])):  # as most are
            if not _says_nothing(event := self._write(origin, write[0], written)):
                yield event
            return
        operations = [int.from_bytes(row[_OPERATION] or b"", "big", signed=True) for row in write]
        images = {
            (operation, row[self._key]): row
            for operation, row in zip(operations, write, strict=True)
            if operation in (_PREIMAGE, _POSTIMAGE)
        }
        for index, (operation, row) in enumerate(zip(operations, write, strict=True)):
            if operation in (_PREIMAGE, _POSTIMAGE, _THROUGH, _BEFORE):
                continue
            if operation in (_FROM, _AFTER) and operations[index + 1 : index + 2] in (
                [_THROUGH],
                [_BEFORE],
            ):
                inclusive = (operation == _FROM, operations[index + 1] == _THROUGH)
                yield self._range_delete(origin, row, write[index + 1], *inclusive)
                continue
            event = self._single(origin, operation, row, images.get((_PREIMAGE, row[self._key])))
            if _says_nothing(event):
                continue
            if images:
                self._add_images(event, images, row[self._key])
            yield event

    def _single(self, origin: _Origin, operation: int, row: RawRow, before: RawRow | None) -> Event:
        has_clustering = bool(self._table.clustering)
        if operation in (_INSERT, _UPDATE):
            return self._write(origin, row, "INSERT" if operation == _INSERT else "UPDATE", before)
        if operation in _PARTITION_DELETES and has_clustering:
            event = self._event(origin, row, "DELETE", "PARTITION")
            event["row_key_end"] = event["row_key"] + AFTER_ALL
            return event
        if operation in _ROW_DELETES + _PARTITION_DELETES:
            return self._event(origin, row, "DELETE", "ROW")
        raise MessinaError(
            f"The CDC log of {self._table.name} has an operation that Messina cannot read"
            f" ({operation})",
            "Upgrade Messina before the log's TTL passes; nothing is skipped meanwhile.",
        )

    def _event(self, origin: _Origin, row: RawRow, operation: Operation, scope: Scope) -> Event:
        table = self._table
        row_key = partition_prefix(row[self._partition])
        columns = table.partition_key
        if scope == "ROW":
            row_key += clustering_suffix(table, row[self._clustering])
            columns = table.primary_key
        key = {c.field: c.codec.read(v) for c, v in zip(columns, row[self._key], strict=False)}
        (stream, arrived_at), time = origin, row[TIME] or b""
        position = stream + time + (row[_SEQUENCE] or b"")
        event = new_event(table, position, microseconds(time), operation, scope, key, row_key)
        event["arrived_at"] = arrived_at
        for cell in self._key_cells[: len(columns)]:
            if (value := row[cell.at]) is not None and not cell.survives(value):
                exact.add(event, cell.column.field, value.hex())
        return event

    def _write(
        self, origin: _Origin, row: RawRow, operation: Operation, before: RawRow | None = None
    ) -> Event:
        static = bool(self._table.clustering) and row[self._clustering.start] is None
        event = self._event(
            origin, row, "UPDATE" if static else operation, "STATIC" if static else "ROW"
        )
        ttl = row[_TTL]
        event["ttl"] = int.from_bytes(ttl, "big") if ttl else None
        after = event["after"] = dict(event["primary_key"])
        changes, in_plain = {}, {}
        for cell in self._cells[static]:
            column, value, deleted = cell.column, row[cell.at], row[cell.at + 1] == b"\x01"
            if column.type.multi_cell:
                if value is None and row[cell.at + 2] is None and not deleted:
                    continue
                changes[column.field] = _logged_change(event, cell, row)
                if not deleted:  # not touched: a consumer would take a part for the whole
                    in_plain[column.field] = _plain_change(cell, row, before)
                    continue
            elif value is None:
                if not deleted:
                    continue
            elif not cell.survives(value):
                exact.add(event, column.field, value.hex())
            event["touched"].append(column.field)
            after[column.field] = _read(column, value)
            if value == b"" and after[column.field] is None and not static:
                event["hidden_value"] = True  # a value of no bytes reads as null, yet is alive
        if not static and any(_value(c.column, row[c.at]) is not None for c in self._hidden):
            event["hidden_value"] = True
        event["elements"] = join_elements(changes)
        event["collection_changes"] = join_elements(in_plain)
        return event

    def _range_delete(
        self, origin: _Origin, start: RawRow, end: RawRow, with_start: bool, with_end: bool
    ) -> Event:
        event = self._event(origin, start, "DELETE", "RANGE")
        partition = event["row_key"]
        # An open bound has no values, and a prefix has only the leading ones.
        lower, upper = ([v for v in row[self._clustering] if v is not None] for row in (start, end))
        event["row_key"] = partition + (clustering_suffix(self._table, lower) or BEFORE_ALL)
        beyond = AFTER_ALL if with_end or not upper else b""
        event["row_key_end"] = partition + clustering_suffix(self._table, upper) + beyond
        if lower and not with_start:
            event["row_key"] += AFTER_ALL
        event["clustering_range"] = (
            f'{{"start":{self._bound(lower)},"start_inclusive":{json.dumps(with_start)},'
            f'"end":{self._bound(upper)},"end_inclusive":{json.dumps(with_end)}}}'
        )
        for cell in self._key_cells[len(self._table.partition_key) :]:
            ends = {"start": start[cell.at], "end": end[cell.at]}
            if inexact := {
                side: value.hex()
                for side, value in ends.items()
                if value is not None and not cell.survives(value)
            }:
                exact.add(event, cell.column.field, inexact)
        return event

    def _bound(self, values: Sequence[bytes]) -> str:
        pairs = zip(self._table.clustering, values, strict=False)
        return "[" + ",".join(to_json(column.type, value) for column, value in pairs) + "]"

    def _add_images(
        self, event: Event, images: dict[tuple[int, RawRow], RawRow], key: RawRow
    ) -> None:
        """Images are for consumers. Promote reads only the touched columns, from the delta."""
        cells = self._cells[_is_static(event)]

        def whole(row: RawRow) -> dict[str, Any]:
            values = {cell.column.field: _read(cell.column, row[cell.at]) for cell in cells}
            return event["primary_key"] | values

        if event["operation"] != "INSERT" and (before := images.get((_PREIMAGE, key))):
            event["before"] = whole(before)
        if event["after"] is not None and (after := images.get((_POSTIMAGE, key))):
            written = {field: event["after"][field] for field in event["touched"]}
            event["after"] = whole(after) | written


def _is_static(event: Event) -> bool:
    return event["scope"] == "STATIC"


def _says_nothing(event: Event) -> bool:
    """It wrote only static columns that are excluded or dropped."""
    return _is_static(event) and not (event["touched"] or event["elements"])


def _logged_change(event: Event, cell: _Cell, row: RawRow) -> str:
    """It also gives the event the bytes of any element that JSON would lose."""
    column, (added, deleted, removed) = cell.column, row[cell.at : cell.at + 3]
    if added and (inexact := elements.exact_elements(column.type, added)):
        exact.add(event, column.field, inexact)
    expiry = clock.expiry(happened_at(event), event["ttl"]) if event["ttl"] else None
    return elements.logged_change(column.type, added, removed, deleted == b"\x01", expiry)


def _plain_change(cell: _Cell, row: RawRow, before: RawRow | None) -> str:
    of, removed = cell.column.type, row[cell.at + 2]
    had = elements.logged_put(of, before[cell.at]) if before and removed else {}
    return elements.plain_change(of, elements.logged_put(of, row[cell.at], removed), had)


def _read(column: Column, logged: bytes | None) -> Any:
    return column.codec.read(_value(column, logged))


def _value(column: Column, logged: bytes | None) -> bytes | None:
    return (
        elements.logged_value(column.type, logged) if logged and column.type.multi_cell else logged
    )
