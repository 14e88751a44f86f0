"""Capturing one slice of one table, window after window, into its topic or the dead letters."""

import logging
import time
from dataclasses import replace

from messina.clients.kafka.events import MAX_EVENT_BYTES, SlicePublisher
from messina.clients.kafka.framing import record_key
from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.core.errors import DataError, MessinaError
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Partway, Slice
from messina.model.dead_letter import SOURCE_QUEUE, DeadLetter, flatten
from messina.model.event import Event, truncation
from messina.model.row_keys import split_ring
from messina.pipeline.capture.follower import REFUSALS, Follower
from messina.pipeline.capture.shared import Shared
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.jobs import idle_pause
from messina.pipeline.state import catalog, control, gaps

_BUSY_SECONDS, _IDLE_SECONDS = 0.3, 1.0
# The watermark moves only between windows, so a backlog is cut up. Empty windows grow from here.
_BACKLOG_WINDOW = 600 * clock.SECOND
SECONDS_PER_TRANSACTION = 2.0
# After the log expired, go on from this share of its TTL ago: the rest is about to go too.
_SAFE_SHARE_OF_TTL = 0.9
_RESTART_SECONDS = 60
_HELD_BYTES = 2 * 2**20

_log = logging.getLogger(__name__)


class EventTooLargeError(DataError):
    def __init__(self, size: int) -> None:
        super().__init__(
            f"The event takes {size:,} bytes, and the limit is {MAX_EVENT_BYTES:,}",
            "`messina dlq replay` reads its row from the source, without Kafka.",
        )


class _EventRouter:
    def __init__(
        self, publisher: SlicePublisher, follower: Follower, postgres: PostgresSettings
    ) -> None:
        self._publisher = publisher
        self._follower = follower
        self._postgres = postgres
        self._held: list[DeadLetter] = []
        self._held_bytes = 0
        self._whole_from = 0

    def send(self, event: Event) -> None:
        follower = self._follower
        key, route = record_key(follower.table, event), follower.route
        if isinstance(route, MessinaError):
            self._set_aside(key, event, route)
        elif (size := len(key) + len(value := route.encode(event))) > MAX_EVENT_BYTES:
            self._set_aside(key, event, EventTooLargeError(size))
            about = {"correlation_id": event["correlation_id"]}
            _log.error("An event of %d bytes is set aside in %s", size, SOURCE_QUEUE, extra=about)
            self._whole_from = max(self._whole_from, event["commit_timestamp"] + 1)
        else:
            self._publisher.send(route.topic, key, value)

    def commit(self, checkpoint: Checkpoint) -> Checkpoint:
        # First, so that the watermark never passes an event that is on no record.
        self._record_held()
        whole_from = max(self._whole_from, checkpoint.whole_from)
        return self._publisher.commit(replace(checkpoint, whole_from=whole_from))

    def _set_aside(self, key: str, event: Event, cause: MessinaError) -> None:
        def letter_of(shown: Event) -> DeadLetter:
            return DeadLetter(
                table_name=event["table_name"],
                queue=SOURCE_QUEUE,
                correlation_id=event["correlation_id"],
                original_topic=self._follower.topic,
                key=key,
                event=flatten(shown),
                exception_class=type(cause).__name__,
                error=str(cause),
            )

        letter = None if isinstance(cause, EventTooLargeError) else letter_of(event)
        if letter is None or len(encoded := letter.encode()) > MAX_EVENT_BYTES - len(key):
            letter = letter_of({**event, "before": None, "after": None, "elements": None})
            encoded = letter.encode()
        self._publisher.send_dead_letter(SOURCE_QUEUE, key, encoded)
        self._held.append(letter)
        self._held_bytes += len(encoded)
        if self._held_bytes > _HELD_BYTES:
            self._record_held()

    def _record_held(self) -> None:
        if self._held:
            with connect(self._postgres) as db, db.transaction():
                quarantine.add(db, self._held)
            self._held, self._held_bytes = [], 0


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
        # In this order: once the last owner is fenced off, its checkpoint can no longer move.
        self._publisher = SlicePublisher(shared.kafka, part)
        self._checkpoint = self._starting_point(shared.checkpoints.of(str(part)))
        self._router = _EventRouter(self._publisher, self._follower, shared.postgres)

    def __enter__(self) -> "SliceCapture":
        return self

    def __exit__(self, *_: object) -> None:
        self._publisher.abort()

    def step(self) -> float:
        """Commit one transaction, and return the seconds to leave before the next."""
        began = time.monotonic()
        settled = self._clock.ago(self._shared.settings.capture.confidence_window)
        # After choosing the window's end: any column written in the window is known by now.
        self._follower.refresh()
        with self._shared.turns:
            if isinstance(route := self._follower.route, MessinaError):
                reached = self._divert(settled, route)
            else:
                reached = self._capture(settled)
        if self._has_backlog(reached, settled):
            return 0
        return began + (_BUSY_SECONDS if self._published else self._idle_seconds) - time.monotonic()

    def _has_backlog(self, reached: Checkpoint, settled: int) -> bool:
        return reached.partway is not None or reached.time < settled

    def _capture(self, settled: int) -> Checkpoint:
        start = self._with_shortest_ttl(self._back_on_topic(self._checkpoint))
        reached = self._read_window(start, settled, truncations=self._slice.index == 0)
        self._check_log_reaches(start, reached, settled)  # after reading: it expires meanwhile
        if reached.time >= settled:
            reached = replace(reached, log_ttl=self._follower.log_ttl)
        self._checkpoint = self._router.commit(reached)
        return reached

    def _divert(self, settled: int, cause: MessinaError) -> Checkpoint:
        """The checkpoint's own time stands still, so these events can be captured again later."""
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
        version = self._follower.topic_version
        offsets = checkpoint.offsets if checkpoint.topic_version == version else {}
        return replace(checkpoint, topic_version=version, offsets=offsets)

    def _publish_truncations(self, checkpoint: Checkpoint, end: int) -> Checkpoint:
        for at in sorted(self._shared.control_of(self._name).truncations):
            if checkpoint.truncated_at < at < end:
                self._router.send(truncation(self._follower.table, at))
                checkpoint = replace(checkpoint, truncated_at=at)
        return checkpoint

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
        first, last = split_ring(self._slice.count)[self._slice.index]
        streams = [
            stream
            for stream in generation.streams
            if first <= int.from_bytes(stream[:8], "big", signed=True) <= last
        ]
        commit_by = time.monotonic() + SECONDS_PER_TRANSACTION
        writes = self._follower.reader.writes(streams, start.time, end, start.partway)
        for stream, written, events in writes:
            for event in events:
                self._router.send(event)
                self._published = True
            if time.monotonic() > commit_by:
                return replace(start, partway=Partway(end, stream.hex(), written.hex()))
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
        self._router.commit(replace(reached, time=resumed, partway=None, whole_from=resumed))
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
