"""Reading a window of time from the streams of a CDC log."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.timeuuid import last_before
from messina.core.waiting import Throttle
from messina.model import framing
from messina.model.checkpoint import Partway
from messina.model.event import Event
from messina.model.names import quote
from messina.model.table import Table
from messina.model.types import parse_type
from messina.pipeline.capture.log_rows import TIME, LogRows

_PAGE_ROWS = 250
_STREAMS_IN_FLIGHT = 8
_STREAMS_PER_PROBE = 100  # ScyllaDB's default max_partition_key_restrictions_per_query
_STREAM_IDS = parse_type("list<blob>")

Write = tuple[bytes, bytes, Iterable[Event]]
"""A stream, a `cdc$time` in it, and the events at that time."""


class LogReader:
    def __init__(self, session: RawSession, table: Table, throttle: Throttle) -> None:
        self._rows = LogRows(table)
        self._throttle = throttle
        self._busy: set[bytes] = set()
        log, window = table.name.cdc_log.cql, '"cdc$time" > ? AND "cdc$time" <= ?'
        self._read = session.prepare(
            f"SELECT {', '.join(map(quote, self._rows.columns))} FROM {log}"
            f' WHERE "cdc$stream_id" = ? AND {window}',
            _PAGE_ROWS,
        )
        self._probe = session.prepare(
            f'SELECT "cdc$stream_id" FROM {log} WHERE "cdc$stream_id" IN ? AND {window}'
            " PER PARTITION LIMIT 1",
            _PAGE_ROWS,
            row_bytes=16,
        )

    def writes(
        self, streams: Sequence[bytes], start: int, end: int, partway: Partway | None = None
    ) -> Iterator[Write]:
        """Yield each write from `start` until before `end`, and now and then one of no events.

        A write is never split, so a checkpoint after one cannot fall inside a batch.
        """
        after, through = last_before(start), last_before(end)
        if partway and (current := bytes.fromhex(partway.stream)) in streams:
            yield from self._writes([current], bytes.fromhex(partway.after), through)
            streams = streams[streams.index(current) + 1 :]
        for first in range(0, len(streams), _STREAMS_PER_PROBE):
            some = streams[first : first + _STREAMS_PER_PROBE]
            yield from self._writes(self._worth_reading(some, after, through), after, through)
            yield some[-1], through, ()

    def _worth_reading(self, streams: Sequence[bytes], after: bytes, through: bytes) -> list[bytes]:
        """Most streams are empty in most windows, and one request can ask about many."""
        found = self._busy.intersection(streams)
        if quiet := [stream for stream in streams if stream not in found]:
            time.sleep(self._throttle.book(len(quiet)))
            for page in self._probe.pages([framing.join(_STREAM_IDS, quiet), after, through]):
                found.update(stream for (stream,) in page if stream)
        return [stream for stream in streams if stream in found]

    def _writes(self, streams: Sequence[bytes], after: bytes, through: bytes) -> Iterator[Write]:
        if streams:
            time.sleep(self._throttle.book(len(streams)))
        runs = ((stream, after, through) for stream in streams)
        for stream, rows in zip(streams, self._read.each(runs, _STREAMS_IN_FLIGHT), strict=True):
            self._busy.discard(stream)
            for written, write in groupby(rows, itemgetter(TIME)):
                self._busy.add(stream)
                yield stream, written, self._rows.events(stream, list(write))
