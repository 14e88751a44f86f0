"""Archiving one table's events, from where the repository says that it stopped."""

import logging
from collections.abc import Callable, Mapping

from confluent_kafka.admin import AdminClient

from messina.backup.events import coverage
from messina.backup.events.batch import Batch
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Position
from messina.clients.kafka import names, records, topics
from messina.clients.kafka.framing import EventDecoder, UnreadableEventError, is_framed
from messina.clients.kafka.registry import Registry
from messina.config.settings import Settings, need
from messina.model import clock
from messina.model.checkpoint import Checkpoint

_FILE_BYTES = 16 << 20

_log = logging.getLogger(__name__)


class Archiver:
    def __init__(
        self, settings: Settings, admin: AdminClient, registry: Registry, index: EventIndex
    ) -> None:
        self._settings = settings
        self._admin = admin
        self._registry = registry
        self._index = index
        self._reported: set[str] = set()
        self._table = next(t.name for t in settings.tables if t.name.dotted == index.table)

    def catch_up(self, checkpoints: Mapping[str, Checkpoint], stopping: Callable[[], bool]) -> None:
        """The checkpoints must have been read before this call, so that their events are there."""
        index, named = self._index, names.of(self._settings.kafka)
        for topic in coverage.topics_of(named, self._table, checkpoints):
            self._archive_topic(topic, stopping)
            if stopping():
                return
        index.cover(coverage.covered(named, self._table, checkpoints, index.head))
        window = int(self._settings.capture.confidence_window * clock.SECOND)
        index.change(archived_at=now(), confidence_window=max(window, index.head.confidence_window))
        index.commit()

    def _archive_topic(self, topic: str, stopping: Callable[[], bool]) -> None:
        known = self._index.head.positions.get(topic)
        if (topic_id := topics.identify(self._admin, topic)) is None:
            if known is None or known.topic_id:
                self._note_loss(f"The topic {topic} has been deleted")
                self._move(topic, Position(topic_id=""))
            return
        offsets = dict(known.offsets) if known and known.topic_id == topic_id else {}
        if known and known.topic_id != topic_id:
            self._note_loss(f"The topic {topic} has been made anew")
        firsts = topics.first_offsets(self._admin, topic)
        if any(first > offsets.get(partition, 0) for partition, first in firsts.items()):
            self._note_loss(f"Kafka dropped events of {topic} before they were archived")
        offsets = {part: max(first, offsets.get(part, 0)) for part, first in firsts.items()}
        ends = topics.committed_ends(self._admin, topic)
        for part in [part for part in offsets if offsets[part] > ends.get(part, 0)]:
            self._note_loss(f"Partition {part} of {topic} has gone back in time")
            offsets[part] = firsts[part]
        unread = {part: offset for part, offset in offsets.items() if offset < ends.get(part, 0)}

        batch, decoder = Batch(), EventDecoder(self._registry, topic)
        kafka = need(self._settings.kafka, "kafka")
        for record in records.read(kafka, topic, unread, may_skip=False) if unread else ():
            self._take(record.value() or b"", decoder, batch)
            offsets[record.partition() or 0] = (record.offset() or 0) + 1
            if batch.size >= _FILE_BYTES:
                batch.move_into(self._index)
                self._move(topic, Position(topic_id=topic_id, offsets=offsets))
                self._index.commit()
                if stopping():
                    return
        batch.move_into(self._index)
        # Past the transactions' markers too, whose expiry would otherwise look like a loss.
        offsets = {part: max(offset, ends.get(part, 0)) for part, offset in offsets.items()}
        self._move(topic, Position(topic_id=topic_id, offsets=offsets))

    def _take(self, value: bytes, decoder: EventDecoder, batch: Batch) -> None:
        try:
            event = decoder.decode(value)
        except UnreadableEventError as error:
            if is_framed(value):  # any other cannot be capture's
                self._note_loss(f"An event of {self._table} cannot be archived. {error.cause}")
        else:
            batch.add(decoder.schema_of(value), event)

    def _move(self, topic: str, position: Position) -> None:
        self._index.change(positions={**self._index.head.positions, topic: position})

    def _note_loss(self, cause: str) -> None:
        if self._index.version and cause not in self._reported:
            self._reported.add(cause)
            _log.error("%s. Take a backup, so that later instants can be restored.", cause)
        self._index.change(lost_before=clock.now())
