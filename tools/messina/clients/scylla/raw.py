"""Queries that take and return cells as the protocol's bytes.

That is several times faster than the driver's decoding, and loses nothing.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from threading import Lock
from typing import Any, ClassVar, NamedTuple

from cassandra.cqltypes import BytesType
from cassandra.protocol import ProtocolHandler, ResultMessage

from messina.clients.scylla.cql import Cql, FallBack, translated_errors
from messina.clients.scylla.pages import PAGE_BYTES, CheckedProtocol, PageSession, prepare_for_bytes
from messina.clients.scylla.survey import Survey
from messina.config.services import ScyllaSettings
from messina.model import clock

RawRow = tuple[bytes | None, ...]
_Values = Sequence[bytes | None]
_Sent = tuple[int, Any]

_BYTES_IN_FLIGHT = 8 * PAGE_BYTES
_SAMPLED_ROWS = 8


class TimedPage(NamedTuple):
    """The source made it between these two times, by this host's clock."""

    rows: list[RawRow]
    asked_at: int
    read_at: int


class _RawResult(ProtocolHandler.message_types_by_opcode[ResultMessage.opcode]):  # type: ignore[misc]
    @classmethod
    def read_type(cls, stream: Any, user_types: Any) -> Any:
        ResultMessage.read_type(stream, user_types)
        return BytesType


class _RawProtocol(CheckedProtocol):
    message_types_by_opcode: ClassVar[dict[int, Any]] = {
        **ProtocolHandler.message_types_by_opcode,
        ResultMessage.opcode: _RawResult,
    }


class RawSession:
    def __init__(self, cql: Cql, consistency: str = "QUORUM") -> None:
        self.cql = cql
        self._consistency = consistency
        self._fallback: FallBack | None = None
        with translated_errors():
            self._session = cql.cluster.connect()
        self._session.client_protocol_handler = _RawProtocol

    def at(self, consistency: str, or_else: str | None = None) -> "RawSession":
        """The same connections, for queries at another level."""
        other = copy(self)
        other._consistency, other._fallback = consistency, FallBack(or_else) if or_else else None
        return other

    @cached_property
    def unparsed(self) -> PageSession:
        return PageSession(self.cql, self._consistency)

    def prepare(self, statement: str, page_rows: int, row_bytes: int = 0) -> "RawQuery":
        """Without `row_bytes`, pages start small, and grow as the rows prove to be."""
        prepared = prepare_for_bytes(self._session, statement, self._consistency)
        prepared.retry_policy = self._fallback
        return RawQuery(self._session, prepared, page_rows, row_bytes)


class SharedSource:
    """One session for all of a service's threads, opened by the first that finds ScyllaDB up."""

    def __init__(self, settings: ScyllaSettings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._cql: Cql | None = None
        self._session: RawSession | None = None
        self._survey: Survey | None = None

    def __enter__(self) -> "SharedSource":
        return self

    def __exit__(self, *_: object) -> None:
        if self._cql:
            self._cql.cluster.shutdown()

    def session(self) -> RawSession:
        with self._lock:
            self._cql = self._cql or Cql(self._settings)
            self._session = self._session or RawSession(self._cql)
            return self._session

    def survey(self) -> Survey:
        """As of a second ago at most."""
        cql = self.session().cql
        with self._lock:
            self._survey = self._survey or Survey(cql)
        self._survey.refresh()
        return self._survey


class RawQuery:
    def __init__(self, session: Any, prepared: Any, most_rows: int, row_bytes: int) -> None:
        self._session = session
        self._prepared = prepared
        self._most_rows = most_rows
        self._largest_seen = 0
        self._expect(row_bytes or PAGE_BYTES)

    def pages(self, values: _Values) -> Iterator[list[RawRow]]:
        """Yield the result page by page, asking for the next while the caller works."""
        return (page.rows for page in self._pages(values, self._send(values)))

    def each(self, runs: Iterable[_Values], in_flight: int) -> Iterator[Iterator[RawRow]]:
        """Yield the rows of each run in turn, with the next few runs already under way."""
        for pages in self.each_in_pages(runs, in_flight):
            yield (row for page in pages for row in page.rows)

    def each_in_pages(
        self, runs: Iterable[_Values], in_flight: int
    ) -> Iterator[Iterator[TimedPage]]:
        sent = ((values, self._send(values)) for values in runs)
        waiting = deque(islice(sent, 1))
        while waiting:
            pages = self._pages(*waiting.popleft())
            room = min(in_flight, _BYTES_IN_FLIGHT // self._row_bytes + 1) - len(waiting)
            waiting.extend(islice(sent, max(room, 0)))
            yield pages

    def _send(self, values: _Values, paging_state: bytes | None = None) -> _Sent:
        # Without the description that PREPARE gave, the driver has the server describe each
        # result, and `_RawResult` gets to replace the types. Preparing again brings it back.
        self._prepared.update_result_metadata(None, self._prepared.result_metadata_id)
        asked_at, send = clock.now(), self._session.execute_async
        with translated_errors():
            return asked_at, send(self._prepared, values, paging_state=paging_state)

    def _pages(self, values: _Values, sent: _Sent | None) -> Iterator[TimedPage]:
        while sent is not None:
            asked_at, reply = sent
            with translated_errors():
                result = reply.result()
            self._fit_page_to(result.current_rows)
            sent = self._send(values, result.paging_state) if result.has_more_pages else None
            yield TimedPage(result.current_rows, asked_at, clock.now())

    def _fit_page_to(self, rows: Sequence[RawRow]) -> None:
        """The protocol counts a page in rows, and memory goes by bytes."""
        if sample := rows[:: -(len(rows) // _SAMPLED_ROWS + 1)]:
            largest = max(sum(len(cell) for cell in row if cell) for row in sample)
            # Large rows tend to come again, so they are forgotten slowly.
            self._largest_seen = max(largest, self._largest_seen * 9 // 10, 1)
            self._expect(self._largest_seen)

    def _expect(self, row_bytes: int) -> None:
        self._row_bytes = row_bytes
        self._prepared.fetch_size = min(PAGE_BYTES // row_bytes + 1, self._most_rows)
