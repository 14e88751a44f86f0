"""Archiving one table's events, from where the repository says that it stopped."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from io import BytesIO
from typing import Any

from confluent_kafka.admin import AdminClient
from fastavro.write import Writer

from messina.backup.repository import schema_history
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import ArchivePosition, EventIndex, Head, Span
from messina.backup.repository.schema_history import SchemaVersion
from messina.clients.kafka import names, records, topics
from messina.clients.kafka.framing import EventDecoder, UnreadableEventError, is_framed
from messina.clients.kafka.names import Names
from messina.clients.kafka.registry import Registry
from messina.config.settings import Settings, need
from messina.model import clock
from messina.model.audit import Audited
from messina.model.checkpoint import Checkpoint
from messina.model.event import happened_at
from messina.model.names import TableName

_FILE_BYTES = 16 << 20

_log = logging.getLogger(__name__)


@dataclass
class _File:
    body: BytesIO
    writer: Writer
    oldest: int
    newest: int
    events: int = 0


@dataclass
class EventFiles:
    """One file for each shape that the table has had."""

    _files: dict[int, _File] = field(default_factory=dict)
    _truncations: set[int] = field(default_factory=set)

    @property
    def size(self) -> int:
        return sum(file.body.tell() for file in self._files.values())

    def add(self, schema: Any, event: dict[str, Any]) -> None:
        stamped = happened_at(event)
        if event["operation"] == "TRUNCATE":
            self._truncations.add(stamped)
        if (file := self._files.get(id(schema))) is None:
            body = BytesIO()
            writer = Writer(body, schema, "deflate", sync_interval=1 << 18, compression_level=1)
            file = self._files[id(schema)] = _File(body, writer, stamped, stamped)
        file.writer.write(event)
        file.oldest, file.newest = (
            min(file.oldest, stamped),
            max(file.newest, stamped, event["captured_at"] * 1000),
        )
        file.events += 1

    def move_into(self, index: EventIndex) -> None:
        for file in self._files.values():
            file.writer.flush()
            index.add(file.body.getvalue(), file.oldest, file.newest, file.events)
        index.change(truncations=tuple(sorted({*index.head.truncations, *self._truncations})))
        self._files.clear()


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

    def note_schemas(self, seen: Iterable[SchemaVersion]) -> None:
        """They are stored with the next events."""
        self._index.change(schemas=reduce(schema_history.extended, seen, self._index.head.schemas))

    def catch_up(self, checkpoints: Mapping[str, Checkpoint], stopping: Callable[[], bool]) -> None:
        """The checkpoints must have been read before this call, so that their events are there."""
        index, named = self._index, names.of(self._settings.kafka)
        if index.head.exact_from is None:
            index.change(exact_from=clock.now() if index.version else 0)
        for topic in _topics_of(named, self._table, checkpoints):
            self._archive_topic(topic, stopping)
            if stopping():
                return
        index.cover(covered_spans(named, self._table, checkpoints, index.head))
        self._note_audit(checkpoints)
        window = int(self._settings.capture.confidence_window * clock.SECOND)
        index.change(archived_at=now(), confidence_window=max(window, index.head.confidence_window))
        index.commit()

    def _note_audit(self, checkpoints: Mapping[str, Checkpoint]) -> None:
        head, named = self._index.head, names.of(self._settings.kafka)
        found = [
            checkpoints.get(str(part)) for part in self._settings.table(self._table).all_slices
        ]
        audits = [
            c.audit for c in found if c and c.audit and _is_archived(named, self._table, c, head)
        ]
        if len(audits) == len(found):
            self._index.change(
                audited_from=max(head.audited_from or 0, *(audit.whole_from for audit in audits))
                or None,
                audited=Audited.of_all(audit.audited for audit in audits),
            )

    def _archive_topic(self, topic: str, stopping: Callable[[], bool]) -> None:
        known = self._index.head.positions.get(topic)
        if (topic_id := topics.identify(self._admin, topic)) is None:
            if known is None or known.topic_id:
                self._note_loss(f"The topic {topic} has been deleted")
                self._move(topic, ArchivePosition(topic_id=""))
            return
        offsets = dict(known.offsets) if known and known.topic_id == topic_id else {}
        if known and known.topic_id != topic_id:
            self._note_loss(f"The topic {topic} has been deleted and created again")
        firsts = topics.first_offsets(self._admin, topic)
        if any(first > offsets.get(partition, 0) for partition, first in firsts.items()):
            self._note_loss(f"Kafka dropped events of {topic} before they were archived")
        offsets = {part: max(first, offsets.get(part, 0)) for part, first in firsts.items()}
        ends = topics.committed_ends(self._admin, topic)
        for part in [part for part in offsets if offsets[part] > ends.get(part, 0)]:
            self._note_loss(f"Partition {part} of {topic} has gone back in time")
            offsets[part] = firsts[part]
        unread = {part: offset for part, offset in offsets.items() if offset < ends.get(part, 0)}

        batch, decoder = EventFiles(), EventDecoder(self._registry, topic)
        kafka = need(self._settings.kafka, "kafka")
        for record in records.read(kafka, topic, unread, may_skip=False):
            self._take(record.value() or b"", decoder, batch)
            offsets[record.partition() or 0] = (record.offset() or 0) + 1
            if batch.size >= _FILE_BYTES:
                batch.move_into(self._index)
                self._move(topic, ArchivePosition(topic_id=topic_id, offsets=offsets))
                self._index.commit()
                if stopping():
                    return
        batch.move_into(self._index)
        # Past the transactions' markers too, whose expiry would otherwise look like a loss.
        offsets = {part: max(offset, ends.get(part, 0)) for part, offset in offsets.items()}
        self._move(topic, ArchivePosition(topic_id=topic_id, offsets=offsets))

    def _take(self, value: bytes, decoder: EventDecoder, batch: EventFiles) -> None:
        try:
            event = decoder.decode(value)
        except UnreadableEventError as error:
            if is_framed(value):  # any other cannot be capture's
                self._note_loss(f"An event of {self._table} cannot be archived. {error.cause}")
        else:
            batch.add(decoder.schema_of(value), event)

    def _move(self, topic: str, position: ArchivePosition) -> None:
        self._index.change(positions={**self._index.head.positions, topic: position})

    def _note_loss(self, cause: str) -> None:
        if self._index.version and cause not in self._reported:
            self._reported.add(cause)
            _log.error("%s. Later instants can be restored once a backup has been taken.", cause)
        self._index.change(lost_before=clock.now())


def covered_spans(
    names: Names, table: TableName, checkpoints: Mapping[str, Checkpoint], head: Head
) -> list[Span]:
    """One span for each way in which the table has been sliced, if its events are all archived."""
    layouts = defaultdict(list)
    for part, checkpoint in checkpoints.items():
        name, _, count = part.rsplit("/", 2)
        if name == table.dotted and _is_archived(names, table, checkpoint, head):
            layouts[int(count)].append(checkpoint)
    return [
        Span(
            start=max(head.lost_before, *(checkpoint.whole_from for checkpoint in found)),
            end=min(checkpoint.time for checkpoint in found),
        )
        for count, found in layouts.items()
        if len(found) == count
    ]


def _topics_of(names: Names, table: TableName, checkpoints: Mapping[str, Checkpoint]) -> list[str]:
    """Oldest first. None until capture has begun."""
    versions = (c.topic_version for p, c in checkpoints.items() if p.startswith(f"{table.dotted}/"))
    return [names.topic(table, version) for version in range(1, max(versions, default=0) + 1)]


def _is_archived(names: Names, table: TableName, checkpoint: Checkpoint, head: Head) -> bool:
    position = head.positions.get(names.topic(table, checkpoint.topic_version))
    offsets = position.offsets if position else {}
    return checkpoint.is_covered_by({str(part): offset - 1 for part, offset in offsets.items()})
