"""Repairing what the log has open, with a limit on how much that may delete."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from messina.clients.postgres.natural_types import wire_type
from messina.clients.postgres.sql import commas
from messina.core.errors import DataError, InconclusiveError
from messina.model.row_keys import MAX_TOKEN, MIN_TOKEN
from messina.pipeline.compare import cells
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.reconcile import locks, repair_log
from messina.pipeline.reconcile.access import Access
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.foreign import Foreign
from messina.pipeline.reconcile.foreign_repair import ForeignRepair
from messina.pipeline.reconcile.log import Log, LogEntry
from messina.pipeline.reconcile.repair_log import RepairAttempt
from messina.pipeline.reconcile.replica import Replica
from messina.pipeline.reconcile.report import Repaired
from messina.pipeline.reconcile.row_pairs import RowPairReader
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.reconcile.suspects import batch_size
from messina.pipeline.reconcile.verdict import Judge
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog

_log = logging.getLogger(__name__)

_USUAL_SHARE, _ALWAYS_ALLOWED = 0.1, 5
_ENTRIES_AT_ONCE = 10_000
_ERRORS_SHOWN = 5
_COUNTS = {"insert": "inserted", "update": "updated", "delete": "deleted", "skip": "healed"}
_WRITES, _DELETES = _IN_ORDER = "discrepancy_type <> 'extra'", "discrepancy_type = 'extra'"
_NOT_KEPT = "History does not keep this row, so only `messina repair` deletes it"
_UNVERIFIED = "A recheck was asked for, and its result has not been seen"
_STILL_DIFFERS = "The row differs after its recheck; see `messina dlq list` and `messina doctor`"


class _ReplicaRepair:
    """By recheck, so that promote orders each repair among the other writes."""

    def __init__(self, replica: Replica, pair_reader: RowPairReader, *, is_scheduled: bool) -> None:
        self._replica = replica
        self._is_scheduled = is_scheduled
        self._pair_reader = pair_reader
        self._db = replica.db
        self._target = Target(pair_reader.mirror.shape)

    def consider(self, attempt: RepairAttempt) -> None:
        """A recheck is safe whatever has happened to the row since it was logged."""
        if self._is_scheduled and attempt.action == "delete":
            is_ours = len(attempt.pair.held) == 1 and self._alive([attempt.pair.row_key])
            if not (self._keeps_history and is_ours):
                attempt.action, attempt.error = "skip", _NOT_KEPT

    @cached_property
    def _keeps_history(self) -> bool:
        return catalog.read(self._db, self._replica.name).keeps_history

    def fix(self, attempts: Sequence[RepairAttempt]) -> None:
        with self._db.transaction():
            self._delete_strays([attempt for attempt in attempts if attempt.pair.surplus])
            self._ask_for_rechecks(attempts)
            for attempt in attempts:
                attempt.error = _UNVERIFIED
            repair_log.record(self._db, attempts)

    def verify(self, attempts: Sequence[RepairAttempt]) -> None:
        self._replica.wait_for_rechecks()
        judged = Judge(self._pair_reader).judge([attempt.entry.key for attempt in attempts])
        wrong = {pair.key for verdicts in judged for pair, _ in verdicts.confirmed}
        for attempt in attempts:
            attempt.error = _STILL_DIFFERS if attempt.entry.key in wrong else None
        repair_log.record(self._db, attempts)

    def _delete_strays(self, attempts: Sequence[RepairAttempt]) -> None:
        """Rows that promote never wrote. Their keys may be ones that no event could have."""
        if not attempts:
            return
        catalog.lock(self._db, self._replica.name)
        mirror, known = self._pair_reader.mirror, self._alive(a.pair.row_key for a in attempts)
        for attempt in attempts:
            pair = attempt.pair
            if pair.row_key not in known or len(pair.held) > 1:
                which = " OR ".join(f"({mirror.is_still(held)})" for held in pair.held)
                attempt.query = f"DELETE FROM {mirror.relation} AS mirror WHERE {which}"
                self._db.execute(attempt.query, prepare=False)

    def _alive(self, row_keys: Iterable[bytes]) -> set[bytes]:
        found = self._db.execute(
            f"""SELECT asked FROM unnest($1::bytea[]) AS asked WHERE (
                SELECT alive FROM {self._target.journal} WHERE row_key = asked
                ORDER BY ts DESC LIMIT 1
            )""",
            [list(row_keys)],
        )
        return {row_key for (row_key,) in found}

    def _ask_for_rechecks(self, attempts: Sequence[RepairAttempt]) -> None:
        target, shape = self._target, self._target.shape
        statement = f"COPY {target.rechecks} (due, {commas(target.keys)}) FROM STDIN BINARY"
        with self._db.cursor().copy(statement) as copy:
            copy.set_types(["bigint", *(wire_type(column) for column in shape.key)])
            for attempt in attempts:
                if key := cells.askable(shape, attempt.entry.key):
                    copy.write_row([0, *self._pair_reader.source.wire_values(tuple(key))])
                    attempt.query = "; ".join(filter(None, (attempt.query, "-- recheck")))


class _Method(Protocol):
    def consider(self, attempt: RepairAttempt) -> None:
        """Turn it into a skip if it must not be made, or give it an error if it cannot be."""

    def fix(self, attempts: Sequence[RepairAttempt]) -> None:
        """Make them, and record them."""

    def verify(self, attempts: Sequence[RepairAttempt]) -> None:
        """Leave each with its final error, on record."""


@dataclass(frozen=True)
class Consent:
    dry_run: bool = False
    max_delete: float | None = None
    """The share of the rows that may go. None is a tenth, or a few rows of a small table."""
    is_scheduled: bool = False
    """Nobody is watching, so the limit stops only deletes, and a row must stay in history."""


def repair(access: Access, copy: Copy, scope: Scope, consent: Consent) -> Repaired:
    result = Repaired(str(copy.name), consent.dry_run)
    with locks.only("repair", copy, scope):
        parts = [_Part(access, copy, mirror, scope, consent) for mirror in copy.mirrors]
        try:
            result.obstacles = _announce_obstacles(copy, scope, consent)
            if consent.dry_run:
                for part in parts:
                    part.count_into(result)
            elif consent.is_scheduled:
                for part in parts:
                    part.carry_out(result, [_WRITES])
            for part in parts:
                part.check_deletes()
            if not consent.dry_run:
                for part in parts:
                    part.carry_out(result, [_DELETES] if consent.is_scheduled else _IN_ORDER)
        except DataError as error:
            result.refused = str(error)
        except InconclusiveError as error:
            result.inconclusive = str(error)
    return result


def _announce_obstacles(copy: Copy, scope: Scope, consent: Consent) -> list[str]:
    obstacles = copy.foresee_obstacles(scope)
    for obstacle in () if consent.dry_run else obstacles:
        _log.warning("%s", obstacle)
    return obstacles


class _Part:
    """The entries of one mirror."""

    def __init__(
        self, access: Access, copy: Copy, mirror: Mirror, scope: Scope, consent: Consent
    ) -> None:
        self._access = access
        self._copy = copy
        self._log = Log(copy, mirror)
        self._pair_reader = access.pair_reader(copy, mirror)
        self._method: _Method
        if isinstance(copy, Foreign):
            self._method = ForeignRepair(copy, self._pair_reader)
        else:
            assert isinstance(copy, Replica)
            self._method = _ReplicaRepair(
                copy, self._pair_reader, is_scheduled=consent.is_scheduled
            )
        self._within = scope.unsampled(mirror.shape)
        self._open = self._log.count_open(self._within)
        self._rows = mirror.count(copy.db) if self._open else 0
        self._allowed = _allowed(self._rows, scope.shard[1], consent.max_delete)
        if self._open and consent.max_delete is None and self._source_is_empty():
            self._allowed = 0
        self._planned_deletes: int | None = None

    def _source_is_empty(self) -> bool:
        """Runs on parts of it could otherwise delete all, a share at a time."""
        rows = self._access.pair_reader(self._copy, self._copy.mirrors[0]).source
        return not any(rows.scan(MIN_TOKEN, MAX_TOKEN))

    def count_into(self, result: Repaired) -> None:
        before = result.deleted
        for attempts in self._plan():
            _count(result, attempts)
        self._planned_deletes = result.deleted - before

    def check_deletes(self) -> None:
        if self._planned_deletes is None and self._open > self._allowed:
            self._planned_deletes = sum(map(_deletes, self._plan()))
        self._allow(self._planned_deletes or 0)

    def carry_out(self, result: Repaired, kinds: Sequence[str]) -> None:
        deletes = 0
        for entries in self._entries("repairing", kinds):
            made: list[RepairAttempt] = []
            for attempts in self._attempts(entries):
                self._allow(deletes := deletes + _deletes(attempts))  # the source may have changed
                skipped = [attempt for attempt in attempts if attempt.action == "skip"]
                repair_log.record(self._copy.db, skipped)
                _count(result, skipped)
                self._method.fix(fixed := [a for a in attempts if a.action != "skip"])
                made += [attempt.without_rows() for attempt in fixed]
            if made:
                self._method.verify(made)
                _count(result, made)

    def _plan(self) -> Iterator[list[RepairAttempt]]:
        for entries in self._entries("planning the repair", _IN_ORDER):
            yield from self._attempts(entries)

    def _entries(self, doing: str, kinds: Sequence[str]) -> Iterator[list[LogEntry]]:
        done, at_once = 0, min(_ENTRIES_AT_ONCE, batch_size(self._log.mirror.shape))
        step = f"{self._copy.name}: {doing}"
        for which in kinds:
            for entries in self._log.open_entries(self._within, at_once, which):
                self._access.watch(step, done / max(self._open, 1), self._open)
                yield entries
                done += len(entries)

    def _attempts(self, entries: Sequence[LogEntry]) -> Iterator[list[RepairAttempt]]:
        remaining = iter(entries)
        for pairs in self._pair_reader.chunks([entry.key for entry in entries]):
            attempts = [RepairAttempt.called_for(next(remaining), pair) for pair in pairs]
            for attempt in attempts:
                if attempt.action != "skip":
                    self._method.consider(attempt)
            yield attempts

    def _allow(self, deletes: int) -> None:
        if deletes > self._allowed:
            raise DataError(
                f"The repair would delete {deletes:,} of the {self._rows:,} rows in"
                f" {self._log.mirror.relation}, and may delete {self._allowed:,}",
                "If those rows were meant to be deleted from the source, raise the limit with"
                " --max-delete, up to 100%.",
            )


def _allowed(rows: int, shards: int, share: float | None) -> int:
    if share is None:
        return max(int(rows * _USUAL_SHARE), _ALWAYS_ALLOWED) // shards
    return rows if share == 1 else int(rows * share) // shards


def _deletes(attempts: Sequence[RepairAttempt]) -> int:
    return sum(len(a.pair.surplus) for a in attempts if a.action == "delete" and not a.error)


def _count(result: Repaired, attempts: Sequence[RepairAttempt]) -> None:
    for attempt in attempts:
        name = _COUNTS[attempt.action]
        if attempt.error:
            name = "skipped" if attempt.action == "skip" else "failed"
        setattr(result, name, getattr(result, name) + 1)
        is_new = name == "failed" and attempt.error not in result.errors
        if attempt.error and is_new and len(result.errors) < _ERRORS_SHOWN:
            result.errors.append(attempt.error)
