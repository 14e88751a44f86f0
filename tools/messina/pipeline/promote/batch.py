"""Promoting one table's staged events, a transaction to a batch."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial

from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import tid_array
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.evolution import SchemaEvolutionError
from messina.pipeline.promote import claims, late_events, settling, truncations, update_ratio
from messina.pipeline.promote.bisection import bisect
from messina.pipeline.promote.fold import IN_BATCH
from messina.pipeline.promote.writer import Done, TargetWriter, Times, UnplannedRowsError
from messina.pipeline.schema import column_list, layout
from messina.pipeline.state import (
    backfills,
    catalog,
    changed_keys,
    control,
    event_log,
    history,
    offsets,
    promotion,
    run_lock,
    shards,
)
from messina.pipeline.state.event_log import Batch

BATCH_ROWS = 20_000
_ROWS_BETWEEN_VACUUMS = 100_000

_log = logging.getLogger(__name__)


class Promoter:
    """One writer, on one connection. After an error, make another, unless the table was busy."""

    def __init__(self, db: Connection, name: TableName) -> None:
        self.is_behind = False
        """Whether the last batch found more than it could take."""
        self._db = db
        self._name = name
        self._revision: int | None = None
        self._writers: list[TargetWriter] = []
        self._times = Times(0, 0)
        self._filling = False
        self._lists_keys = True
        self._since_vacuum = 0
        self._owes_shrinking = False

    @cached_property
    def _entry(self) -> catalog.ReplicatedTable:
        """Only what changes with the revision is up to date."""
        return catalog.read(self._db, self._name)

    @property
    def _stage(self) -> str:
        return layout.stage_table(self._entry.table)

    def promote_batch(self, limit: int = BATCH_ROWS) -> int:
        """Promote up to `limit` staged rows that no other writer has, and return how many."""
        db, name = self._db, self._name
        work = shards.count_work(db, f"SELECT row_key FROM {self._stage}", limit)
        self.is_behind = work.total() > limit
        if not work:
            return 0
        with self._run(work, limit) as (batch, ours):
            drift = self._begin()
            table = self._entry.table
            claim = claims.claim(db, table, ours, limit)
            refused, done = claim.refused, []
            if drift:
                refused += [(claim.events, drift)] if claim.events else []
            else:
                if truncated := claim.by_kind["truncation"]:
                    truncations.defer_rest(db, table, truncated)
                done = bisect(db, claim.events, partial(self._promote, batch), self._refuse_one)
                if truncated:
                    # It took the writes that had landed, whatever their timestamps.
                    backfills.request_reading(db, name, "it was truncated")
            done += [self._refuse(rows, error) for rows, error in refused]
            self._unstage(claim)
            counts = self._account(batch, done)
            batch.total.rows = len(claim.rows)
            batch.total.details |= {kind: count for kind, count in claim.filtered.items() if count}
            batch.total.details |= update_ratio.count(db, name, counts["events"], counts["updates"])
            can_settle = not drift and promotion.is_ready_to_settle(db, table)
        self.is_behind |= not claim.is_all or bool(claim.by_kind["truncation"])
        if can_settle:
            with suppress(run_lock.TableBusyError):  # the watermark does not move without it
                self._settle()
        self._tidy_stage(batch.total.rows)
        return batch.total.rows

    @contextmanager
    def _run(self, work: Counter[int], limit: int) -> Iterator[tuple[Batch, list[int] | None]]:
        """Also gives its shards, or None where a truncation needs the whole table."""
        db, name = self._db, self._name
        transaction = event_log.batch(db, name, "promote")
        if truncations.is_staged(db, self._entry.table, work.total()):
            with run_lock.run(db, name, transaction) as batch:
                yield batch, None
        else:
            with run_lock.run_on_shards(db, name, work, limit, transaction) as run:
                yield run

    def reach(self, watermark: int) -> None:
        """Remove what has expired by `watermark`, and publish it as far as that is done."""
        db, name = self._db, self._name
        if not self._read_state().drift and promotion.is_ready_to_settle(db, self._entry.table):
            self._settle()
        reached = None
        while reached != watermark:
            work = shards.count_work(db, self._due("row_key"), BATCH_ROWS, watermark)
            with run_lock.run_on_shards(db, name, work, BATCH_ROWS, db.transaction()) as (_, ours):
                reached = watermark
                if not self._begin():
                    self._times = self._times._replace(
                        watermark=max(self._times.watermark, watermark)
                    )
                    if ours:
                        self._expire(ours)
                    first = f"SELECT min(due) - 1 FROM ({self._due('due')}) AS expiries"
                    reached = value(db, first, watermark) or watermark
                offsets.publish_watermark(db, name, reached)

    def _due(self, column: str) -> str:
        """A query of the expiries up to $1."""
        return " UNION ALL ".join(
            f"SELECT {column} FROM {target.expiries} WHERE due <= $1"
            for target in layout.targets(self._entry.table)
        )

    def _settle(self) -> None:
        with run_lock.run(self._db, self._name, self._db.transaction()):
            if not self._begin():
                settling.settle(self._db, self._entry.table)

    def _begin(self) -> SchemaEvolutionError | None:
        """Return why the table's events must be set aside, if they must."""
        db, name, state = self._db, self._name, self._read_state()
        self._times, self._filling = Times(state.horizon, state.watermark), state.is_filling_history
        if drift := self._look_for_drift(state.drift):
            return drift
        if not self._writers:
            label, keeps = value(db, "SELECT md5($1)", name.dotted), self._entry.keeps_history
            targets = layout.targets(self._entry.table)
            self._writers = [
                TargetWriter(db, target, label, keeps_history=keeps) for target in targets
            ]
        # A first load changes every row, and a list of them would only be one more copy.
        self._lists_keys = not state.is_first_load
        return None

    def _read_state(self) -> promotion.PromoteState:
        if (state := promotion.read(self._db, self._name)).revision != self._revision:
            self._entry = catalog.read(self._db, self._name)
            self._writers, self._revision = [], state.revision
        return state

    def _look_for_drift(self, known: str | None) -> SchemaEvolutionError | None:
        drift = None
        if found := column_list.find_drift(self._db, self._name):
            hint = (
                f"Undo that change in PostgreSQL, then run `messina dlq replay {self._name}` and"
                f" `messina resync {self._name}`."
            )
            drift = SchemaEvolutionError(self._name, found, hint)
        if (text := str(drift) if drift else None) != known:
            control.record_drift(self._db, self._name, text)
            if drift:
                _log.error("Schema evolution blocked: %s Its events go to quarantine.", drift)
        return drift

    def _promote(self, batch: Batch, rows: Sequence[str]) -> list[Done]:
        staged, done = tid_array(rows), []
        self._db.execute(
            f"""INSERT INTO {layout.deletes_table(self._name)}
            SELECT substring(row_key FOR CASE scope WHEN 'TABLE' THEN 0 ELSE {PARTITION_BYTES} END),
                commit_timestamp, row_key, row_key_end, correlation_id::uuid
            FROM {self._stage} WHERE {IN_BATCH} AND row_key_end IS NOT NULL""",
            [staged],
            prepare=False,
        )
        for writer in self._writers:
            late_events.ask_for_rechecks(self._db, writer.target, staged, self._times.horizon)
            done += writer.run(batch, self._times, rows, lists_keys=self._lists_keys)
        return done

    def _expire(self, ours: Iterable[int]) -> None:
        with event_log.batch(self._db, self._name, "expire") as batch:
            done = []
            for writer in self._writers:
                due = self._take_expiries(writer.target, ours)
                batch.total.rows += len(due)
                expire = partial(writer.run, batch, self._times, (), lists_keys=self._lists_keys)
                done += bisect(self._db, due, expire, partial(self._refuse_expiry, writer.target))
            self._account(batch, done)

    def _take_expiries(self, target: layout.Target, ours: Iterable[int]) -> list[bytes]:
        due = self._db.execute(
            f"""DELETE FROM {target.expiries} WHERE row_key = ANY (ARRAY(
                SELECT row_key FROM {target.expiries} WHERE due <= $1 AND {shards.among(ours)}
                ORDER BY due LIMIT {BATCH_ROWS}
            )) RETURNING row_key""",
            [self._times.watermark],
            prepare=False,
        )
        return [row_key for (row_key,) in due]

    def _refuse_expiry(self, target: layout.Target, row_key: bytes, error: Exception) -> Done:
        return self._log_refusal(1, quarantine.add_expiry(self._db, target, row_key, error), error)

    def _refuse_one(self, row: str, error: Exception) -> Done:
        return self._refuse([row], error)

    def _refuse(self, rows: Sequence[str], error: Exception) -> Done:
        first = quarantine.add_staged(self._db, self._entry.table, rows, error)
        return self._log_refusal(len(rows), first, error)

    def _log_refusal(self, count: int, first: int, error: Exception) -> Done:
        """Without the message, which may quote a value."""
        message = "%s: %d set aside in quarantine (%s); see `messina dlq show %d`"
        letter = quarantine.find(self._db, first)
        about = {"correlation_id": letter and letter.correlation_id}
        _log.error(message, self._name, count, type(error).__name__, first, extra=about)
        return Done(Counter(quarantined=count))

    def _unstage(self, claim: claims.Claim) -> None:
        db, table, staged = self._db, self._entry.table, tid_array(claim.rows)
        topic = Names().topic(self._name, self._entry.topic_version)
        gone, highest = offsets.unstage(db, table, topic, staged)
        if gone != len(claim.rows):
            raise UnplannedRowsError(self._stage, gone, len(claim.rows))
        db.execute("SET LOCAL lock_timeout = '2min'")  # the batch is done, and worth the wait
        catalog.lock_entry(db, self._name)
        offsets.advance(db, self._name, highest)
        if claim.is_all:  # or else a later batch will, and a long stage is read less often
            offsets.complete_up_to_the_stage(db, table, topic)

    def _account(self, batch: Batch, done: Sequence[Done]) -> Counter[str]:
        history.record(self._db, self._name, (change for d in done for change in d.changes))
        counts = sum((d.counts for d in done), Counter[str]())
        if counts["replica"] and self._lists_keys:
            changed_keys.record(self._db, self._name, batch.id)
        elif counts["replica"]:
            changed_keys.forget(self._db, self._name)
        for name, step in batch.steps.items():
            step.rows += counts[name]
        noted = ("quarantined", "undone", "mended")
        batch.total.details |= {name: counts[name] for name in noted if counts[name]}
        if counts["mended"] and not self._filling:
            _log.error(
                "%s: the history of %d rows had an overlap, a gap or a wrong version, and their"
                " newest versions were written again. Run `messina doctor --deep %s`.",
                *(self._name, counts["mended"], self._name),
            )
        return counts

    def _tidy_stage(self, removed: int) -> None:
        self._since_vacuum += removed
        has_caught_up = self._owes_shrinking and not self.is_behind
        if self._since_vacuum >= _ROWS_BETWEEN_VACUUMS or has_caught_up:
            # Each claim steps over every deleted row, and autovacuum comes once a minute at best.
            # To shrink the file, it would wait for up to five seconds for the other writers.
            self._db.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE {not self.is_behind}) {self._stage}")
            self._since_vacuum, self._owes_shrinking = 0, self.is_behind
