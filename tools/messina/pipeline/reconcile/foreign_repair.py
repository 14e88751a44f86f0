"""Repairing a table that another tool fills, by writes that yield to any of that tool's."""

from collections.abc import Iterator, Sequence

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable

from messina.clients.postgres.connection import reason
from messina.clients.postgres.sql import commas, identifier, literal
from messina.core.errors import MessinaError
from messina.model.names import spell
from messina.pipeline.compare import cells
from messina.pipeline.reconcile import repair_log
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.repair_log import RepairAttempt
from messina.pipeline.reconcile.row_pairs import RowPair, RowPairReader

_CHANGED = "The row has changed since it was last seen; reconcile again"
_ROWS_PER_TRANSACTION = 50  # past 64 savepoints, every other session's reads slow down
_FOLLOW_UPS = 3
_REFUSALS = (psycopg.DataError, psycopg.IntegrityError, psycopg.errors.RaiseException)


class _ChangedError(Exception):
    pass


class ForeignRepair:
    def __init__(self, pair_reader: RowPairReader) -> None:
        self._pair_reader = pair_reader
        self._mirror = pair_reader.mirror
        self._db = pair_reader.copy.db

    def consider(self, attempt: RepairAttempt) -> None:
        """Only what was confirmed is repaired. Any other difference may be the tool's lag."""
        if attempt.pair.evidence(attempt.entry.places) != attempt.entry.evidence:
            attempt.action, attempt.error = "skip", _CHANGED

    def fix(self, attempts: Sequence[RepairAttempt]) -> None:
        self._spare_altered_keys(attempts)
        for start in range(0, len(attempts), _ROWS_PER_TRANSACTION):
            some = attempts[start : start + _ROWS_PER_TRANSACTION]
            for _ in range(1 + _FOLLOW_UPS):
                if not (some := self._overtaken(self._write_all(some))):
                    break

    def verify(self, attempts: Sequence[RepairAttempt]) -> None:
        """Each write has checked what it left."""

    def _spare_altered_keys(self, attempts: Sequence[RepairAttempt]) -> None:
        """A row whose key PostgreSQL rounded is missing under one key, and extra under another."""
        lossy = [stored.place.name for stored in self._mirror.key if stored.may_alter]
        extra = [attempt for attempt in attempts if attempt.pair.source is None]
        if lossy and extra and not Log(self._pair_reader.copy, self._mirror).proves_none_missing():
            for attempt in extra:
                attempt.error = (
                    f"The type of {spell(lossy[0])} can alter a key, so extra rows are deleted only"
                    " after one run over the whole table, and once no row is missing"
                )

    def _write_all(
        self, attempts: Sequence[RepairAttempt]
    ) -> list[tuple[RepairAttempt, list[str]]]:
        """Commit those whose source rows are still the same, and return each with its versions."""
        while True:
            with self._db.transaction() as transaction:
                # Shorter than it takes to detect a deadlock, which the other tool might lose.
                self._db.execute("SET LOCAL lock_timeout = '200ms'; SET CONSTRAINTS ALL IMMEDIATE")
                tried = [(a, self._try(a)) for a in attempts if not a.error]
                written = [(attempt, versions) for attempt, versions in tried if not attempt.error]
                rows = self._pair_reader.read_source([attempt.entry.key for attempt, _ in written])
                moved = [
                    attempt
                    for (attempt, _), row in zip(written, rows, strict=True)
                    if not _is_the_same(attempt, row)
                ]
                if not moved:
                    repair_log.record(self._db, attempts)
                    return written
                for attempt in moved:
                    attempt.action, attempt.query, attempt.error = "skip", None, _CHANGED
                raise psycopg.Rollback(transaction)

    def _overtaken(self, written: Sequence[tuple[RepairAttempt, list[str]]]) -> list[RepairAttempt]:
        """The tool cannot see a write before it commits, so its DELETE could pass one by."""
        pairs = self._pair_reader.read([attempt.entry.key for attempt, _ in written])
        return [
            RepairAttempt.called_for(attempt.entry, pair)
            for (attempt, versions), pair in zip(written, pairs, strict=True)
            if pair.finding and pair.versions == versions and not _is_the_same(attempt, pair.timed)
        ]

    def _try(self, attempt: RepairAttempt) -> list[str]:
        statements = list(self._statements(attempt))
        attempt.query = ";\n".join(statement for statement, _ in statements)
        kept = attempt.pair.kept
        versions = [kept.version] if kept else []
        try:
            with self._db.transaction():
                for statement, places in statements:
                    version = self._run(attempt.pair, statement, places)
                    versions = [version] if places else versions
        except (_ChangedError, LockNotAvailable, DeadlockDetected):
            attempt.action, attempt.query, attempt.error = "skip", None, _CHANGED
        except _REFUSALS as error:
            attempt.error = f"PostgreSQL refused the row: {reason(error)}"
        except _DoesNotFitError as error:
            attempt.error = error.cause
        return versions

    def _run(self, pair: RowPair, statement: str, places: Sequence[int]) -> str:
        mirror = self._mirror
        returning = f"{statement} RETURNING {mirror.returned}"
        if not (left := mirror.held(self._db.execute(returning, binary=True, prepare=False))):
            raise _ChangedError
        for place in mirror.differing(pair.source or (), left[0].row):
            if place in places:
                name = spell(mirror.columns[place].place.name)
                raise _DoesNotFitError(f"The column {name} cannot hold the source's value exactly")
        return left[0].version

    def _statements(self, attempt: RepairAttempt) -> Iterator[tuple[str, Sequence[int]]]:
        """Each with the places of the columns that it writes."""
        mirror, pair = self._mirror, attempt.pair
        table, names = f"{mirror.relation} AS mirror", [c.place.name for c in mirror.columns]
        for held in pair.surplus:
            yield f"DELETE FROM {table} WHERE {mirror.has_version(literal(held.version))}", ()
        if pair.source is None:
            return
        places = range(len(names)) if pair.kept is None else _places(attempt)
        row = [cell if place in places else None for place, cell in enumerate(pair.source)]
        wanted = mirror.as_records(literal(mirror.spell([row])), len(row))
        if pair.kept is None:
            yield (
                f"INSERT INTO {table} ({commas(map(identifier, names))}) OVERRIDING SYSTEM VALUE"
                f" SELECT * FROM {wanted}"
                f" WHERE NOT EXISTS (SELECT FROM {table} WHERE {mirror.has_key(pair.key)})",
                places,
            )
        elif places:
            changes = commas(f"{identifier(names[place])} = wanted.c{place}" for place in places)
            unchanged = mirror.has_version(literal(pair.kept.version))
            yield f"UPDATE {table} SET {changes} FROM {wanted} WHERE {unchanged}", places


class _DoesNotFitError(MessinaError):
    pass


def _places(attempt: RepairAttempt) -> Sequence[int]:
    """In a mismatch, a column that was not logged may only be lagging."""
    logged = [place for place in attempt.pair.places if place in attempt.entry.places]
    return logged or attempt.pair.places


def _is_the_same(attempt: RepairAttempt, timed: cells.Row | None) -> bool:
    """Whether the source still has what the attempt writes."""
    before = attempt.pair.source
    if before is None or timed is None:
        return before is timed
    places = range(len(before)) if attempt.action == "insert" else _places(attempt)
    return all(before[place] == timed[place] for place in places)
