"""Reading a window of time from the streams of a CDC log."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from messina.capture.log_rows import TIME, LogRows
from messina.model.checkpoint import Partway
from messina.model.event import Event
from messina.model.names import quote
from messina.model.table import Table
from messina.scylla.raw import RawSession
from messina.scylla.timeuuid import last_before

_PAGE_ROWS = 1000
_STREAMS_IN_FLIGHT = 16


class LogReader:
    def __init__(self, session: RawSession, table: Table) -> None:
        self._rows = LogRows(table)
        self._query = session.prepare(
            f"SELECT {', '.join(map(quote, self._rows.columns))} FROM {table.name.cdc_log.cql}"
            ' WHERE "cdc$stream_id" = ? AND "cdc$time" > ? AND "cdc$time" <= ?',
            _PAGE_ROWS,
        )

    def writes(
        self, streams: Sequence[bytes], start: int, end: int, partway: Partway | None
    ) -> Iterator[tuple[bytes, bytes, Iterator[Event]]]:
        """Yield the stream, `cdc$time` and events of each write from `start` until before `end`.

        A write is never split, so a checkpoint after one cannot fall inside a batch.
        """
        after = dict.fromkeys(streams, last_before(start))
        if partway:
            current = bytes.fromhex(partway.stream)
            after = {stream: time for stream, time in after.items() if stream >= current}
            after[current] = bytes.fromhex(partway.after)
        through = last_before(end)
        runs = ((stream, time, through) for stream, time in after.items())
        for stream, rows in zip(after, self._query.each(runs, _STREAMS_IN_FLIGHT), strict=True):
            for time, write in groupby(rows, itemgetter(TIME)):
                yield stream, time, self._rows.events(stream, list(write))
