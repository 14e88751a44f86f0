"""Promoting one table's staged events, a transaction to a batch."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial

from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas, tid_array
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.model.table import Table
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.evolution import SchemaEvolutionError
from messina.pipeline.promote import claims
from messina.pipeline.promote.bisection import bisect
from messina.pipeline.promote.fold import IN_BATCH, TOO_LATE
from messina.pipeline.promote.writer import TargetWriter, Times, UnplannedRowsError
from messina.pipeline.schema import column_list, layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import (
    backfills,
    catalog,
    control,
    event_log,
    history,
    offsets,
    promotion,
    run_lock,
    seals,
)
from messina.pipeline.state.event_log import Batch

BATCH_ROWS = 20_000
_ROWS_BETWEEN_VACUUMS = 100_000
_TRUNCATED_AT_ONCE = 50_000  # a truncation has a history version to write for every row
_FEWEST_FOR_A_RATIO = 1000
_UPDATE_RATIO_LEAP = 0.5
_RATIO_HALF_LIFE_EVENTS = 50_000

_log = logging.getLogger(__name__)


class Promoter:
    """Belongs to one connection. After an error, make another, unless the table was only busy."""

    def __init__(self, db: Connection, name: TableName) -> None:
        self._db = db
        self._name = name
        self._revision: int | None = None
        self._writers: list[TargetWriter] = []
        self._times = Times(0, 0)
        self._filling = False
        self._since_vacuum = 0

    @cached_property
    def _entry(self) -> catalog.ReplicatedTable:
        """Only what changes with the revision is up to date."""
        return catalog.read(self._db, self._name)

    @property
    def _stage(self) -> str:
        return layout.stage_table(self._entry.table)

    def promote_batch(self, limit: int = BATCH_ROWS) -> int:
        """Promote whichever staged rows are visible, up to `limit`, and return how many."""
        db, name = self._db, self._name
        if not value(db, f"SELECT EXISTS (SELECT FROM {self._stage})"):
            return 0
        with run_lock.run(db, name, event_log.batch(db, name, "promote")) as batch:
            drift = self._begin()
            table = self._entry.table
            claim = claims.claim(db, table, limit)
            refused, done = claim.refused, Counter[str]()
            if drift:
                refused, whole = [*refused, (claim.events, drift)], True
            else:
                whole = not _defer_rest_of_truncation(db, table, claim.by_kind["truncation"])
                done = bisect(db, claim.events, partial(self._promote, batch), self._refuse_one)
                if claim.by_kind["truncation"]:
                    # It took the writes that had landed, whatever their timestamps.
                    backfills.request_reading(db, name, "it was truncated")
            for rows, error in refused:
                done["quarantined"] += self._refuse(rows, error)
            batch.total.rows = self._unstage(claim.rows, emptied=whole and claim.is_all)
            batch.total.details = {kind: count for kind, count in claim.filtered.items() if count}
            batch.total.details |= _count_updates(db, name, done["events"], done["updates"])
            self._account(batch, done)
            if not drift:
                _settle(db, table)
        self._tidy_stage(batch.total.rows)
        return batch.total.rows

    def reach(self, watermark: int) -> None:
        """Remove what has expired by `watermark`, then publish it."""
        db = self._db
        finished = False
        while not finished:
            with run_lock.run(db, self._name, db.transaction()):
                drift = self._begin()
                self._times = self._times._replace(watermark=max(self._times.watermark, watermark))
                if finished := bool(drift) or not any(map(self._expire, self._writers)):
                    offsets.publish_watermark(db, self._name, self._times.watermark)
                    if not drift:
                        _settle(db, self._entry.table)

    def _begin(self) -> SchemaEvolutionError | None:
        """Return why the table's events must be set aside, if they must."""
        db, name = self._db, self._name
        revision, horizon, watermark, self._filling, known_drift = promotion.read(db, name)
        if revision != self._revision:
            self._entry, self._writers, self._revision = catalog.read(db, name), [], revision
        self._times = Times(horizon, watermark)
        if drift := self._look_for_drift(known_drift):
            return drift
        if not self._writers:
            label, keeps = value(db, "SELECT md5($1)", name.dotted), self._entry.keeps_history
            targets = layout.targets(self._entry.table)
            self._writers = [
                TargetWriter(db, target, label, keeps_history=keeps) for target in targets
            ]
        return None

    def _look_for_drift(self, known: str | None) -> SchemaEvolutionError | None:
        drift = None
        if found := column_list.find_drift(self._db, self._name):
            hint = f"Undo that, then run `messina dlq replay {self._name}` and `messina resync`."
            drift = SchemaEvolutionError(self._name, found, hint)
        if (text := str(drift) if drift else None) != known:
            control.record_drift(self._db, self._name, text)
            if drift:
                _log.error("Schema evolution blocked: %s Its events go to quarantine.", drift)
        return drift

    def _promote(self, batch: Batch, rows: Sequence[str]) -> Counter[str]:
        staged, done = tid_array(rows), Counter[str]()
        self._db.execute(
            f"""INSERT INTO {layout.deletes_table(self._name)}
            SELECT substring(row_key FOR CASE scope WHEN 'TABLE' THEN 0 ELSE {PARTITION_BYTES} END),
                commit_timestamp, row_key, row_key_end, correlation_id::uuid
            FROM {self._stage} WHERE {IN_BATCH} AND row_key_end IS NOT NULL""",
            [staged],
            prepare=False,
        )
        for writer in self._writers:
            self._recheck_late(writer.target, staged)
            done += writer.run(batch, self._times, staged)
        return done

    def _recheck_late(self, target: Target, staged: str) -> None:
        """Ask the source about each row in which a late event cannot be put in its place.

        One from before the horizon has nothing left to be ordered against. And what came after
        its timestamp, but before it landed, outranks it wrongly: an observation, or a truncation.
        """
        keys, table = commas(target.keys), self._entry.table
        outranked = f"""(
            NOT ({backfills.none_under_way(table, "$3")})
            OR EXISTS (
                SELECT FROM {layout.deletes_table(self._name)}
                WHERE partition = '' AND ts >= commit_timestamp
            ) OR EXISTS (
                SELECT FROM {target.journal} AS later
                WHERE later.row_key >= staged.row_key AND later.ts >= commit_timestamp
                    AND later.row_key < coalesce(staged.row_key_end, staged.row_key || '\\x00')
                    AND later.origin <> 'stream'
            )
        )"""
        self._db.execute(
            f"""WITH late AS MATERIALIZED (
                SELECT scope, row_key, row_key_end, {keys} FROM {self._stage} AS staged
                WHERE {IN_BATCH} AND CASE WHEN {TOO_LATE} THEN true
                    WHEN arrived_at IS NOT NULL THEN {outranked} END
            )
            INSERT INTO {target.rechecks} (due, {keys})
            SELECT 0, {keys} FROM late WHERE scope = '{target.scope}'
            UNION SELECT 0, known.* FROM late AS wide, LATERAL (
                SELECT {keys} FROM {target.journal}
                WHERE row_key >= wide.row_key AND row_key < wide.row_key_end OFFSET 0
            ) AS known WHERE wide.row_key_end IS NOT NULL""",
            [staged, self._times.horizon, self._name.dotted],
            prepare=False,
        )

    def _expire(self, writer: TargetWriter) -> bool:
        db, expiries = self._db, writer.target.expiries
        due = db.execute(
            f"""DELETE FROM {expiries} WHERE row_key = ANY (ARRAY(
                SELECT row_key FROM {expiries} WHERE due <= $1 ORDER BY due LIMIT {BATCH_ROWS}
            )) RETURNING row_key""",
            [self._times.watermark],
            prepare=False,
        ).fetchall()
        if not due:
            return False

        def refuse(row_key: bytes, error: Exception) -> None:
            self._log_refusal(1, quarantine.add_expiry(db, writer.target, row_key, error), error)

        with event_log.batch(db, self._name, "expire") as batch:
            batch.total.rows = len(due)
            expire = partial(writer.run, batch, self._times, "{}")
            self._account(batch, bisect(db, [key for (key,) in due], expire, refuse))
        return True

    def _refuse_one(self, row: str, error: Exception) -> None:
        self._refuse([row], error)

    def _refuse(self, rows: Sequence[str], error: Exception) -> int:
        if rows:
            first = quarantine.add_staged(self._db, self._entry.table, rows, error)
            self._log_refusal(len(rows), first, error)
        return len(rows)

    def _log_refusal(self, count: int, first: int, error: Exception) -> None:
        """Without the message, which may quote a value."""
        message = "%s: %d set aside in quarantine (%s); see `messina dlq show %d`"
        letter = quarantine.find(self._db, first)
        about = {"correlation_id": letter and letter.correlation_id}
        _log.error(message, self._name, count, type(error).__name__, first, extra=about)

    def _unstage(self, rows: Sequence[str], *, emptied: bool) -> int:
        staged = tid_array(rows)
        highest = self._db.execute(
            f"""SELECT kafka_partition::text, max(kafka_offset) FROM {self._stage}
            WHERE {IN_BATCH} AND right(kafka_topic, length($2)) = $2 GROUP BY kafka_partition""",
            [staged, Names().topic(self._name, self._entry.topic_version)],  # under any prefix
            prepare=False,
        )
        offsets.advance(self._db, self._name, dict(highest.fetchall()), emptied=emptied)
        delete = f"DELETE FROM {self._stage} WHERE {IN_BATCH}"
        if (gone := self._db.execute(delete, [staged], prepare=False).rowcount) != len(rows):
            raise UnplannedRowsError(self._stage, gone, len(rows))
        return gone

    def _account(self, batch: Batch, done: Counter[str]) -> None:
        history.adjust_version_count(self._db, self._name, done["history"] - done["undone"])
        for name, step in batch.steps.items():
            step.rows += done[name]
        batch.total.details |= {n: done[n] for n in ("quarantined", "undone", "mended") if done[n]}
        if done["mended"] and not self._filling:
            _log.error(
                "%s: the history of %d rows had an overlap, a gap or a wrong version, and their"
                " newest versions were written again. Run `messina doctor --deep %s`.",
                *(self._name, done["mended"], self._name),
            )

    def _tidy_stage(self, removed: int) -> None:
        self._since_vacuum += removed
        if self._since_vacuum >= _ROWS_BETWEEN_VACUUMS:
            # Each claim steps over every deleted row, and autovacuum comes once a minute at best.
            self._db.execute(f"VACUUM (SKIP_LOCKED) {self._stage}")
            self._since_vacuum = 0


def _defer_rest_of_truncation(db: Connection, table: Table, rows: list[str]) -> bool:
    """Narrow each of these truncations in the stage, in place, and stage what it leaves."""
    if not rows:
        return False
    name, stage = table.name, layout.stage_table(table)
    found = db.execute(
        f"SELECT ctid::text, row_key, row_key_end FROM {stage} WHERE {IN_BATCH}",
        [tid_array(rows)],
        prepare=False,
    ).fetchall()
    narrowed = False
    for row, start, end in found:
        cut = value(
            db,
            f"""SELECT row_key FROM {layout.journal_table(name)} WHERE row_key > $1 AND row_key < $2
            ORDER BY row_key OFFSET {_TRUNCATED_AT_ONCE} LIMIT 1""",
            start,
            end,
        )
        if cut is None:
            continue
        same = commas(column for column in layout.ENVELOPE if column != "row_key")
        db.execute(
            f"INSERT INTO {stage} (row_key, {same}) SELECT $2, {same} FROM {stage}"
            " WHERE ctid = $1::tid",
            [row, cut],
        )
        narrow = f"UPDATE {stage} SET row_key_end = $2 WHERE ctid = $1::tid RETURNING ctid::text"
        rows[rows.index(row)] = value(db, narrow, row, cut)
        narrowed = True
    return narrowed


def _settle(db: Connection, table: Table) -> None:
    """Finish what waits for the table to have been read again. Call at the end of a run."""
    if not promotion.is_ready_to_settle(db, table):
        return
    if history.is_filling(db, table.name):
        added = sum(_end_vanished_rows(db, target) for target in layout.targets(table))
        history.adjust_version_count(db, table.name, added)
    promotion.note_settled(db, table.name)


def _end_vanished_rows(db: Connection, target: Target) -> int:
    """Give a deleted version to each row that went while history was not being kept."""
    identity = commas(target.identity)
    same_row = " AND ".join(f"replica.{name} = version.{name}" for name in target.identity)
    return seals.insert(
        db,
        target,
        f"""WITH ended AS (
            UPDATE {target.history} AS version
            SET _valid_to = greatest(_valid_from + interval '1 microsecond', (
                SELECT lower(span) FROM unnest({history.unknown_spans("$1")}) AS span
                WHERE upper_inf(span)
            ))
            WHERE _valid_to IS NULL AND NOT _deleted
                AND NOT EXISTS (SELECT FROM {target.replica} AS replica WHERE {same_row})
            RETURNING {identity}, _valid_to
        )
        INSERT INTO {target.history} ({identity}, _valid_from, _deleted, _origin)
        SELECT *, true, 'repair' FROM ended""",
        target.source.dotted,
    )


def _count_updates(db: Connection, name: TableName, events: int, updates: int) -> dict[str, object]:
    """Return the batch's details for the event log.

    A leap in the share of events that changed a live row gets a warning, since it may be
    a bad bulk write.
    """
    past_events, past_updates, migrated = promotion.recent_events(db, name)
    ratio = updates / events if events else None
    details: dict[str, object] = {
        "update_ratio": ratio and round(ratio, 4),
        "schema_migration": migrated,
    }
    if ratio is None:
        return details
    usual = past_updates / past_events if past_events >= _FEWEST_FOR_A_RATIO else 1
    if not migrated and updates >= _FEWEST_FOR_A_RATIO and ratio >= usual + _UPDATE_RATIO_LEAP:
        details["spike"] = True
        _log.warning(
            "%s: %.0f%% of %d events updated a row, where %.0f%% is usual."
            " If no one meant that, see `messina changes %s`.",
            *(name, ratio * 100, events, usual * 100, name),
        )
    if not migrated:
        kept = 0.5 ** (events / _RATIO_HALF_LIFE_EVENTS)
        past_events = past_events * kept + events
        past_updates = round(past_updates * kept + updates, 6)
    recent = promotion.RecentEvents(past_events, past_updates, migrated)
    promotion.count_events(db, name, events, recent)
    return details
