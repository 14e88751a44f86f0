"""Reading a whole PostgreSQL table, as of one instant, into sorted runs."""

import selectors
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus

from messina.clients.postgres.connection import Connection, connect, value
from messina.clients.postgres.sql import literal
from messina.config.services import PostgresSettings
from messina.pipeline.compare.hashing import Hasher, SortedRun
from messina.pipeline.compare.runs import Runs
from messina.pipeline.compare.workers import Workers

_MOST_PAGES, _FEWEST_PAGES = 2048, 128
"""Of 8 kB, for one run. They bound its rows, and so a worker's memory."""
_ONE_INSTANT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_BATCH_BYTES = 2**18
_SILENCE_SECONDS = 1800


@contextmanager
def extracted(
    db: Connection,
    postgres: PostgresSettings,
    hasher: Hasher,
    workers: Workers,
    where: str = "true",
    watch: Callable[[float], None] = lambda _: None,
) -> Iterator[Runs]:
    """`where` is a condition on the alias `mirror`. `watch` is told the share that is done."""
    mirror = hasher.mirror
    query = f"SELECT {mirror.selected} FROM {mirror.relation} AS mirror WHERE ({where})"
    with Runs(len(mirror.key)) as runs, ThreadPoolExecutor(workers.count) as threads:
        # Threads spare each run its passage through a pipe.
        pool = workers.pool if hasher.needs_the_interpreter else threads
        with db.transaction():
            db.execute(_ONE_INSTANT)
            db.execute("SET LOCAL idle_in_transaction_session_timeout = '1h'")
            # Its lock keeps the rows in their pages. A policy that would hide some is an error.
            db.execute(f"SET LOCAL row_security = off; {query} LIMIT 0")
            snapshot = value(db, "SELECT pg_export_snapshot()")
            parts = _cut_up(db, mirror.relation, workers.count)
            running: deque[Future[SortedRun]] = deque()
            for done in range(len(parts)):
                for part in parts[done + len(running) : done + workers.count + 1]:
                    task = (postgres, snapshot, hasher, f"{query} AND {part}")
                    running.append(pool.submit(_read_run, *task))
                runs.add(running.popleft().result())
                db.execute("SELECT")  # so that the transaction is not idle
                watch((done + 1) / len(parts))
        yield runs


def _cut_up(db: Connection, relation: str, workers: int) -> list[str]:
    """A range of pages is that range of each partition, so with many it is narrower."""
    ((pages, tables),) = db.execute(
        """WITH RECURSIVE family(member) AS (
            SELECT $1::regclass::oid
            UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
        )
        SELECT max(size) / current_setting('block_size')::integer, count(*) FILTER (WHERE size > 0)
        FROM family, pg_relation_size(member) AS size""",
        [relation],
    )
    step = min(max(pages // (2 * workers) + 1, _FEWEST_PAGES), _MOST_PAGES // (tables or 1) + 1)
    return [
        f"mirror.ctid >= '({first},0)' AND mirror.ctid < '({first + step},0)'"
        for first in range(0, pages, step)
    ]


def _read_run(postgres: PostgresSettings, snapshot: str, hasher: Hasher, query: str) -> SortedRun:
    with connect(postgres) as db, db.transaction():
        db.execute(f"{_ONE_INSTANT}; SET TRANSACTION SNAPSHOT {literal(snapshot)}")
        records = b"".join(map(hasher.records, copy_batches(db, query)))
    return hasher.sort(records)


def copy_batches(db: Connection, query: str) -> Iterator[bytes]:
    """Whole rows in COPY's binary form, twice as fast as by psycopg's own iterator.

    `db` is of no further use unless all are taken.
    """
    link = db.pgconn
    started = link.exec_(f"COPY ({query}) TO STDOUT BINARY".encode())
    if started.status != ExecStatus.COPY_OUT:
        raise error_from_result(started)
    batch, skip, take = bytearray(), _HEADER_BYTES, link.get_copy_data
    with selectors.DefaultSelector() as readable:
        readable.register(link.socket, selectors.EVENT_READ)
        while True:
            size, message = take(1)
            while size > _TRAILER_BYTES:
                batch += message
                size, message = take(1)
            if size < 0:
                break
            if len(batch) > _BATCH_BYTES:
                yield bytes(batch[skip:])
                batch, skip = bytearray(), 0
            if size == 0:
                _receive(db, readable)
    while result := link.get_result():
        if result.status != ExecStatus.COMMAND_OK:
            raise error_from_result(result)
    if len(batch) > skip + _TRAILER_BYTES:  # without rows, header and trailer come as one
        yield bytes(batch[skip:])


def _receive(db: Connection, readable: selectors.BaseSelector) -> None:
    if not readable.select(_SILENCE_SECONDS):
        raise psycopg.OperationalError("it fell silent in the middle of a table")
    db.pgconn.consume_input()
