"""Repairing a table that another tool fills, by writes that yield to any of that tool's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable, UniqueViolation

from messina.clients.postgres.connection import reason
from messina.clients.postgres.sql import commas, identifier, literal
from messina.model.names import spell
from messina.pipeline.compare import cells
from messina.pipeline.compare.mirror import Held, Mirror
from messina.pipeline.reconcile import repair_log
from messina.pipeline.reconcile.foreign import Foreign
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.obstacles import insertion, is_refusal, removal
from messina.pipeline.reconcile.repair_log import RepairAttempt
from messina.pipeline.reconcile.row_pairs import RowPair, RowPairReader

_CHANGED = "The row has changed since it was last seen; reconcile again"
_LOCKED = "Another session has locked the row; reconcile again"
_DISCARDED = (
    "PostgreSQL took the write, and the row is not as it was written. Look for a trigger or a rule"
    " that changes it, or a view that hides it"
)
_ROWS_PER_TRANSACTION = 50  # past 64 savepoints, every other session's reads slow down
_FOLLOW_UPS = 3


class _CannotError(Exception):
    """The same write would fail again, unless the row has changed meanwhile."""


class _Occupant(NamedTuple):
    """A row that has a missing row's key, as PostgreSQL sees keys, and so becomes that row."""

    held: Held
    found_in: Mirror


class ForeignRepair:
    def __init__(self, copy: Foreign, pair_reader: RowPairReader) -> None:
        self._copy = copy
        self._pair_reader = pair_reader
        self._mirror = pair_reader.mirror
        self._mark = copy.mark
        self._db = copy.db

    def consider(self, attempt: RepairAttempt) -> None:
        """Only what was confirmed is repaired. Any other difference may be the tool's lag."""
        if attempt.pair.evidence(attempt.entry.places) != attempt.entry.evidence:
            attempt.action, attempt.error = "skip", _CHANGED
            return
        try:
            list(self._statements(attempt, self._occupant(attempt.pair)))
        except _CannotError as error:
            attempt.error = str(error)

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
        """A row whose key was rounded or respelt is missing under one key, and extra too."""
        extra = [a for a in attempts if a.pair.source is None and not a.error]
        doubts = [(a, name) for a in extra if (name := self._altered_column(a.pair.key))]
        if doubts and not Log(self._copy, self._mirror).proves_none_missing():
            for attempt, name in doubts:
                attempt.error = (
                    f"The type of {name} can alter a key, so extra rows are deleted only"
                    " after one run over the whole table, and once no row is missing"
                )

    def _altered_column(self, key: cells.Key) -> str | None:
        for stored, cell in zip(self._mirror.key, key, strict=True):
            if stored.pairing.may_alter or isinstance(cell, str):
                return spell(stored.place.name)
        return None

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
        """Return the versions that it left."""
        pair, occupant = attempt.pair, None
        try:
            with self._db.transaction():
                occupant = self._occupant(pair)
                statements = list(self._statements(attempt, occupant))
                attempt.query = ";\n".join(statements)
                for statement in statements:
                    self._db.execute(statement, prepare=False)
                return self._check(attempt)
        except (LockNotAvailable, DeadlockDetected):
            attempt.action, attempt.query, attempt.error = "skip", None, _LOCKED
            return []
        except _CannotError as error:
            attempt.error = str(error)
        except psycopg.Error as error:
            if not is_refusal(error):
                raise
            why = self._copy.obstacles.collision if isinstance(error, UniqueViolation) else None
            attempt.error = ". ".join(
                filter(None, (f"PostgreSQL refused the row: {reason(error)}", why))
            )
        if self._has_changed(pair, occupant):
            attempt.action, attempt.query, attempt.error = "skip", None, _CHANGED
        return []

    def _has_changed(self, pair: RowPair, occupant: _Occupant | None) -> bool:
        """Only then did a write that failed lose a race."""
        if occupant and occupant.held not in _rows(occupant.found_in.fetch(self._db, [pair.key])):
            return True
        return sorted(held.version for held in self._held(pair)) != pair.versions

    def _held(self, pair: RowPair) -> list[Held]:
        return self._mirror.fetch(self._db, [pair.key]).get(pair.row_key, [])

    def _check(self, attempt: RepairAttempt) -> list[str]:
        """By a new read, since triggers, rules and views can make anything of a write."""
        pair, left = attempt.pair, self._held(attempt.pair)
        if pair.source and not left and (name := self._altered_column(pair.key)):
            raise _CannotError(f"The column {name} cannot hold the source's value exactly")
        if len(left) != bool(pair.source):
            raise _CannotError(_DISCARDED)
        written = _places(attempt) if pair.kept else range(len(self._mirror.columns))
        for place in self._mirror.differing(pair.source, left[0].row) if pair.source else ():
            if place not in written:
                continue
            if place in self._copy.obstacles.computed:
                raise _CannotError(self._copy.obstacles.update[place])
            if pair.kept and pair.kept.version == left[0].version and self._mirror.has_pages:
                raise _CannotError(_DISCARDED)
            name = spell(self._mirror.columns[place].place.name)
            raise _CannotError(f"The column {name} cannot hold the source's value exactly")
        return [held.version for held in left]

    def _occupant(self, pair: RowPair) -> _Occupant | None:
        """One that is marked as deleted, or an extra one that differs only in case, say."""
        mirror, mark = self._mirror, self._mark
        if pair.held or pair.source is None:
            return None
        loose = [spell(stored.place.name) for stored in mirror.key if stored.merges_keys]
        if others := _rows(mirror.fetch(self._db, [pair.key])) if loose else []:
            key = tuple(others[0].row[: len(mirror.key)])
            if cells.row_key(mirror.shape, key) == pair.row_key:
                return None  # the other tool has just inserted it
            if len(others) > 1 or any(self._pair_reader.read_source([key])):
                raise _CannotError(
                    f"PostgreSQL takes two of the source's keys for one. Give {loose[0]} a type"
                    " and a collation that tell them apart."
                )
            return _Occupant(others[0], mirror)
        if mark:
            marked = replace(mirror, condition=mark.is_set)
            # With several, the table keeps each of a key's lives, and this is one more.
            if len(rows := _rows(marked.fetch(self._db, [pair.key]))) == 1:
                return _Occupant(rows[0], marked)
        return None

    def _statements(self, attempt: RepairAttempt, occupant: _Occupant | None) -> Iterator[str]:
        mirror, pair, obstacles = self._mirror, attempt.pair, self._copy.obstacles
        for held in pair.surplus:
            _stop_at(obstacles.delete)
            if pair.kept and pair.kept.version == held.version:
                raise _CannotError(
                    f"{mirror.relation} shows a row twice, and a view cannot tell the two apart."
                    " Name the table behind it with --against."
                )
            yield removal(mirror, self._mark, mirror.is_still(held))
        if pair.source is None:
            return
        absent = f"""NOT EXISTS (SELECT FROM {mirror.relation} AS mirror
            WHERE {mirror.condition} AND {mirror.has_key(pair.key)})"""
        if pair.kept:
            if places := _places(attempt):
                yield self._update(pair.source, places, mirror.is_still(pair.kept))
        elif occupant:
            places = mirror.differing(pair.source, occupant.held.row)
            unchanged = occupant.found_in.is_still(occupant.held)
            if self._mark and occupant.found_in is not mirror:
                _stop_at(obstacles.delete)
                live = self._mark.set_to(self._mark.live)
                yield self._update(pair.source, places, f"{unchanged} AND {absent}", live)
            else:
                yield self._update(pair.source, places, unchanged)
        else:
            _stop_at(obstacles.insert)
            places = [n for n in range(len(mirror.columns)) if n not in obstacles.computed]
            spelt = literal(mirror.spell([pair.source]))
            insert = insertion(mirror, self._mark, places, spelt)
            yield f"{insert} WHERE {absent}{obstacles.on_conflict}"

    def _update(self, source: cells.Row, places: Sequence[int], which: str, *more: str) -> str:
        mirror, obstacles = self._mirror, self._copy.obstacles
        given = [place for place in places if place not in obstacles.computed]
        for place in given if given or more else places:
            _stop_at(obstacles.update.get(place))
        row = [cell if n in given or n < len(mirror.key) else None for n, cell in enumerate(source)]
        names = {place: identifier(mirror.columns[place].place.name) for place in given}
        changes = commas([*(f"{name} = wanted.c{place}" for place, name in names.items()), *more])
        wanted = mirror.as_records(literal(mirror.spell([row])), len(row))
        return f"UPDATE {mirror.relation} AS mirror SET {changes} FROM {wanted} WHERE {which}"


def _stop_at(obstacle: str | None) -> None:
    if obstacle:
        raise _CannotError(obstacle)


def _rows(fetched: Mapping[bytes, list[Held]]) -> list[Held]:
    return [held for rows in fetched.values() for held in rows]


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
