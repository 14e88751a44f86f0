"""Finding what differs between one kind of a table's rows and the replica, by day or whole."""

from collections.abc import Callable, Iterator, Sequence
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
from messina.pipeline.compare import cells, workers
from messina.pipeline.compare.cells import Key
from messina.pipeline.compare.extraction import extracted
from messina.pipeline.compare.kernel import new_hasher
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.compare.sweep import Lane, Suspect, Sweep
from messina.pipeline.compare.window import Window
from messina.pipeline.scan.changes import Changes, Day
from messina.pipeline.scan.ranges import Pace

_LANES = 8
_SUSPECTS_AT_ONCE = 500


@dataclass
class Comparison:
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
        self, cql: Cql, postgres: PostgresSettings, pace: Pace, *, every_row: bool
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
            query = session.prepare(range_statement(shape, narrowed=bool(between)), pace.page_rows)
            # Under another seed, no row has a twin.
            hasher = replace(hasher, seed=hasher.seed ^ every_row)
            sweep = Sweep(query, hasher, runs, pool, between)
            for days, lanes in self._scans():
                with closing(Changes(shape)) as changes:
                    for step in sweep.steps(lanes):
                        while some := list(islice(step.suspects, _SUSPECTS_AT_ONCE)):
                            self._keep(changes, some, set(days))
                        self.rest(pace.throttle.book(step.source_rows))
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
