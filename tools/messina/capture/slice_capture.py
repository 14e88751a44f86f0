"""Capturing one slice of one table, window after window."""

import logging
import time
from dataclasses import replace
from threading import Event as Flag
from uuid import UUID

from messina.capture.log_reader import LogReader
from messina.config.settings import Settings, need
from messina.errors import MessinaError
from messina.kafka.checkpoints import CheckpointReader
from messina.kafka.events import EventEncoder, SlicePublisher
from messina.kafka.registry import Registry
from messina.model import clock
from messina.model.checkpoint import Checkpoint, Partway, Slice
from messina.model.row_keys import split_ring
from messina.model.table import Table
from messina.postgres.connection import connect
from messina.scylla.cdc import Generations, read_cdc_options
from messina.scylla.raw import RawSession
from messina.scylla.schema import read_schema_version, read_table
from messina.stage import backfills, catalog, migrate, progress

_BUSY_SECONDS, _IDLE_SECONDS = 0.3, 1.0
# Streams are read one after another, so in a longer window the last could expire meanwhile.
_LONGEST_WINDOW = 600 * clock.SECOND
_SECONDS_PER_TRANSACTION = 2.0
_USUAL_LOG_TTL = "86400"

_log = logging.getLogger(__name__)


class LogIncompleteError(MessinaError):
    """The table takes writes that its log does not show in full."""


class SliceCapture:
    """Holds nothing that the last checkpoint does not. After an error, make another."""

    def __init__(self, settings: Settings, session: RawSession, part: Slice) -> None:
        self._settings = settings
        self._postgres = need(settings.postgres, "postgres")
        self._cql = session.cql
        self._session = session
        self._slice = part
        self._schema_version: UUID | None = None
        self._table: Table | None = None
        self._follow_schema()
        kafka = need(settings.kafka, "kafka")
        # In this order: once the last owner is fenced off, its checkpoint can no longer move.
        self._publisher = SlicePublisher(kafka, part)
        with CheckpointReader(kafka) as reader:
            self._checkpoint = reader.latest(str(part)) or self._first_checkpoint()

    def __enter__(self) -> "SliceCapture":
        return self

    def __exit__(self, *_: object) -> None:
        self._publisher.abort()

    def capture_window(self, stop: Flag) -> float:
        """Publish the next window, and return the seconds to leave before the one after."""
        began = time.monotonic()
        settled = clock.ago(self._settings.capture.confidence_window)
        # After choosing the window's end: any column written in the window is known by now.
        self._follow_schema()
        self._skip_expired_log(settled)
        start, partway = self._checkpoint.time, self._checkpoint.partway
        generation = self._generations.at(start)
        end = min(settled, start + _LONGEST_WINDOW, generation.end or settled)
        end = partway.window_end if partway else end
        if end <= start:
            return _BUSY_SECONDS
        first, last = split_ring(self._slice.count)[self._slice.index]
        streams = [
            stream
            for stream in generation.streams
            if first <= int.from_bytes(stream[:8], "big", signed=True) <= last
        ]
        published = self._publish(streams, end, stop)
        pause = 0 if end < settled else _BUSY_SECONDS if published else _IDLE_SECONDS
        pause = max(pause, len(streams) / self._settings.capture.max_reads_per_second)
        return began + pause - time.monotonic()

    def _publish(self, streams: list[bytes], end: int, stop: Flag) -> bool:
        publisher, encoder, checkpoint = self._publisher, self._encoder, self._checkpoint
        published = False
        commit_by = time.monotonic() + _SECONDS_PER_TRANSACTION
        writes = self._reader.writes(streams, checkpoint.time, end, checkpoint.partway)
        for stream, written, events in writes:
            for event in events:
                publisher.send(encoder.key(event), encoder.value(event))
                published = True
            if time.monotonic() > commit_by:
                partway = Partway(end, stream.hex(), written.hex())
                self._checkpoint = publisher.commit(replace(checkpoint, partway=partway))
                commit_by = time.monotonic() + _SECONDS_PER_TRANSACTION
                if stop.is_set():
                    return published
        self._checkpoint = publisher.commit(Checkpoint(end, checkpoint.offsets))
        return published

    def _first_checkpoint(self) -> Checkpoint:
        name = self._slice.table
        with connect(self._postgres) as db:
            return Checkpoint(progress.watermark(db, name) or catalog.read(db, name).capture_from)

    def _follow_schema(self) -> None:
        version = read_schema_version(self._cql)
        if version == self._schema_version:
            return
        name = self._slice.table
        table = read_table(self._cql, name)
        options = read_cdc_options(self._cql, name) or {}
        if options.get("enabled") != "true" or options.get("delta", "full") != "full":
            self._resync()
            raise LogIncompleteError(
                f"CDC is off on {name}, or logs keys only",
                "Unless a restore is running, site.yml --tags tables switches it on; the table is"
                " then read again.",
            )
        self._log_ttl = int(options.get("ttl", _USUAL_LOG_TTL))
        if table != self._table:
            # The stage first: the sink fails on a field that has no column.
            with connect(self._postgres) as db:
                migrate.require_current(db)
                catalog.follow(db, table)
            with Registry(need(self._settings.registry, "registry")) as registry:
                self._encoder = EventEncoder(registry, table)
            self._reader = LogReader(self._session, table)
            self._generations = Generations(self._cql, name)
            self._table = table
        self._schema_version = version

    def _skip_expired_log(self, settled: int) -> None:
        if self._log_ttl and self._checkpoint.time < clock.ago(self._log_ttl):
            _log.error(
                "CDC log expired: %s was last captured at %s, longer ago than its log keeps writes."
                " The table will be read again; its history lacks the changes in between.",
                self._slice.table,
                clock.as_datetime(self._checkpoint.time).isoformat(timespec="seconds"),
            )
            self._resync()
            self._checkpoint = Checkpoint(settled, self._checkpoint.offsets)

    def _resync(self) -> None:
        with connect(self._postgres) as db:
            backfills.request_resync(db, self._slice.table)
