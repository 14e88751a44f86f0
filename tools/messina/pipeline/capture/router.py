"""Sending each event to its topic or to the dead letters."""

import logging
import time
from dataclasses import replace

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import names
from messina.clients.kafka.events import MAX_EVENT_BYTES, SlicePublisher, room_in
from messina.clients.kafka.framing import record_key
from messina.clients.postgres.connection import connect
from messina.config.services import KafkaSettings, PostgresSettings
from messina.core.errors import DataError, MessinaError
from messina.model import clock
from messina.model.checkpoint import Checkpoint
from messina.model.dead_letter import SOURCE_QUEUE, DeadLetter, flatten
from messina.model.event import Event
from messina.pipeline.capture import oversize
from messina.pipeline.capture.follower import Follower
from messina.pipeline.dead_letters import quarantine

_HELD_BYTES = 2 * 2**20
_LIMIT_SECONDS = 10

_log = logging.getLogger(__name__)


class EventTooLargeError(DataError):
    def __init__(self, size: int, room: int, topic: str) -> None:
        super().__init__(
            f"The event takes {size:,} bytes, and the limit is {room:,} in {topic}",
            "`messina dlq replay` reads its row from the source, without Kafka.",
        )


class SizeLimits:
    """The room in each topic. A lowered limit fails a transaction, and is then read anew."""

    def __init__(self, admin: AdminClient, kafka: KafkaSettings) -> None:
        self._admin = admin
        self._dead_letters = names.of(kafka).of_queue(SOURCE_QUEUE)
        self._known: dict[str, tuple[int, float]] = {}

    def room(self, topic: str, wanted: int = 0) -> int:
        """Before it says that `wanted` does not fit, it looks whether the limit has been raised."""
        room, read_at = self._known.get(topic, (0, None))
        if read_at is None or (room < wanted and time.monotonic() > read_at + _LIMIT_SECONDS):
            room = room_in(self._admin, topic)
            self._known[topic] = room, time.monotonic()
        return room

    @property
    def for_dead_letters(self) -> int:
        return self.room(self._dead_letters)


class EventRouter:
    def __init__(
        self,
        publisher: SlicePublisher,
        follower: Follower,
        postgres: PostgresSettings,
        limits: SizeLimits,
    ) -> None:
        self._publisher = publisher
        self._limits = limits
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
            return
        values, key_bytes = [route.encode(event)], len(key.encode())
        room = self._limits.room(route.topic, size := key_bytes + len(values[0]))
        if size > room:
            values = [route.encode(part) for part in oversize.in_parts(follower.table, event, room)]
        if (size := key_bytes + max(map(len, values))) > room:
            self._set_aside(key, event, EventTooLargeError(size, room, route.topic))
            about = {"correlation_id": event["correlation_id"]}
            _log.error("An event of %d bytes is set aside in %s", size, SOURCE_QUEUE, extra=about)
            self.end_span(event["commit_timestamp"])
        else:
            for value in values:
                self._publisher.send(route.topic, key, value)

    def end_span(self, after: int = 0) -> None:
        """The topic lacks a change, so only a backup from now on leads to a later instant."""
        self._whole_from = max(self._whole_from, clock.now(), after + 1)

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
            bare = event.copy()
            bare["before"] = bare["after"] = None
            bare["elements"] = bare["exact_bytes"] = bare["collection_changes"] = None
            letter = letter_of(bare)
            encoded = letter.encode()
        self._publisher.send_dead_letter(letter, self._limits.for_dead_letters)
        self._held.append(letter)
        self._held_bytes += len(encoded)
        if self._held_bytes > _HELD_BYTES:
            self._record_held()

    def _record_held(self) -> None:
        if self._held:
            with connect(self._postgres) as db, db.transaction():
                quarantine.add(db, self._held)
            self._held, self._held_bytes = [], 0
