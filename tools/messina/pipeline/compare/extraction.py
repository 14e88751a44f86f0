"""Reading a whole PostgreSQL table, as of one instant, into sorted runs."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from messina.clients.postgres import copying
from messina.clients.postgres.connection import Connection, connect, value
from messina.clients.postgres.sql import literal
from messina.config.services import PostgresSettings
from messina.pipeline.compare.hashing import Hasher, SortedRun
from messina.pipeline.compare.runs import Runs
from messina.pipeline.compare.workers import Workers

_MOST_PAGES, _FEWEST_PAGES = 2048, 128
"""Of 8 kB, for one run. They bound its rows, and so a worker's memory."""
_ONE_INSTANT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"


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
        records = b"".join(map(hasher.records, copying.batches(db, query)))
    return hasher.sort(records)
