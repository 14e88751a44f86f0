"""Restarting a table's failed or stuck sink, and getting it past records that it can never read.

Connect restarts no task by itself. Its own dead-lettering is left off: it cannot tell a bad record
from a registry that is down, and it goes on when a dead letter is not delivered.
"""

import logging
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from confluent_kafka import Message

from messina.clients.kafka import names, records
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.events import publish_dead_letters
from messina.clients.kafka.framing import EventDecoder, UnreadableEventError
from messina.clients.kafka.groups import Groups
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.clients.postgres.connection import Connection, connect
from messina.config.pipeline import TableSettings
from messina.config.services import KafkaSettings
from messina.config.settings import Settings, need
from messina.core.errors import APPLY_TABLES, MessinaError, UnavailableError
from messina.model.dead_letter import SINK_QUEUE, DeadLetter
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.state import catalog, observations

_LOOK_SECONDS = 30.0
_ABSENCES = 3  # a task that is starting, or whose broker is, has joined long before
# Twice what the sink takes in one poll. It commits its place as it fails.
_LOOK_AHEAD = 10_000
_KEPT_BYTES = 64 * 1024

_log = logging.getLogger(__name__)


def _set_aside_unreadable(settings: Settings, name: TableName) -> bool:
    """Do the stopped sink's work up to its last unreadable record. False if it has none ahead."""
    kafka, named = need(settings.kafka, "kafka"), names.of(settings.kafka)
    group = named.sink_group(name)
    with (
        connect(need(settings.postgres, "postgres")) as db,
        KeptRegistry(need(settings.registry, "registry"), kafka) as registry,
    ):
        entry = catalog.read(db, name)
        topic, groups = named.topic(name, entry.topic_version), Groups(kafka)
        decoder = EventDecoder(registry, topic)
        moved = False
        for partition, start in groups.offsets(group, topic).items():
            stretch = _Stretch(kafka, decoder, entry.table, topic, partition, start)
            if (last := stretch.set_aside(db)) is not None:
                groups.move(group, topic, {partition: last + 1})
                moved = True
    return moved


@dataclass(frozen=True)
class _Stretch:
    """What lies ahead of the sink in one partition."""

    kafka: KafkaSettings
    decoder: EventDecoder
    table: Table
    topic: str
    partition: int
    start: int

    def set_aside(self, db: Connection) -> int | None:
        """Return the offset up to which all is now staged or dead-lettered."""
        letters = [found for _, found in self._read() if isinstance(found, DeadLetter)]
        if not letters:
            return None
        last = letters[-1].kafka_offset or 0
        publish_dead_letters(self.kafka, letters)
        with db.transaction():
            quarantine.add(db, letters)
            observations.write(db, self.table, "stream", self._rows_through(last))
        _log.error("%s: %d unreadable records are in %s", self.table.name, len(letters), SINK_QUEUE)
        return last

    def _rows_through(self, last: int) -> Iterator[dict[str, Any]]:
        fields = {column.field for column in self.table.columns}
        for offset, found in self._read():
            # A row with only a position tells the watermark that this offset is dealt with.
            event = {"primary_key": {}, "after": None} if isinstance(found, DeadLetter) else found
            if unknown := {*event["primary_key"], *(event["after"] or ())} - fields:
                raise MessinaError(f"The stage of {self.table.name} has no column {min(unknown)}")
            where = {"kafka_topic": self.topic, "kafka_partition": self.partition}
            yield event | where | {"kafka_offset": offset}
            if offset >= last:
                return

    def _read(self) -> Iterator[tuple[int, dict[str, Any] | DeadLetter]]:
        ahead = records.read(self.kafka, self.topic, {self.partition: self.start})
        for record in islice(ahead, _LOOK_AHEAD):
            try:
                event = self.decoder.decode(record.value())
                if event["table_name"] != self.table.name.dotted:
                    raise UnreadableEventError("The record is an event of another table")
            except UnreadableEventError as error:
                yield record.offset() or 0, self._letter(record, error)
            else:
                yield record.offset() or 0, event

    def _letter(self, record: Message, error: UnreadableEventError) -> DeadLetter:
        key = record.key()
        return DeadLetter(
            table_name=self.table.name.dotted,
            queue=SINK_QUEUE,
            original_topic=self.topic,
            kafka_partition=self.partition,
            kafka_offset=record.offset(),
            key=None if key is None else key[:_KEPT_BYTES].decode(errors="replace"),
            record=(record.value() or b"")[:_KEPT_BYTES],
            exception_class=type(error).__name__,
            error=str(error),
            stacktrace="".join(traceback.format_exception(error)),
        )


class SinkRestarter:
    def __init__(self, settings: Settings, connect: Connect) -> None:
        self._settings, self._connect = settings, connect
        self._looks: dict[TableName, tuple[float, int]] = {}
        self._failed: dict[TableName, tuple[int, float]] = {}

    def turn(self, declared: TableSettings) -> bool:
        """Restart what needs it, and raise the cause unless that is dealt with."""
        self._heal_sink(table := declared.name)
        if declared.capture == "connector":
            source = self._connect.status(names.source(table))
            if source and source.failures:
                self._connect.restart_failed(names.source(table))
                raise MessinaError(f"The connector failed and was restarted: {source.failures[0]}")
        return False

    def _heal_sink(self, table: TableName) -> None:
        name = names.sink(table)
        status = self._connect.status(name)
        if status is None:
            raise MessinaError(f"Connect has no connector {name}", APPLY_TABLES)
        if status.running and not self._is_stuck(table):
            self._failed.pop(table, None)
            return
        self._looks.pop(table, None)
        if status.running:
            self._connect.restart(name)
            raise MessinaError(
                "The sink stopped reading its topic and was restarted",
                "If that happens again, restart the registry.",
            )
        if status.failures:
            has_survivors = "RUNNING" in status.tasks
            if has_survivors and self._may_spread(table, len(status.failures)):
                raise MessinaError(f"A task of the sink failed: {status.failures[0]}")
            self._failed.pop(table, None)
            dealt_with = not has_survivors and _set_aside_unreadable(self._settings, table)
            self._connect.restart_failed(name)
            if not dealt_with:
                raise MessinaError(f"The sink failed and was restarted: {status.failures[0]}")

    def _may_spread(self, table: TableName, failures: int) -> bool:
        """A bad record goes to each task in turn, and can be passed only once none is left."""
        if self._failed.get(table, (0, 0.0))[0] != failures:
            self._failed[table] = failures, time.monotonic() + _LOOK_SECONDS
        return time.monotonic() < self._failed[table][1]

    def _is_stuck(self, table: TableName) -> bool:
        """A task that hangs stays RUNNING, but leaves its group after max.poll.interval.ms."""
        due, absences = self._looks.setdefault(table, (time.monotonic() + _LOOK_SECONDS, 0))
        if time.monotonic() > due:
            absences = absences + 1 if self._is_absent(table) else 0
            self._looks[table] = time.monotonic() + _LOOK_SECONDS, absences
        return absences >= _ABSENCES

    def _is_absent(self, table: TableName) -> bool:
        group = names.of(self._settings.kafka).sink_group(table)
        try:
            return not self._groups.has_members(group)
        except UnavailableError:  # no fault of the sink's, and capture reports it
            return False

    @cached_property
    def _groups(self) -> Groups:
        return Groups(need(self._settings.kafka, "kafka"))
