"""Reading a whole PostgreSQL table, as of one instant, into sorted runs."""

import selectors
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus

from messina.clients.postgres.connection import PATIENCE, Connection, connect, value
from messina.clients.postgres.sql import literal
from messina.config.services import PostgresSettings
from messina.pipeline.compare.hashing import Hasher, SortedRun
from messina.pipeline.compare.runs import Runs
from messina.pipeline.compare.workers import Workers

_MOST_PAGES, _FEWEST_PAGES = 2048, 128
"""Of 8 kB, for one run. They bound its rows, and so a worker's memory."""
_ONE_INSTANT = """SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL row_security = off"""
"""A policy that would hide some rows is then an error."""
_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_BATCH_BYTES, _RUN_BYTES = 2**18, 2**23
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
    query = f"""SELECT {mirror.selected} FROM {mirror.relation} AS mirror
        WHERE ({where}) AND {mirror.condition}"""
    with Runs(len(mirror.key)) as runs, ThreadPoolExecutor(workers.count) as threads:
        # Threads spare each run its passage through a pipe.
        pool = Workers(workers.pool if hasher.needs_the_interpreter else threads, workers.count)
        if mirror.has_pages:
            made = _by_pages(db, postgres, hasher, pool, query, watch)
        else:
            made = _in_one_stream(postgres, hasher, pool, query)
        with closing(made):
            for run in made:
                runs.add(run)
        yield runs


def _by_pages(
    db: Connection,
    postgres: PostgresSettings,
    hasher: Hasher,
    workers: Workers,
    query: str,
    watch: Callable[[float], None],
) -> Generator[SortedRun, None, None]:
    with db.transaction():
        db.execute(_ONE_INSTANT)
        db.execute("SET LOCAL idle_in_transaction_session_timeout = '1h'")
        db.execute(f"{query} LIMIT 0")  # its lock keeps the rows in their pages
        snapshot = value(db, "SELECT pg_export_snapshot()")
        parts = _cut_up(db, hasher.mirror.relation, workers.count)
        running: deque[Future[SortedRun]] = deque()
        for done in range(len(parts)):
            for part in parts[done + len(running) : done + workers.count + 1]:
                task = (postgres, snapshot, hasher, f"{query} AND {part}")
                running.append(workers.pool.submit(_read_run, *task))
            yield running.popleft().result()
            db.execute("SELECT")  # so that the transaction is not idle
            watch((done + 1) / len(parts))


def _in_one_stream(
    postgres: PostgresSettings, hasher: Hasher, workers: Workers, query: str
) -> Generator[SortedRun, None, None]:
    """A view cannot be cut up, so only the hashing is shared."""
    running: deque[Future[SortedRun]] = deque()
    batches: list[bytes] = []
    with connect(postgres) as db:
        db.execute(f"BEGIN; {_ONE_INSTANT}; {PATIENCE}")
        for batch in copy_batches(db, query):
            batches.append(batch)
            if sum(map(len, batches)) > _RUN_BYTES:
                running.append(workers.pool.submit(_make_run, hasher, batches))
                batches = []
            if len(running) > workers.count:
                yield running.popleft().result()
    running.append(workers.pool.submit(_make_run, hasher, batches))
    yield from (future.result() for future in running)


def _make_run(hasher: Hasher, batches: list[bytes]) -> SortedRun:
    return hasher.sort(b"".join(map(hasher.records, batches)))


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
