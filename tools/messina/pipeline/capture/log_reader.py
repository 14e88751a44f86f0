"""Reading a window of time from the streams of a CDC log."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from messina.clients.scylla.raw import RawRow, RawSession, TimedPage
from messina.clients.scylla.timeuuid import last_before, microseconds
from messina.core.waiting import Throttle
from messina.model import framing
from messina.model.checkpoint import Partway
from messina.model.event import Event
from messina.model.names import quote
from messina.model.table import Table
from messina.model.types import parse_type
from messina.pipeline.capture.arrival import TTL_LEFT, Arrivals
from messina.pipeline.capture.log_rows import TIME, LogRows

WINDOW = '"cdc$time" > ? AND "cdc$time" <= ?'
_PAGE_ROWS = 250
_STREAMS_IN_FLIGHT, _BATCHES_IN_FLIGHT = 8, 4
_STREAMS_PER_BATCH = 100  # ScyllaDB's default max_partition_key_restrictions_per_query
_FEW_ROWS = 16
_BATCH_ROWS, _BATCH_BYTES = _FEW_ROWS * _STREAMS_PER_BATCH, 4 * 2**20
_STREAM_IDS = parse_type("list<blob>")
_TTL_LEFT, _STREAM = -2, -1

_Read = tuple[RawRow, TimedPage]


class Write(NamedTuple):
    """The rows of a stream that share a `cdc$time`."""

    stream: bytes
    time: bytes
    rows: int
    events: Iterable[Event]


def in_batches(streams: Sequence[bytes]) -> list[Sequence[bytes]]:
    firsts = range(0, len(streams), _STREAMS_PER_BATCH)
    return [streams[first : first + _STREAMS_PER_BATCH] for first in firsts]


def as_list(streams: Sequence[bytes], throttle: Throttle) -> bytes:
    """The value of `IN ?`, once it is the turn of that many reads."""
    time.sleep(throttle.book(len(streams)))
    return framing.join(_STREAM_IDS, streams)


class LogReader:
    """Given the log's TTL, it also tells when each write landed."""

    def __init__(
        self, session: RawSession, table: Table, throttle: Throttle, log_ttl: int = 0
    ) -> None:
        self._rows = LogRows(table)
        self._throttle = throttle
        self._arrivals = Arrivals(session.cql.clock, log_ttl)
        self._busy: set[bytes] = set()
        columns = ", ".join([*map(quote, self._rows.columns), TTL_LEFT, '"cdc$stream_id"'])
        select = f'SELECT {columns} FROM {table.name.cdc_log.cql} WHERE "cdc$stream_id"'
        self._one = session.prepare(f"{select} = ? AND {WINDOW}", _PAGE_ROWS)
        # No PER PARTITION LIMIT: on some of a log's SSTables, ScyllaDB fails every such read.
        self._many = session.prepare(f"{select} IN ? AND {WINDOW}", _PAGE_ROWS)

    def writes(
        self, streams: Sequence[bytes], start: int, end: int, partway: Partway | None = None
    ) -> Iterator[Write]:
        """Yield each write from `start` until before `end`, and now and then one of no rows.

        A write is never split, so a checkpoint after one cannot fall inside a batch.
        """
        after, through = last_before(start), last_before(end)
        self._arrivals.set_clock()
        if partway and (current := bytes.fromhex(partway.stream)) in streams:
            yield from self._writes([current], {}, bytes.fromhex(partway.after), through)
            streams = streams[streams.index(current) + 1 :]
        # Most streams have few rows in a window, or none, and one request can read many such.
        batches = in_batches(streams)
        quiet = [[stream for stream in batch if stream not in self._busy] for batch in batches]
        runs = ((as_list(some, self._throttle), after, through) for some in quiet if some)
        answers = self._many.each_in_pages(runs, _BATCHES_IN_FLIGHT)
        for batch, some in zip(batches, quiet, strict=True):
            whole = _read_whole(some, next(answers)) if some else {}
            yield from self._writes(batch, whole, after, through)
            yield Write(batch[-1], through, 0, ())

    def _writes(
        self, streams: Sequence[bytes], whole: dict[bytes, list[_Read]], after: bytes, last: bytes
    ) -> Iterator[Write]:
        """Any stream that is not among the `whole` ones is read by itself."""
        if others := [stream for stream in streams if stream not in whole]:
            time.sleep(self._throttle.book(len(others)))
        answers = self._one.each_in_pages(((s, after, last) for s in others), _STREAMS_IN_FLIGHT)
        for stream in streams:
            count = 0
            reads = whole[stream] if stream in whole else _rows_of(next(answers))
            for written, together in groupby(reads, lambda read: read[0][TIME] or b""):
                rows, pages = zip(*together, strict=True)
                count += len(rows)
                landed = self._arrivals.of(microseconds(written), rows[0][_TTL_LEFT], pages[0])
                yield Write(stream, written, len(rows), self._rows.events(stream, rows, landed))
            (self._busy.add if count >= _FEW_ROWS else self._busy.discard)(stream)


def _rows_of(pages: Iterable[TimedPage]) -> Iterator[_Read]:
    return ((row, page) for page in pages for row in page.rows)


def _read_whole(asked: Sequence[bytes], pages: Iterable[TimedPage]) -> dict[bytes, list[_Read]]:
    """Each stream's rows. No stream's, if they are too many to hold."""
    found: dict[bytes, list[_Read]] = {stream: [] for stream in asked}
    size = 0
    for count, (row, page) in enumerate(_rows_of(pages)):
        found[row[_STREAM] or b""].append((row, page))
        size += sum(map(len, filter(None, row)))
        if count > _BATCH_ROWS or size > _BATCH_BYTES:
            return {}
    return found
