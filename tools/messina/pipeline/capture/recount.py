"""Counting a stretch of the log again, and finding the writes in it that the topic lacks."""

import sqlite3
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from messina.clients.kafka import records, topics
from messina.clients.kafka.framing import correlation_id_of
from messina.clients.scylla.cdc import Generations
from messina.clients.scylla.raw import RawQuery, RawSession
from messina.clients.scylla.timeuuid import last_before, microseconds
from messina.core.errors import DataError
from messina.model import clock
from messina.model.audit import Tally
from messina.model.checkpoint import Slice
from messina.model.event import Event
from messina.model.table import Table
from messina.pipeline.capture.arrival import TTL_LEFT, Arrivals
from messina.pipeline.capture.log_reader import WINDOW, LogReader, as_list, in_batches
from messina.pipeline.capture.shared import Shared

_ROWS_PER_COUNT = 100_000  # far fewer than a node can count before it gives up
_STREAMS_PER_PAGE, _KEYS_PER_PAGE = 100, 5000
_DOUBT = 60 * clock.SECOND
"""More than any two of the clocks differ."""


class TopicExpiredError(DataError):
    """The log has late writes, and the topic can no longer say which they are."""

    def __init__(self, rows: int) -> None:
        super().__init__("writes landed after their neighbours had left the topic")
        self.rows = rows


@dataclass
class Recount:
    """For one slice, one shape of its table, and one consistency level."""

    shared: Shared
    session: RawSession
    part: Slice
    table: Table
    topic: str
    log_ttl: int

    def late_writes(
        self, tally: Tally, since: int, split: int
    ) -> Generator[list[Event], None, int | None]:
        """Yield the events of each, and return how many of the tally's rows are then published.

        A write from before `since` is the backfill's, unless it landed late. `split` makes each
        count that many times smaller.
        """
        if not tally.can_be_counted(self.session.cql.clock.now(), self.log_ttl * clock.SECOND):
            yield from self._among_expiring(tally, since)
            return None
        counts = self._count(tally, split)
        if not counts or counts.total() == tally.rows:
            return counts.total()
        if not self._topic_reaches(tally.start):
            raise TopicExpiredError(counts.total())
        rows = 0
        with closing(self._published(tally.start, tally.published_until)) as published:
            for write in self._reader.writes(sorted(counts), tally.start, tally.end):
                rows += write.rows
                if events := [event for event in write.events if not _has(published, event)]:
                    yield events
        return rows

    def _count(self, tally: Tally, split: int) -> Counter[bytes]:
        """By stream. A scan needs no list of them, but it opens every SSTable for each.

        So the first recount goes by the list of vnodes' streams, which a quorum vouches for.
        """
        pieces = (tally.rows or 0) * self.part.count // _ROWS_PER_COUNT + 1
        pieces *= split if tally.is_settled else 1  # only joined tallies can be that uneven
        cuts = [tally.start + (tally.end - tally.start) * n // pieces for n in range(pieces + 1)]
        windows = list(pairwise(map(last_before, cuts)))
        if tally.is_settled or self._generations.has_tablets:
            answers = self._count_all.each(windows, 1)
        else:
            listed = self._generations.between(tally.start, tally.end)
            batches, throttle = (
                in_batches(list(filter(self.part.has, listed))),
                self.shared.throttle,
            )
            runs = ((as_list(batch, throttle), *window) for window in windows for batch in batches)
            answers = self._count_some.each(runs, 2)
        counts = Counter[bytes]()
        for stream, count in (row for rows in answers for row in rows):
            if stream and count and self.part.has(stream):
                counts[stream] += int.from_bytes(count, "big")
        return counts

    def _among_expiring(self, tally: Tally, since: int) -> Iterator[list[Event]]:
        """No count holds here, so each row is judged by when it landed."""
        if not self.log_ttl:
            return
        checked, streams, first, last = tally.checked_at - _DOUBT, set(), tally.end, tally.start

        def is_new(stamp: int, landed: int | None) -> bool:
            return landed >= checked if landed else stamp >= max(since, checked)

        for stream, stamp, landed in self._landings(tally):
            if is_new(stamp, landed) and self.part.has(stream):
                streams.add(stream)
                first, last = min(first, stamp), max(last, stamp)
        if not streams:
            return
        # From their timestamps on: a change of the log's TTL makes an old row look new.
        with closing(self._published(min(first, checked), clock.now())) as published:
            for write in self._reader.writes(sorted(streams), first, last + 1):
                new = (e for e in write.events if is_new(e["commit_timestamp"], e["arrived_at"]))
                if events := [event for event in new if not _has(published, event)]:
                    yield events

    def _landings(self, tally: Tally) -> Iterator[tuple[bytes, int, int | None]]:
        arrivals = Arrivals(self.session.cql.clock, self.log_ttl)
        arrivals.set_clock()
        window = last_before(tally.start), last_before(tally.end)
        for pages in self._list_all.each_in_pages([window], 1):
            for page in pages:
                for stream, written, ttl_left in page.rows:
                    stamp = microseconds(written or b"")
                    yield stream or b"", stamp, arrivals.of(stamp, ttl_left, page)

    def _topic_reaches(self, moment: int) -> bool:
        kept = int(topics.effective_config(self.shared.admin, self.topic)["retention.ms"])
        return kept < 0 or moment > clock.ago(kept / 1000)

    def _published(self, first: int, last: int) -> sqlite3.Connection:
        """The ids that went to the topic between these times. Hours of them spill to disk."""
        admin, topic = self.shared.admin, self.topic
        starts = topics.offsets_since(admin, topic, (first - _DOUBT) // 1000)
        # Not the committed ends, which an open transaction holds back.
        later = topics.offsets_since(admin, topic, (last + 5 * _DOUBT) // 1000)
        ends = topics.ends(admin, topic) | later
        ids = sqlite3.connect("")
        ids.execute("CREATE TABLE ids (id text PRIMARY KEY) WITHOUT ROWID")
        with closing(records.read(self.shared.kafka, topic, starts, ends=ends)) as found:
            rows = ((correlation_id_of(record.value() or b""),) for record in found)
            ids.executemany("INSERT OR IGNORE INTO ids VALUES (?)", rows)
        return ids

    @cached_property
    def _reader(self) -> LogReader:
        return LogReader(self.session, self.table, self.shared.throttle, self.log_ttl)

    @cached_property
    def _generations(self) -> Generations:
        return Generations(self.session.cql, self.table.name)

    @cached_property
    def _count_some(self) -> RawQuery:
        where = f'"cdc$stream_id" IN ? AND {WINDOW} GROUP BY "cdc$stream_id"'
        return self._prepare(["count(*)"], where, _STREAMS_PER_PAGE + 1)

    @cached_property
    def _count_all(self) -> RawQuery:
        where = f'{WINDOW} GROUP BY "cdc$stream_id" ALLOW FILTERING'
        return self._prepare(["count(*)"], where, _STREAMS_PER_PAGE)

    @cached_property
    def _list_all(self) -> RawQuery:
        return self._prepare(['"cdc$time"', TTL_LEFT], f"{WINDOW} ALLOW FILTERING", _KEYS_PER_PAGE)

    def _prepare(self, selected: Sequence[str], where: str, page_rows: int) -> RawQuery:
        columns, log = ", ".join(['"cdc$stream_id"', *selected]), self.table.name.cdc_log.cql
        return self.session.prepare(f"SELECT {columns} FROM {log} WHERE {where}", page_rows, 40)


def _has(published: sqlite3.Connection, event: Event) -> bool:
    found = published.execute("SELECT 1 FROM ids WHERE id = ?", [event["correlation_id"]])
    return found.fetchone() is not None
