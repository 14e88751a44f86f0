"""One reconciliation of one table: scan for suspects, judge them, and log what is confirmed."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import psycopg

from messina.clients.scylla.pages import PageSession
from messina.clients.scylla.rows import PAGE_ROWS, range_statement
from messina.config.services import PostgresSettings
from messina.core.errors import InconclusiveError, MessinaError
from messina.core.waiting import Throttle, page_rows
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key
from messina.pipeline.compare.extraction import extracted
from messina.pipeline.compare.kernel import new_hasher
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.compare.sweep import Lane, LanePage, Sweep, share_done
from messina.pipeline.compare.workers import Workers
from messina.pipeline.reconcile import locks
from messina.pipeline.reconcile.access import Access
from messina.pipeline.reconcile.checkpoint import RunCheckpoint
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.log import Log
from messina.pipeline.reconcile.record import Record
from messina.pipeline.reconcile.scope import RowKeyRange, Scope
from messina.pipeline.reconcile.suspects import Suspects
from messina.pipeline.reconcile.verdict import Judge

_CHECKPOINT_SECONDS = 0.5


@dataclass(frozen=True)
class Reconciler:
    access: Access
    postgres: PostgresSettings
    workers: Workers

    def reconcile(self, copy: Copy, scope: Scope, record: Record, *, restart: bool) -> None:
        """Fill in the record's report."""
        began, report = time.monotonic(), record.report
        scope.prefixes(copy.table)  # a mistyped key should leave no failed run on record
        with locks.only("reconciliation", copy, scope):
            checkpoint = RunCheckpoint.begin(copy, scope, restart=restart)
            report.run_id, report.resumed = checkpoint.run_id, checkpoint.resumed
            record.begin(copy)
            try:
                report.healed = _Run(self, copy, scope, checkpoint).carry_out()
            except InconclusiveError as error:
                report.inconclusive = str(error)
                checkpoint.fail(f"Inconclusive: {error}", resumable=False)
            except BaseException as error:
                why = error.cause if isinstance(error, MessinaError) else type(error).__name__
                with suppress(psycopg.Error):
                    checkpoint.fail(why, resumable=True)
                raise
            tally, report.last_watermark = checkpoint.tally, copy.watermark()
            report.rows_checked, report.target_rows = tally.rows_checked, tally.target_rows
            report.in_flight, report.seconds = tally.in_flight, round(time.monotonic() - began, 2)
            report.count_findings(copy.db)
        if not scope.keys:
            report.warn_of_an_empty_side()


@dataclass(frozen=True)
class _Run:
    tools: Reconciler
    copy: Copy
    scope: Scope
    checkpoint: RunCheckpoint

    def carry_out(self) -> int:
        """Return how many earlier entries have healed."""
        copy, checkpoint = self.copy, self.checkpoint
        for mirror, lanes in zip(copy.mirrors, checkpoint.lanes, strict=True):
            if self.scope.keys:
                self._suspects(mirror).add(self._keys_asked_for(mirror))
            if checkpoint.resumed:  # another run may have logged rows that this one had passed
                others = Log(copy, mirror).seen_by_others(checkpoint.run_id, self._checked(mirror))
                self._suspects(mirror).add(others)
            if not all(lane.is_done for lane in lanes):
                self._scan(mirror, lanes)
        for mirror in copy.mirrors:
            self._confirm(mirror)
        copy.prove_running()
        with copy.db.transaction():
            healed = sum(
                Log(copy, mirror).close_healed(checkpoint.run_id, self._checked(mirror))
                for mirror in copy.mirrors
            )
            checkpoint.complete()
        return healed

    def _checked(self, mirror: Mirror) -> list[RowKeyRange]:
        return self.scope.row_keys(mirror.shape, self.checkpoint.spans)

    def _suspects(self, mirror: Mirror) -> Suspects:
        return Suspects(self.copy.db, self.checkpoint.run_id, mirror.shape)

    def _keys_asked_for(self, mirror: Mirror) -> Iterator[Key]:
        """Every row of either side under the scope's keys."""
        tally, length = self.checkpoint.tally, len(mirror.key)
        source = self.tools.access.pair_reader(self.copy, mirror).source
        for prefix in self.scope.prefixes(self.copy.table):
            if len(prefix) > length:
                continue
            for row in source.under(prefix):
                tally.rows_checked += not mirror.shape.static
                yield row[:length]
            for key in mirror.keys_under(self.copy.db, prefix):
                tally.target_rows += not mirror.shape.static
                yield key

    def _scan(self, mirror: Mirror, lanes: list[Lane]) -> None:
        access, workers, name = self.tools.access, self.tools.workers, self.copy.name
        left = [lane for lane in lanes if not lane.is_done]
        hasher = new_hasher(mirror, [lane.tokens_left for lane in left])

        def watch(done: float) -> None:
            access.watch(f"{name}: reading PostgreSQL", done, 0)

        with (
            PageSession(access.cql, access.consistency) as session,
            extracted(self.copy.db, self.tools.postgres, hasher, workers, watch=watch) as runs,
        ):
            query = session.prepare(
                range_statement(mirror.shape), page_rows(access.rate, PAGE_ROWS)
            )
            self._follow(mirror, lanes, Sweep(query, hasher, runs, workers).steps(left))

    def _follow(self, mirror: Mirror, lanes: list[Lane], steps: Iterable[LanePage]) -> None:
        """A lane's place is saved only after its suspects, so a kill loses none of them."""
        access, checkpoint, suspects = self.tools.access, self.checkpoint, self._suspects(mirror)
        places = {lane.first: place for place, lane in enumerate(lanes)}
        throttle, due = access.rate and Throttle(access.rate), 0.0
        for step in steps:
            suspects.add(
                suspect.key
                for suspect in step.suspects
                if suspect.source is None or self.copy.should_hold(mirror, suspect.source)
            )
            lanes[places[step.lane.first]] = step.lane
            if not mirror.shape.static:
                checkpoint.tally.rows_checked += step.source_rows
                checkpoint.tally.target_rows += step.target_rows
            if step.last_key:
                checkpoint.last_key = cells.as_json(mirror.shape.key, step.last_key)
            if time.monotonic() > due:
                checkpoint.save()
                due = time.monotonic() + _CHECKPOINT_SECONDS
            rows = checkpoint.tally.rows_checked
            access.watch(f"{self.copy.name}: scanning", share_done(lanes), rows)
            if throttle:
                time.sleep(throttle.book(step.source_rows))
        checkpoint.save()

    def _confirm(self, mirror: Mirror) -> None:
        copy, checkpoint, suspects = self.copy, self.checkpoint, self._suspects(mirror)
        if not (total := suspects.count()):
            return
        judge, log, done = Judge(self.tools.access.pair_reader(copy, mirror)), Log(copy, mirror), 0
        for keys, through in suspects.batches():
            self.tools.access.watch(f"{copy.name}: confirming differences", done / total, total)
            found = in_flight = 0
            for verdicts in judge.judge(keys):
                if verdicts.confirmed:
                    copy.note_differences()
                log.record(checkpoint.run_id, verdicts.confirmed)
                log.keep_open(checkpoint.run_id, verdicts.in_flight)
                found += len(verdicts.confirmed)
                in_flight += len(verdicts.in_flight)
            checkpoint.tally.found += found
            checkpoint.tally.in_flight += in_flight
            done += len(keys)
            with copy.db.transaction():
                suspects.remove_through(through)
                checkpoint.save()
