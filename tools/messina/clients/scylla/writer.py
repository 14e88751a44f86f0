"""Many small writes that may be repeated, sent as unlogged batches."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from cassandra import ConsistencyLevel
from cassandra.query import BatchStatement, BatchType

from messina.clients.scylla.cql import Cql, translated_errors
from messina.clients.scylla.pages import prepare_for_bytes
from messina.core.errors import UnavailableError
from messina.core.retry import retried

Write = tuple[str, Sequence[bytes | None]]
"""A statement, and its values as the protocol's bytes."""

# The driver takes longer over a request than over its values.
_BATCH_WRITES, _BATCH_BYTES = 32, 16 << 10
_IN_FLIGHT = 16


class Writer:
    """Every write has been acknowledged by a quorum once the `with` block has ended."""

    def __init__(self, cql: Cql) -> None:
        self._cql = cql
        self._prepared: dict[str, Any] = {}
        self._sent: deque[tuple[Any, Any]] = deque()
        self._begin_batch()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._send()
            self._settle(down_to=0)

    def add(self, write: Write) -> None:
        self.add_together([write])

    def add_together(self, writes: Sequence[Write]) -> None:
        """Those of one partition are then applied as one."""
        size = sum(len(value) for _, values in writes for value in values if value)
        if len(self._batch) >= _BATCH_WRITES or self._bytes + size > _BATCH_BYTES:
            self._send()
        for statement, values in writes:
            if statement not in self._prepared:
                session = self._cql.session
                self._prepared[statement] = prepare_for_bytes(session, statement, "QUORUM")
            self._batch.add(self._prepared[statement], values)
        self._bytes += size

    def _begin_batch(self) -> None:
        self._batch = BatchStatement(BatchType.UNLOGGED, consistency_level=ConsistencyLevel.QUORUM)
        self._bytes = 0

    def _send(self) -> None:
        if len(self._batch):
            with translated_errors():
                self._sent.append((self._batch, self._cql.session.execute_async(self._batch)))
            self._begin_batch()
            self._settle(down_to=_IN_FLIGHT)

    def _settle(self, down_to: int) -> None:
        while len(self._sent) > down_to:
            batch, reply = self._sent.popleft()
            try:
                with translated_errors():
                    reply.result()
            except UnavailableError:
                self._send_again(batch)

    @retried
    def _send_again(self, batch: Any) -> None:
        self._cql.execute(batch)
