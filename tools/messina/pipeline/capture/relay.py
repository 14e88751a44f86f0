"""Capturing a table from the topic of the vendor's connector, and not from its log.

No stock transform could give those records the ids and row keys that the stage needs.
"""

import json
import logging
import time
from base64 import b64decode
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any
from uuid import UUID

from messina.clients.kafka import names, records, topics
from messina.clients.kafka.connect import Connect
from messina.clients.postgres.connection import connect
from messina.clients.scylla.timeuuid import microseconds
from messina.config.settings import need
from messina.core.errors import DataError
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Relayed, Slice
from messina.model.event import Event, Operation, new_event
from messina.model.row_keys import row_key_of
from messina.model.scalars import escape_text
from messina.model.table import Column, Table
from messina.pipeline.capture.shared import Shared
from messina.pipeline.capture.slice_capture import SECONDS_PER_TRANSACTION, SliceCapture
from messina.pipeline.schema.limits import check_relayable
from messina.pipeline.state import gaps

_OPERATIONS: dict[str, Operation] = {"c": "INSERT", "u": "UPDATE", "d": "DELETE"}
# JSON has no bytes, and NaN and the infinities come as text.
_AS_WIRE: dict[str, Callable[[Any], Any]] = {
    "ascii": escape_text,
    "text": escape_text,
    "blob": b64decode,
    "float": float,
    "double": float,
}
_VNODE_BITS, _VERSION_BITS = 22, 4

_log = logging.getLogger(__name__)


class UnreadableEnvelopeError(DataError):
    """A record is not what the connector writes with the settings that Messina gives it."""


def event_of(table: Table, record: bytes) -> Event:
    """The record has the whole row after the write, and cannot say which columns that touched."""
    try:
        envelope = json.loads(record)["payload"]
        cells = [_cell(column, envelope["key"][column.name]) for column in table.primary_key]
        row_key, written_at = row_key_of(table, cells), int(envelope["source"]["ts_us"])
        key = {c.field: c.codec.read(v) for c, v in zip(table.primary_key, cells, strict=True)}
        # The same for a record that is sent again, which has a later `ts_ms`.
        position = json.dumps([written_at, envelope["op"], envelope["key"], envelope["after"]])
        operation = _OPERATIONS[envelope["op"]]
        event = new_event(table, position.encode(), written_at, operation, "ROW", key, row_key)
        if operation != "DELETE":
            row = envelope["after"]
            known = [column for column in table.cells if column.name in row]
            event["touched"] = [column.field for column in known]
            event["after"] = key | {c.field: c.codec.read(_cell(c, row[c.name])) for c in known}
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError) as error:
        # Not its text, which can quote a value: this is the cause of a gap, and is kept for ever.
        cause = f"The connector's record cannot be read: {type(error).__name__}"
        raise UnreadableEnvelopeError(cause) from None
    return event


def _cell(column: Column, value: Any) -> bytes | None:
    convert = _AS_WIRE.get(column.type.kind)
    return column.codec.write(convert(value) if convert and value is not None else value)


def read_until(
    offsets: Sequence[Mapping[str, Any]], streams_at: Callable[[int], Sequence[bytes]]
) -> int:
    """The time before which every reader has published its writes. One reader can hang alone."""
    begun = [(int(o["partition"]["generation_start"]) * 1000, o["offset"]) for o in offsets]
    if not begun:
        return 0
    # The connector starts a generation only when it has finished the one before.
    start = max(generation for generation, _ in begun)
    windows = [offset["window_start"] for generation, offset in begun if generation == start]
    if len(windows) < len(set(map(_vnode, streams_at(start)))):
        return start  # a reader has yet to report
    return min(microseconds(UUID(window).bytes) for window in windows)


def _vnode(stream: bytes) -> int:
    return (int.from_bytes(stream[8:], "big") >> _VERSION_BITS) % (1 << _VNODE_BITS)


class Relay(SliceCapture):
    def __init__(self, shared: Shared, part: Slice) -> None:
        self._topic = names.of(shared.kafka).source_topic(part.table)
        self._is_behind = False
        super().__init__(shared, part)

    def _with_books(self, checkpoint: Checkpoint) -> Checkpoint:
        """There is no audit: the connector's ids are not those of the log."""
        return replace(checkpoint, audit=None)

    def _has_backlog(self, reached: Checkpoint, settled: int) -> bool:
        return self._is_behind

    def _read_window(self, start: Checkpoint, settled: int, *, truncations: bool) -> Checkpoint:
        # In this order: the records before those offsets are in the topic, their columns known.
        end = min(self._read_until(), settled)
        ends = topics.committed_ends(self._shared.admin, self._topic)
        shape = self._follower.table
        self._follower.refresh()
        if self._follower.table != shape:  # and so may its route have, which the caller chose
            return start
        check_relayable(shape)
        if truncations:
            start = self._publish_truncations(start, settled)
        since = start.relayed.since if start.relayed else start.time
        offsets = self._places(start, ends)
        self._published = False
        self._is_behind = not self._relay(start, since, offsets, ends)
        reached = start.time if self._is_behind else max(start.time, end)
        relayed = Relayed(since, {str(partition): at for partition, at in offsets.items()})
        return replace(start, time=reached, partway=None, relayed=relayed, whole_from=reached)

    def _read_until(self) -> int:
        with Connect(need(self._shared.settings.connect, "connect")) as workers:
            offsets = workers.source_offsets(names.source(self._name))
        return read_until(offsets, lambda at: self._follower.generations.at(at).streams)

    def _places(self, start: Checkpoint, ends: dict[int, int]) -> dict[int, int]:
        firsts = topics.first_offsets(self._shared.admin, self._topic)
        known = start.relayed.next_offsets if start.relayed else {}
        places = {p: known.get(str(p), first) for p, first in firsts.items()}
        if all(firsts[p] <= at <= ends[p] for p, at in places.items()):
            return places
        self._note_gap(start, f"Kafka dropped records of {self._topic} before they were read")
        return firsts

    def _relay(
        self, start: Checkpoint, since: int, offsets: dict[int, int], ends: dict[int, int]
    ) -> bool:
        """Move `offsets` on, for one transaction's time. Return whether they reached the ends."""
        if not (unread := {p: at for p, at in offsets.items() if at < ends[p]}):
            return True
        commit_by, unreadable, is_done = time.monotonic() + SECONDS_PER_TRANSACTION, None, True
        with closing(
            records.read(self._shared.kafka, self._topic, unread, may_skip=False)
        ) as found:
            for record in found:
                partition, offset = record.partition() or 0, record.offset() or 0
                if offset >= ends[partition]:
                    continue
                offsets[partition] = offset + 1
                try:
                    self._send(record.value(), since)
                except UnreadableEnvelopeError as error:
                    unreadable = f"{error.cause}, at {self._topic}/{partition}/{offset}"
                if time.monotonic() > commit_by:
                    is_done = False
                    break
        if unreadable:
            self._note_gap(start, unreadable)
        if is_done:
            offsets.update(ends)
        return is_done

    def _send(self, record: bytes | None, since: int) -> None:
        if record is None:  # the tombstone that follows a delete
            return
        event = event_of(self._follower.table, record)
        if event["commit_timestamp"] >= since:
            self._router.send(event)
            self._published = True

    def _note_gap(self, start: Checkpoint, cause: str) -> None:
        _log.error("%s. %s will be read again.", cause, self._name)
        with connect(self._shared.postgres) as db:
            # A gap is kept for ever, and the error can quote a row.
            gaps.record(
                db, self._name, start.time, clock.now(), "a connector's record was unreadable"
            )
