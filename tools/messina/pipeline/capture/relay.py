"""Capturing a table from the topic of the vendor's connector, and not from its log.

No stock transform could give those records the ids and row keys that the stage needs.
"""

import logging
import time
from contextlib import closing
from dataclasses import replace

from messina.clients.kafka import names, records, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.connect import Connect
from messina.clients.postgres.connection import connect
from messina.config.settings import need
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Relayed, Slice
from messina.pipeline.capture import envelopes
from messina.pipeline.capture.shared import Shared
from messina.pipeline.capture.slice_capture import SECONDS_PER_TRANSACTION, SliceCapture
from messina.pipeline.schema.limits import check_relayable
from messina.pipeline.state import gaps

_log = logging.getLogger(__name__)


class Relay(SliceCapture):
    def __init__(self, shared: Shared, part: Slice) -> None:
        self._topic = names.of(shared.kafka).source_topic(part.table)
        self._admin = connect_admin(shared.kafka)
        self._is_behind = False
        super().__init__(shared, part)

    def _has_backlog(self, reached: Checkpoint, settled: int) -> bool:
        return self._is_behind

    def _read_window(self, start: Checkpoint, settled: int, *, truncations: bool) -> Checkpoint:
        # In this order: the records before those offsets are in the topic, their columns known.
        end = min(self._read_until(), settled)
        ends = topics.committed_ends(self._admin, self._topic)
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
        return envelopes.read_until(offsets, lambda at: self._follower.generations.at(at).streams)

    def _places(self, start: Checkpoint, ends: dict[int, int]) -> dict[int, int]:
        firsts = topics.first_offsets(self._admin, self._topic)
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
                except envelopes.UnreadableEnvelopeError as error:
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
        event = envelopes.event_of(self._follower.table, record)
        if event["commit_timestamp"] >= since:
            self._outlet.send(event)
            self._published = True

    def _note_gap(self, start: Checkpoint, cause: str) -> None:
        _log.error("%s. %s will be read again.", cause, self._name)
        with connect(self._shared.postgres) as db:
            gaps.record(db, self._name, start.time, clock.now(), cause)
