"""Finding what differs between one kind of a table's rows and the replica, by day or whole."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import islice

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.pages import PageSession
from messina.clients.scylla.rows import range_statement
from messina.config.services import PostgresSettings
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN, partition_prefix, split_ring, token_of
from messina.model.table import RowShape
from messina.pipeline.compare import cells, workers
from messina.pipeline.compare.cells import Key, Row
from messina.pipeline.compare.extraction import extracted
from messina.pipeline.compare.kernel import new_hasher
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.compare.sweep import Lane, Suspect, Sweep
from messina.pipeline.compare.window import Window
from messina.pipeline.scan.ranges import ScanPacing

_LANES = 8
_SUSPECTS_AT_ONCE = 500
Day = date | None
"""None in a table that is compared whole."""

_CHUNK_ROWS, _CHUNK_BYTES = 5000, 2**22


class Changes:
    """The file has no name, so it goes with the process, however that ends."""

    def __init__(self, shape: RowShape) -> None:
        self._shape = shape
        self._store = sqlite3.connect("")
        self._store.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE fresh (day TEXT, row_key BLOB, framed BLOB);
            CREATE TABLE stale (day TEXT, row_key BLOB, framed BLOB);
            CREATE INDEX fresh_days ON fresh (day);
            CREATE INDEX fresh_keys ON fresh (row_key);
            CREATE INDEX stale_days ON stale (day);
        """)

    def close(self) -> None:
        self._store.close()

    def add_fresh(self, rows: Iterable[tuple[Day, Row]]) -> None:
        """The source's rows that the replica lacks, or has otherwise."""
        self._add("fresh", rows)

    def add_stale(self, keys: Iterable[tuple[Day, Key]]) -> None:
        """The replica's rows that the source lacks, or has otherwise."""
        self._add("stale", keys)

    def growth(self, day: Day) -> int:
        """How many more rows the source has than the replica."""
        count = "(SELECT count(*) FROM {} WHERE day = :day)"
        statement = f"SELECT {count.format('fresh')} - {count.format('stale')}"
        return int(self._store.execute(statement, {"day": str(day)}).fetchone()[0])

    def moved_out(self, day: Day) -> int:
        """How many of the replica's rows the source now has in another day."""
        statement = """SELECT count(*) FROM stale WHERE day = :day
            AND EXISTS (SELECT 1 FROM fresh WHERE row_key = stale.row_key AND day <> :day)"""
        return int(self._store.execute(statement, {"day": str(day)}).fetchone()[0])

    def fresh(self, day: Day) -> Iterator[list[tuple[bytes, Row]]]:
        """Each with its row key."""
        return self._chunks("fresh WHERE day = ?", day, len(self._shape.columns))

    def unseen(self, day: Day) -> Iterator[list[tuple[bytes, Row]]]:
        """The stale keys that have no fresh row in any day."""
        which = "stale WHERE day = ? AND row_key NOT IN (SELECT row_key FROM fresh)"
        return self._chunks(which, day, len(self._shape.key))

    def _add(self, table: str, rows: Iterable[tuple[Day, Row]]) -> None:
        shape, length = self._shape, len(self._shape.key)
        self._store.executemany(
            f"INSERT INTO {table} VALUES (?, ?, ?)",
            ((str(day), cells.row_key(shape, row[:length]), cells.frame(row)) for day, row in rows),
        )

    def _chunks(self, which: str, day: Day, count: int) -> Iterator[list[tuple[bytes, Row]]]:
        chunk: list[tuple[bytes, Row]] = []
        size = 0
        for row_key, framed in self._store.execute(
            f"SELECT row_key, framed FROM {which}", [str(day)]
        ):
            chunk.append((row_key, cells.unframe(framed, count)[0]))
            if len(chunk) == _CHUNK_ROWS or (size := size + len(framed)) > _CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


@dataclass
class LoadComparison:
    db: Connection
    mirror: Mirror
    window: Window | None
    days: Sequence[date]
    rest: Callable[[float], None]
    """Is called after each page, with the seconds to leave before the next."""
    undated: int = 0
    """The rows that it passed which are in no day."""

    def count_replica(self) -> dict[Day, int]:
        if not self.window:
            return {None: self.mirror.count(self.db)}
        counted = self.db.execute(
            f"""SELECT {self.window.day_in_sql}, count(*) FROM {self.mirror.relation} AS mirror
            WHERE {self.window.among(self.days)} GROUP BY 1""",
            prepare=False,
        )
        return dict(counted.fetchall())

    def run(
        self, cql: Cql, postgres: PostgresSettings, pacing: ScanPacing, *, every_row: bool
    ) -> Iterator[tuple[Day, Changes]]:
        """Yield each day in turn. With `every_row`, equal rows count as changed too."""
        shape, window = self.mirror.shape, self.window
        hasher = new_hasher(self.mirror, [(MIN_TOKEN, MAX_TOKEN)])
        between: list[bytes] = []
        if window and window.orders_partitions(shape.table):
            between = [window.start(self.days[0]), window.start(self.days[-1] + timedelta(1))]
        with ExitStack() as stack:
            pool = stack.enter_context(workers.in_threads())
            where = window.among(self.days) if window else "true"
            runs = stack.enter_context(extracted(self.db, postgres, hasher, pool, where))
            session = stack.enter_context(PageSession(cql, "QUORUM"))
            query = session.prepare(
                range_statement(shape, narrowed=bool(between)), pacing.page_rows
            )
            # Under another seed, no row has a twin.
            hasher = replace(hasher, seed=hasher.seed ^ every_row)
            sweep = Sweep(query, hasher, runs, pool, between)
            for days, lanes in self._scans():
                with closing(Changes(shape)) as changes:
                    for step in sweep.steps(lanes):
                        while some := list(islice(step.suspects, _SUSPECTS_AT_ONCE)):
                            self._keep(changes, some, set(days))
                        self.rest(pacing.throttle.book(step.source_rows))
                    yield from ((day, changes) for day in days)

    def _scans(self) -> Iterator[tuple[Sequence[Day], list[Lane]]]:
        window = self.window
        if window and window.is_whole_partition_key(self.mirror.shape.table):
            for day in self.days:
                token = token_of(partition_prefix([window.start(day)]))
                yield [day], [Lane.over(token, token)]
        else:
            yield self.days if window else [None], [Lane.over(*s) for s in split_ring(_LANES)]

    def _keep(self, changes: Changes, suspects: Sequence[Suspect], days: set[Day]) -> None:
        window = self.window
        fresh = [(window.day(row) if window else None, row) for _, row in suspects if row]
        if window:
            self.undated += sum(day is None for day, _ in fresh)
        changes.add_fresh((day, row) for day, row in fresh if day in days)
        changes.add_stale(self._dated([key for key, row in suspects if row is None]))

    def _dated(self, keys: Sequence[Key]) -> list[tuple[Day, Key]]:
        """By the days that the replica has them in."""
        window = self.window
        if not window or window.column.is_key:
            return [(window.day(key) if window else None, key) for key in keys]
        held, shape = self.mirror.fetch(self.db, keys), self.mirror.shape
        rows = ((key, held.get(cells.row_key(shape, key))) for key in keys)
        return [(window.day(found[0].row), key) for key, found in rows if found]
