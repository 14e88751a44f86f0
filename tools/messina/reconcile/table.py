"""Comparing a table with its replica while both are being written to."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from messina.compare.buckets import Comparison
from messina.compare.fingerprints import Fingerprints
from messina.config.settings import Settings, need
from messina.errors import InconclusiveError
from messina.model import clock
from messina.model.names import TableName
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.model.table import RowShape
from messina.postgres.connection import Connection
from messina.reconcile.report import Finding, Report
from messina.scan.replica import ReplicaRows
from messina.scan.source import SourceRows, WireKey
from messina.scylla.cql import Cql
from messina.scylla.raw import RawRow, RawSession
from messina.stage import catalog, evolution, migrate, progress

_KEYS_PER_WAIT = 50_000


def reconcile(settings: Settings, name: TableName, timeout: float) -> Report:
    """`timeout` bounds each wait for the pipeline; running out of it is inconclusive."""
    report = Report(str(name))
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        migrate.database(settings) as db,
    ):

        def catch_up() -> None:
            if blocked := progress.wait(db, name, clock.now(), timeout).blocked:
                raise InconclusiveError(blocked)

        table, session = evolution.read_source(cql, catalog.read(db, name)), RawSession(cql)
        catch_up()
        for shape in table.shapes:
            _Reconciliation(db, session, shape, report, catch_up).run()
    return report


class _Reconciliation:
    def __init__(
        self,
        db: Connection,
        session: RawSession,
        shape: RowShape,
        report: Report,
        catch_up: Callable[[], None],
    ) -> None:
        self._shape = shape
        self._report = report
        self._catch_up = catch_up
        self._fingerprints = Fingerprints(shape)
        self._source = SourceRows(session, shape, with_times=False)
        self._timed_source = SourceRows(session, shape, with_times=True)
        self._replica = ReplicaRows(db, shape)

    def run(self) -> None:
        key_length = len(self._shape.key)
        comparison = Comparison(self._fingerprints, key_length, self._scan, self._replica.scan)
        if not self._shape.static:
            self._report.rows_checked = comparison.left_rows
        for suspects in comparison.differing_keys():
            remaining = iter(suspects.items())
            while some := dict(islice(remaining, _KEYS_PER_WAIT)):
                self._confirm(some)

    def _scan(self) -> Iterator[list[Any]]:
        for page in self._source.scan(MIN_TOKEN, MAX_TOKEN):
            yield from map(self._source.wire_values, page)

    def _confirm(self, suspects: Mapping[bytes, WireKey]) -> None:
        """Lag is not damage: a difference counts only if the source held still across a wait."""
        keys = list(suspects.values())
        first = [self._state(row) for row in self._timed_source.fetch(keys)]
        self._catch_up()
        replica = dict(map(self._fingerprints.of, self._replica.fetch(keys)))
        second = map(self._state, self._timed_source.fetch(keys))
        for (name, key), before, after in zip(suspects.items(), first, second, strict=True):
            in_source, in_replica = after[0], replica.get(name)
            if in_replica == in_source:
                continue
            if before != after:
                self._report.in_flight += 1
                continue
            finding: Finding = (
                "missing" if in_replica is None else "extra" if in_source is None else "mismatch"
            )
            self._report.add(
                finding, {c.name: v for c, v in zip(self._shape.key, key, strict=True)}
            )

    def _state(self, row: RawRow | None) -> tuple[int | None, int]:
        """The row's digest, and one of its write times: they show a change that was undone."""
        if row is None:
            return None, 0
        _, digest = self._fingerprints.of(self._source.wire_values(row))
        return digest, hash(row[len(self._source.columns) :: 2])
