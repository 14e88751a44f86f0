"""Promoting one table's staged events, a transaction to a batch."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import psycopg
from psycopg.types.json import Jsonb

from messina.kafka import names
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.postgres.connection import Connection, reason, value
from messina.postgres.sql import commas, identifier, tid_array
from messina.promote import publish, replay, truncation
from messina.promote.replay import IN_BATCH, TOO_LATE
from messina.stage import catalog, layout, quarantine
from messina.stage.layout import Target

BATCH_ROWS = 20_000
_ROWS_BETWEEN_VACUUMS = 100_000
# Bad data, a broken constraint, a value too large to index, an exception in a user's trigger.
# Anything else is no fault of the row's, and must not drain the stage into quarantine.
_FAULTS_OF_A_ROW = ("21", "22", "23", "54", "P0")
_Row = TypeVar("_Row")

_log = logging.getLogger(__name__)


class Position(NamedTuple):
    watermark: int
    topic_version: int
    offsets: dict[str, int]
    """Each Kafka partition's offset up to which all is promoted."""


class _Plan:
    """One target's statements, and the session's table that its points pass through."""

    def __init__(self, db: Connection, target: Target, name: str) -> None:
        self.target = target
        points = identifier("pg_temp", name)
        query = replay.points(target)
        db.execute(f"DROP TABLE IF EXISTS {points}")
        db.execute(f"CREATE TABLE {points} AS {query} LIMIT 0", ["{}", 0, 0, []])
        self._fill = f"INSERT INTO {points} {query}"
        self._publish = ";".join([*publish.statements(target, points), f"TRUNCATE {points}"])

    def run(self, db: Connection, *parameters: object) -> None:
        # Never prepared: a plan made for an empty table would outlive it.
        if db.execute(self._fill, parameters, prepare=False).rowcount:
            db.execute(self._publish, prepare=False)


class Promoter:
    """Belongs to one connection. After an error, make another."""

    def __init__(self, db: Connection, name: TableName) -> None:
        self._db = db
        self._name = name
        self._stage = layout.stage_table(name)
        self._revision: int | None = None
        self._plans: list[_Plan] = []
        self._topic = ""
        self._horizon = 0
        self._watermark = 0
        self._since_vacuum = 0

    def position(self) -> Position:
        found = self._db.execute(
            "SELECT coalesce(watermark, 0), topic_version, offsets_complete"
            " FROM cdc_metadata.tables WHERE table_name = $1",
            [self._name.dotted],
        ).fetchone()
        return Position(*found or (0, 1, {}))

    def promote_batch(self, limit: int = BATCH_ROWS) -> int:
        """Promote whichever staged rows are visible, up to `limit`, and return how many."""
        db = self._db
        if not value(db, f"SELECT EXISTS (SELECT FROM {self._stage})"):
            return 0
        with db.transaction():
            self._begin()
            claim = f"SELECT ctid::text FROM {self._stage} LIMIT {limit + 1}"
            visible = [row for (row,) in db.execute(claim)]
            rows = visible[:limit]
            whole = not truncation.leave_rest_for_later(db, self._name, rows)
            self._note_offsets(rows, emptied=whole and len(visible) <= limit)
            self._bisect(rows, self._promote, partial(quarantine.add_staged, db, self._name))
            db.execute(
                f"DELETE FROM {self._stage} WHERE {IN_BATCH}", [tid_array(rows)], prepare=False
            )
        self._since_vacuum += len(rows)
        if self._since_vacuum >= _ROWS_BETWEEN_VACUUMS:
            # Each claim steps over every deleted row, and autovacuum comes once a minute at best.
            db.execute(f"VACUUM (SKIP_LOCKED) {self._stage}")
            self._since_vacuum = 0
        return len(rows)

    def reach(self, watermark: int) -> None:
        """Remove what has expired by `watermark`, then publish it."""
        db = self._db
        finished = False
        while not finished:
            with db.transaction():
                self._begin()
                self._watermark = max(self._watermark, watermark)
                if finished := not any(self._expire(plan) for plan in self._plans):
                    db.execute(
                        "UPDATE cdc_metadata.tables SET watermark = $2,"
                        " offsets_at_watermark = offsets_complete WHERE table_name = $1",
                        [self._name.dotted, self._watermark],
                    )

    def _begin(self) -> None:
        db = self._db
        revision = catalog.lock(db, self._name)
        if revision != self._revision or not self._plans:
            entry = catalog.read(db, self._name)
            table, self._topic = entry.table, names.topic(self._name, entry.topic_version)
            label = value(db, "SELECT md5($1)", self._name.dotted)
            self._plans = [_Plan(db, t, f"{t.scope}_{label}") for t in layout.targets(table)]
            self._revision = revision
        ((self._horizon, self._watermark),) = db.execute(
            "SELECT horizon, coalesce(watermark, 0) FROM cdc_metadata.tables WHERE table_name = $1",
            [self._name.dotted],
        )

    def _expire(self, plan: _Plan) -> bool:
        expiries = plan.target.expiries
        due = self._db.execute(
            f"""DELETE FROM {expiries} WHERE row_key = ANY (ARRAY(
                SELECT row_key FROM {expiries} WHERE due <= $1 ORDER BY due LIMIT {BATCH_ROWS}
            )) RETURNING row_key""",
            [self._watermark],
            prepare=False,
        ).fetchall()

        def expire(keys: Sequence[bytes]) -> None:
            plan.run(self._db, "{}", self._horizon, self._watermark, keys)

        set_aside = partial(quarantine.add_expiry, self._db, plan.target)
        self._bisect([key for (key,) in due], expire, set_aside)
        return bool(due)

    def _note_offsets(self, rows: Sequence[str], *, emptied: bool) -> None:
        """The sink writes a partition in order, so an emptied stage leaves no earlier event."""
        highest = self._db.execute(
            f"""SELECT kafka_partition::text, max(kafka_offset) FROM {self._stage}
            WHERE {IN_BATCH} AND kafka_topic = $2 GROUP BY kafka_partition""",
            [tid_array(rows), self._topic],
            prepare=False,
        ).fetchall()
        name = self._name.dotted
        seen = value(
            self._db, "SELECT offsets_seen FROM cdc_metadata.tables WHERE table_name = $1", name
        )
        seen |= {partition: max(offset, seen.get(partition, -1)) for partition, offset in highest}
        self._db.execute(
            """UPDATE cdc_metadata.tables SET offsets_seen = $2,
                offsets_complete = CASE WHEN $3 THEN $2 ELSE offsets_complete END
            WHERE table_name = $1""",
            [name, Jsonb(seen), emptied],
        )

    def _bisect(
        self,
        rows: Sequence[_Row],
        work: Callable[[Sequence[_Row]], None],
        set_aside: Callable[[_Row, psycopg.Error], int],
    ) -> None:
        """Do `work` for every row but those at fault."""
        if not rows:
            return
        try:
            with self._db.transaction():
                work(rows)
        except psycopg.Error as error:
            if not (error.sqlstate or "").startswith(_FAULTS_OF_A_ROW):
                raise
            if len(rows) == 1:
                entry = set_aside(rows[0], error)
                _log.error("%s: entry %d is in quarantine: %s", self._name, entry, reason(error))
            else:
                self._bisect(rows[: len(rows) // 2], work, set_aside)
                self._bisect(rows[len(rows) // 2 :], work, set_aside)

    def _promote(self, rows: Sequence[str]) -> None:
        tids = tid_array(rows)
        self._db.execute(
            f"""INSERT INTO {layout.deletes_table(self._name)}
            SELECT substring(row_key FOR CASE scope WHEN 'TABLE' THEN 0 ELSE {PARTITION_BYTES} END),
                commit_timestamp, row_key, row_key_end, correlation_id::uuid
            FROM {self._stage} WHERE {IN_BATCH} AND row_key_end IS NOT NULL""",
            [tids],
            prepare=False,
        )
        for plan in self._plans:
            self._recheck_late(plan.target, tids)
            plan.run(self._db, tids, self._horizon, self._watermark, [])

    def _recheck_late(self, target: Target, tids: str) -> None:
        """An event from before the horizon has nothing left to be ordered against."""
        keys = commas(target.keys)
        late = f"FROM {self._stage} WHERE {IN_BATCH} AND {TOO_LATE}"
        self._db.execute(
            f"""INSERT INTO {target.rechecks} (due, {keys})
            SELECT 0, {keys} {late} AND scope = '{target.scope}'
            UNION SELECT 0, known.* FROM (SELECT row_key, row_key_end {late}) AS wide, LATERAL (
                SELECT {keys} FROM {target.journal}
                WHERE row_key >= wide.row_key AND row_key < wide.row_key_end OFFSET 0
            ) AS known WHERE wide.row_key_end IS NOT NULL""",
            [tids, self._horizon],
            prepare=False,
        )
