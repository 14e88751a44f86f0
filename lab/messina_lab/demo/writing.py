"""Writing many rows quickly."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from cassandra.concurrent import execute_concurrent
from cassandra.query import BatchStatement, BatchType

from messina.clients.scylla.cql import Cql, translated_errors

_BATCH_ROWS = 100
_BATCHES_IN_FLIGHT = 4


def write(cql: Cql, statement: str, rows: Sequence[Sequence[Any]]) -> int:
    """Run `statement` for each row, batching neighbours that share a partition."""

    def batches() -> Iterator[tuple[Any, None]]:
        for _, partition in groupby(map(prepared.bind, rows), lambda bound: bound.routing_key):
            while some := list(islice(partition, _BATCH_ROWS)):
                batch = BatchStatement(BatchType.UNLOGGED)
                batch.add_all(some, [None] * len(some))
                yield batch, None

    with translated_errors():
        prepared = cql.session.prepare(statement)
        execute_concurrent(cql.session, batches(), concurrency=_BATCHES_IN_FLIGHT)
    return len(rows)
