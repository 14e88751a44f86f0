"""Capturing one slice of one table, window after window, into its topic or the dead letters."""

import logging
import time
from dataclasses import replace

from messina.clients.kafka.events import LostEventsError, SlicePublisher
from messina.clients.postgres.connection import connect
from messina.core.errors import DataError, MessinaError, playbook
from messina.model import clock
from messina.model.audit import Audit, Audited
from messina.model.checkpoint import Checkpoint, Partway, Slice
from messina.model.dead_letter import SOURCE_QUEUE
from messina.model.event import truncation
from messina.pipeline.capture import lost_tail
from messina.pipeline.capture.auditor import Auditor
from messina.pipeline.capture.follower import REFUSALS, Follower
from messina.pipeline.capture.router import EventRouter, SizeLimits
from messina.pipeline.capture.shared import Shared
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.jobs import idle_pause
from messina.pipeline.state import audits, catalog, control, gaps

_BUSY_SECONDS, _IDLE_SECONDS = 0.3, 1.0
# The watermark moves only between windows, so a backlog is cut up. Empty windows grow from here.
_BACKLOG_WINDOW = 600 * clock.SECOND
SECONDS_PER_TRANSACTION = 2.0
# After the log expired, go on from this share of its TTL ago: the rest is about to go too.
_SAFE_SHARE_OF_TTL = 0.9
_RESTART_SECONDS = 60
_STALE_TRUNCATION = 600 * clock.SECOND
_TAIL_SECONDS = 30
_MOST_LOST_OFFSETS = 10**6

_log = logging.getLogger(__name__)


class LogExpiredError(DataError):
    """The log has dropped writes that capture had not read."""


class SliceCapture:
    """Holds nothing that the last checkpoint does not. After an error, make another."""

    def __init__(self, shared: Shared, part: Slice) -> None:
        self._shared = shared
        self._slice = part
        self._name = part.table
        self._follower = Follower(shared, part.table)
        self._follower.refresh()
        self._clock = shared.source.session().cql.clock
        self._longest_window = _BACKLOG_WINDOW
        self._published = False
        slices = sum(len(table.all_slices) for table in shared.settings.tables)
        self._idle_seconds = idle_pause(_IDLE_SECONDS, slices)
        self._recorded_ttl: int | None = None
        limits = SizeLimits(shared.admin, shared.kafka)
        room = min(limits.room(self._follower.topic), limits.for_dead_letters)
        # In this order: once the last owner is fenced off, its checkpoint can no longer move.
        self._publisher = SlicePublisher(shared.kafka, part, room)
        self._checkpoint = self._starting_point(shared.checkpoints.of(str(part)))
        self._router = EventRouter(self._publisher, self._follower, shared.postgres, limits)
        self._auditor = Auditor(shared, part, self._follower)
        self._checkpoint = self._make_up_for_lost_events(self._on_present_topic(self._checkpoint))
        self._tail_due = time.monotonic() + _TAIL_SECONDS

    def __enter__(self) -> "SliceCapture":
        return self

    def __exit__(self, *_: object) -> None:
        self._auditor.stop()
        self._publisher.abort()

    def step(self) -> float:
        """Commit one transaction, and return the seconds to leave before the next."""
        began = time.monotonic()
        settled = self._clock.ago(self._shared.settings.capture.confidence_window)
        # After choosing the window's end: any column written in the window is known by now.
        self._follower.refresh()
        self._look_at_the_tail()
        with self._shared.turns:
            if isinstance(route := self._follower.route, MessinaError):
                reached = self._divert(settled, route)
            else:
                reached = self._capture(settled)
        if self._has_backlog(reached, settled):
            return 0
        is_busy = self._published or self._auditor.is_busy
        return began + (_BUSY_SECONDS if is_busy else self._idle_seconds) - time.monotonic()

    def _has_backlog(self, reached: Checkpoint, settled: int) -> bool:
        return reached.partway is not None or reached.time < settled

    def _capture(self, settled: int) -> Checkpoint:
        start = self._with_books(self._with_shortest_ttl(self._back_on_topic(self._checkpoint)))
        reached = self._read_window(start, settled, truncations=self._slice.index == 0)
        self._check_log_reaches(start, reached, settled)  # after reading: it expires meanwhile
        if reached.time >= settled:
            reached = replace(reached, log_ttl=self._follower.log_ttl)
        told = self._shared.control_of(self._name)
        if told.unlogged_at >= reached.whole_from:
            self._router.end_span(told.unlogged_at)
        if audit := reached.audit:
            if reached.partway is None:
                ttl = self._follower.log_ttl * clock.SECOND
                audit = audit.read_until(reached.time, clock.now(), ttl, told.asked)
            audit = self._auditor.take_findings(audit, self._router.send, self._note_loss)
        self._checkpoint = self._router.commit(replace(reached, audit=audit))
        if audit:
            self._auditor.begin_rounds(audit)
        return reached

    def _with_books(self, checkpoint: Checkpoint) -> Checkpoint:
        if checkpoint.audit:
            return checkpoint
        with connect(self._shared.postgres) as db:
            audit = Audit.beginning_at(checkpoint.time, audits.read(db, self._name))
        # A window that was begun without books has rows that they lack.
        open_rows = None if checkpoint.partway else 0
        return replace(checkpoint, audit=replace(audit, open_rows=open_rows))

    def _note_loss(self, since: int, cause: str) -> None:
        _log.error("For %s, %s. It will be read again.", self._name, cause)
        with connect(self._shared.postgres) as db:
            gaps.record(db, self._name, since, clock.now(), cause)
        self._router.end_span()

    def _look_at_the_tail(self) -> None:
        if time.monotonic() > self._tail_due:
            self._tail_due = time.monotonic() + _TAIL_SECONDS
            checkpoint = self._on_present_topic(self._checkpoint)
            if lost_tail.shortened(self._shared.admin, self._follower.topic, checkpoint):
                raise LostEventsError

    def _make_up_for_lost_events(self, checkpoint: Checkpoint) -> Checkpoint:
        """Have the audit compare the whole log with the topic, if that lacks the last events."""
        admin, topic = self._shared.admin, self._follower.topic
        short = lost_tail.shortened(admin, topic, checkpoint)
        if not (lost := {*short, *lost_tail.regrown(admin, self._shared.kafka, topic, checkpoint)}):
            return checkpoint
        if sum(short.values()) > _MOST_LOST_OFFSETS:
            raise MessinaError(
                f"Kafka has lost much of {topic}", f"Run {playbook('recovery.stream')}."
            )
        _log.error("Kafka has lost the last events of %s. They are read again.", topic)
        # Another slice may have used those offsets again, which their readers had passed. And a
        # TRUNCATE is in no log.
        may_lack_truncation = checkpoint.truncated_at in self._truncations(checkpoint)
        if self._slice.count > 1 or may_lack_truncation or not checkpoint.audit:
            since = checkpoint.audit.audited.recent if checkpoint.audit else checkpoint.time
            self._note_loss(since, "Kafka lost the last events of a partition")
        ttl = self._follower.log_ttl * clock.SECOND
        if short:
            self._publisher.use_up(topic, short)  # so that no reader passes what is sent next
        return self._router.commit(
            replace(
                checkpoint,
                offsets={p: at for p, at in checkpoint.offsets.items() if int(p) not in lost},
                sent_at={p: at for p, at in checkpoint.sent_at.items() if int(p) not in lost},
                audit=checkpoint.audit and checkpoint.audit.in_doubt(self._clock.now(), ttl),
            )
        )

    def _divert(self, settled: int, cause: MessinaError) -> Checkpoint:
        """The checkpoint's own time stands still, so these events can be captured again later."""
        self._auditor.stop()
        held = self._on_present_topic(self._checkpoint)
        if held.diverted is None:
            _log.error("Schema evolution blocked: %s Its events go to %s.", cause, SOURCE_QUEUE)
        start = held.diverted or Checkpoint(held.time, partway=held.partway, relayed=held.relayed)
        reached = self._read_window(start, settled, truncations=False)
        self._checkpoint = self._router.commit(replace(held, diverted=reached))
        with connect(self._shared.postgres) as db:
            control.block(db, self._slice, str(cause), held, reached.time)
        return reached

    def _back_on_topic(self, checkpoint: Checkpoint) -> Checkpoint:
        if checkpoint.diverted:
            with connect(self._shared.postgres) as db:
                classes = [refusal.__name__ for refusal in REFUSALS]
                quarantine.resolve_classes(db, self._name, "captured again", classes)
        return replace(self._on_present_topic(checkpoint), diverted=None)

    def _on_present_topic(self, checkpoint: Checkpoint) -> Checkpoint:
        if (version := self._follower.topic_version) == checkpoint.topic_version:
            return checkpoint
        return replace(checkpoint, topic_version=version, offsets={}, sent_at={}, audit=None)

    def _publish_truncations(self, checkpoint: Checkpoint, end: int) -> Checkpoint:
        for at in self._truncations(checkpoint):
            if checkpoint.truncated_at < at < end:
                self._router.send(truncation(self._follower.table, at))
                checkpoint = replace(checkpoint, truncated_at=at)
        return checkpoint

    def _truncations(self, checkpoint: Checkpoint) -> list[int]:
        """An old one, published now, would have a consumer empty its copy of a full table."""
        seen = (at for at in self._follower.truncations if at > checkpoint.time - _STALE_TRUNCATION)
        return sorted([*self._shared.control_of(self._name).truncations, *seen])

    def _read_window(self, start: Checkpoint, settled: int, *, truncations: bool) -> Checkpoint:
        """Send as much of the next window as fits in a transaction, and say how far that is."""
        generation = self._follower.generations.with_stragglers(start.time)
        end = min(settled, start.time + self._longest_window, generation.end or settled)
        end = start.partway.window_end if start.partway else end
        self._published = self._published and start.partway is not None
        if end <= start.time:
            return start
        if truncations:
            start = self._publish_truncations(start, end)
        streams = list(filter(self._slice.has, generation.streams))
        commit_by = time.monotonic() + SECONDS_PER_TRANSACTION
        rows, partway = 0, None
        for write in self._follower.reader.writes(streams, start.time, end, start.partway):
            rows += write.rows
            for event in write.events:
                self._router.send(event)
                self._published = True
            if time.monotonic() > commit_by:
                partway = Partway(end, write.stream.hex(), write.time.hex())
                break
        start = replace(start, audit=start.audit and start.audit.counting(rows))
        if partway:
            return replace(start, partway=partway)
        grow = end < settled and not self._published
        self._longest_window = self._longest_window * 4 if grow else _BACKLOG_WINDOW
        return replace(start, time=end, partway=None, relayed=None)

    def _with_shortest_ttl(self, checkpoint: Checkpoint) -> Checkpoint:
        """Raising the log's TTL does not lengthen the life of the rows that it has."""
        ttl = min(filter(None, (checkpoint.log_ttl, self._follower.log_ttl)), default=0)
        if ttl != self._recorded_ttl:
            with connect(self._shared.postgres) as db:
                control.record_log_ttl(db, self._name, ttl)
            self._recorded_ttl = ttl
        return replace(checkpoint, log_ttl=ttl)

    def _check_log_reaches(self, start: Checkpoint, reached: Checkpoint, settled: int) -> None:
        # A TTL counts whole seconds, so a row can go up to one early.
        if not start.log_ttl or start.time >= self._clock.ago(start.log_ttl - 1):
            return
        since = clock.as_datetime(start.time).isoformat(timespec="seconds")
        cause = f"the CDC log expired: capture stood at {since}, and it keeps {start.log_ttl} s"
        safe = self._clock.ago(start.log_ttl * _SAFE_SHARE_OF_TTL - _RESTART_SECONDS)
        sent_until = reached.partway.window_end if reached.partway else reached.time
        resumed = max(min(safe, settled), sent_until)
        with connect(self._shared.postgres) as db:
            gaps.record(db, self._name, start.time, resumed, cause)
        audit = reached.audit and Audit.beginning_at(resumed, Audited())
        skipped = replace(reached, time=resumed, partway=None, whole_from=resumed, audit=audit)
        self._router.commit(skipped)
        raise LogExpiredError(
            f"For {self._name}, {cause}",
            "The table will be read again; its history lacks the changes in between.",
        )

    def _starting_point(self, stored: Checkpoint | None) -> Checkpoint:
        with connect(self._shared.postgres) as db:
            entry = catalog.read(db, self._name)
        # One from before the watermark was left when the table had this many slices once before.
        if not (stored and stored.time >= entry.complete_until):
            stored = entry.starting_checkpoint
        # Such as when CDC was off. It is on now, and nobody knows since when.
        resync = entry.resync_requested_at
        is_broken = resync and clock.from_datetime(resync) >= stored.time
        return replace(stored, whole_from=clock.now()) if is_broken else stored
