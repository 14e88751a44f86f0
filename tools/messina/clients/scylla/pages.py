"""Queries whose pages are not even cut into rows, for a scan at the server's own speed."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from cassandra import ConsistencyLevel
from cassandra.cqltypes import BytesType
from cassandra.protocol import ProtocolHandler, ResultMessage, read_int

from messina.clients.scylla.cql import Cql, translated_errors
from messina.core.errors import UnavailableError
from messina.core.retry import retried

PAGE_BYTES = 2**20
_FIRST_PAGE_ROWS = 16
_GROWTH = 20
_SHORTEST_ROW = 4


class Page(NamedTuple):
    rows: int
    data: bytes
    """Every cell of every row, each after its length."""
    cursor: bytes | None
    """Asks for the next page, in this process or another. None on the last."""


def _damaged(how: str) -> UnavailableError:
    return UnavailableError(
        f"A reply from ScyllaDB is damaged ({how})",
        "Check ScyllaDB's log, and any proxy between this host and ScyllaDB.",
    )


class CheckedProtocol(ProtocolHandler):  # type: ignore[misc]
    @classmethod
    def decode_message(cls, *arguments: Any, **named: Any) -> Any:
        """The driver hands whatever its decoding raised to the query's caller."""
        try:
            return super().decode_message(*arguments, **named)
        except Exception as error:
            raise _damaged(type(error).__name__) from error


class _UnparsedResult(ResultMessage):  # type: ignore[misc]
    def recv_results_rows(self, stream: Any, _: Any, user_types: Any, *__: Any) -> None:
        self.recv_results_metadata(stream, user_types)
        self.column_names = self.column_types = ()
        self.parsed_rows = [(read_int(stream), stream.read())]


class _UnparsedProtocol(CheckedProtocol):
    message_types_by_opcode: ClassVar[dict[int, Any]] = {
        **ProtocolHandler.message_types_by_opcode,
        ResultMessage.opcode: _UnparsedResult,
    }


def prepare_for_bytes(session: Any, statement: str, consistency: str) -> Any:
    """A read whose values are given as the protocol's bytes."""
    with translated_errors():
        prepared = session.prepare(statement)
    prepared.column_metadata = [c._replace(type=BytesType) for c in prepared.column_metadata]
    prepared.is_idempotent = True
    prepared.consistency_level = ConsistencyLevel.name_to_value[consistency]
    return prepared


class PageSession:
    def __init__(self, cql: Cql, consistency: str) -> None:
        with translated_errors():
            self._session = cql.cluster.connect()
        self._session.client_protocol_handler = _UnparsedProtocol
        self._consistency = consistency

    def __enter__(self) -> "PageSession":
        return self

    def __exit__(self, *_: object) -> None:
        self._session.shutdown()

    def prepare(self, statement: str, most_rows: int) -> "PageQuery":
        prepared = prepare_for_bytes(self._session, statement, self._consistency)
        return PageQuery(self._session, prepared, most_rows)


class PageQuery:
    """Safe between threads."""

    def __init__(self, session: Any, prepared: Any, most_rows: int) -> None:
        self._session = session
        self._prepared = prepared
        self._most_rows = most_rows
        prepared.fetch_size = min(_FIRST_PAGE_ROWS, most_rows)

    @retried
    def page(self, values: Sequence[bytes], cursor: bytes | None) -> Page:
        return self.page_at_once(values, cursor)

    def page_at_once(self, values: Sequence[bytes], cursor: bytes | None) -> Page:
        with translated_errors():
            result = self._session.execute(self._prepared, values, paging_state=cursor)
        rows, data = next(iter(result.current_rows), (-1, b""))
        if not 0 <= rows <= len(data) // _SHORTEST_ROW:  # buffers are sized by the count
            raise _damaged(f"{rows} rows in {len(data)} bytes")
        if rows:  # the protocol counts a page in rows, and memory goes by bytes
            fitting, asked = PAGE_BYTES * rows // len(data) + 1, self._prepared.fetch_size
            self._prepared.fetch_size = min(fitting, asked * _GROWTH, self._most_rows)
        return Page(rows, data, result.paging_state if result.has_more_pages else None)
