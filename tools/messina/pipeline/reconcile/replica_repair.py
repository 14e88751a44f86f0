"""Repairing the replica by recheck, so that promote orders each repair among the other writes."""

from collections.abc import Iterable, Sequence

from messina.clients.postgres.natural_types import wire_type
from messina.clients.postgres.sql import commas, literal
from messina.pipeline.compare import cells
from messina.pipeline.reconcile import repair_log
from messina.pipeline.reconcile.repair_log import Attempt
from messina.pipeline.reconcile.replica import Replica
from messina.pipeline.reconcile.row_pairs import Looker
from messina.pipeline.reconcile.verdict import Judge
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog

_UNVERIFIED = "A recheck was asked for, and its result has not been seen"
_STILL_DIFFERS = "The row differs after its recheck; see `messina dlq list` and `messina doctor`"


class ReplicaRepair:
    def __init__(self, replica: Replica, looker: Looker) -> None:
        self._replica = replica
        self._looker = looker
        self._db = replica.db
        self._target = Target(looker.mirror.shape)

    def consider(self, attempt: Attempt) -> None:
        """A recheck is safe whatever has happened to the row since it was logged."""

    def fix(self, attempts: Sequence[Attempt]) -> None:
        with self._db.transaction():
            self._delete_strays([attempt for attempt in attempts if attempt.look.surplus])
            self._ask_for_rechecks(attempts)
            for attempt in attempts:
                attempt.error = _UNVERIFIED
            repair_log.record(self._db, attempts)

    def verify(self, attempts: Sequence[Attempt]) -> None:
        self._replica.wait_for_rechecks()
        judged = Judge(self._looker).judge([attempt.entry.key for attempt in attempts])
        wrong = {look.key for verdicts in judged for look, _ in verdicts.confirmed}
        for attempt in attempts:
            attempt.error = _STILL_DIFFERS if attempt.entry.key in wrong else None
        repair_log.record(self._db, attempts)

    def _delete_strays(self, attempts: Sequence[Attempt]) -> None:
        """Rows that promote never wrote. Their keys may be ones that no event could have."""
        if not attempts:
            return
        catalog.lock(self._db, self._replica.name)
        mirror, known = self._looker.mirror, self._alive(a.look.row_key for a in attempts)
        for attempt in attempts:
            look = attempt.look
            if look.row_key not in known or len(look.held) > 1:
                which = " OR ".join(f"({mirror.has_version(literal(v))})" for v in look.versions)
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

    def _ask_for_rechecks(self, attempts: Sequence[Attempt]) -> None:
        target, shape = self._target, self._target.shape
        statement = f"COPY {target.rechecks} (due, {commas(target.keys)}) FROM STDIN BINARY"
        with self._db.cursor().copy(statement) as copy:
            copy.set_types(["bigint", *(wire_type(column) for column in shape.key)])
            for attempt in attempts:
                if key := cells.askable(shape, attempt.entry.key):
                    copy.write_row([0, *self._looker.source.wire_values(tuple(key))])
                    attempt.query = "; ".join(filter(None, (attempt.query, "-- recheck")))
