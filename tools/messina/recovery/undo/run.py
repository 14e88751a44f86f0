"""An undo: find the chosen rows' timelines, correct the rows, and check that nobody raced it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from messina.backup.cluster.connection import quiet
from messina.backup.cluster.leader import Tell
from messina.clients.postgres.connection import Connection
from messina.clients.postgres.locks import AdvisoryLock
from messina.clients.scylla.cdc import after_every_write, logs_everything, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_table
from messina.config.nodes import WHY_NODES, is_cql_only
from messina.config.settings import Settings, need
from messina.core.errors import DataError, InconclusiveError, MessinaError
from messina.model import clock
from messina.model.audit import Asked
from messina.model.names import spell
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import audits, backfills, catalog, progress, promotion, undos
from messina.pipeline.state.migrate import database
from messina.recovery.connection import connect
from messina.recovery.undo import archive, journal, races
from messina.recovery.undo.cells import Timeline
from messina.recovery.undo.choice import Choice
from messina.recovery.undo.correction import Correction, work_out
from messina.recovery.undo.record import Record
from messina.recovery.undo.request import UndoRequest
from messina.recovery.undo.result import ShownRow, UndoResult
from messina.recovery.undo.write_back import WriteBack, Written

_PIPELINE_SECONDS, _AUDIT_SECONDS = 600, 30
_OTHER_MISTAKES = (
    "To undo every write to those keys up to some time, give that time as recovery_mistake_until"
    " (--mistake-until), or use `messina undo`."
)


def undo(
    settings: Settings, request: UndoRequest, *, dry_run: bool = False, tell: Tell = quiet
) -> UndoResult:
    _check_consent(request, settings.cluster_name, dry_run=dry_run)
    with database(settings) as db, Cql(need(settings.scylla, "scylla")) as cql:
        run = _Undo(settings, db, cql, request, tell)
        if not (dry_run or AdvisoryLock(db, f"undo {request.table.dotted}").try_take()):
            raise MessinaError(
                f"Another undo of {request.table} is running", "Run this again when it has ended."
            )
        corrections = run.work_out()
        return run.preview(corrections) if dry_run else run.apply(corrections)


def _check_consent(request: UndoRequest, cluster: str, *, dry_run: bool) -> None:
    if request.confirm not in (None, cluster):
        raise MessinaError(
            f"The confirmation says {request.confirm!r}, but this cluster is {cluster!r}",
            "Check that this is the inventory or configuration that you meant.",
        )
    is_told_apart = request.until or request.where or request.revert or request.first_deletes
    if not (dry_run or is_told_apart):
        raise MessinaError(
            "Without an end, this would also undo every good write up to now",
            "Give --until. A run with --dry-run prints the whole command, with an end.",
        )
    if not (dry_run or request.confirm):
        raise MessinaError(
            f"This writes to {request.table}",
            f"See the rows with --dry-run, then set recovery_confirm (--confirm) to {cluster}.",
        )


class _Undo:
    def __init__(
        self, settings: Settings, db: Connection, cql: Cql, request: UndoRequest, tell: Tell
    ) -> None:
        self._settings, self._db, self._cql, self._tell = settings, db, cql, tell
        self._request, self._name = request, request.table
        self._warnings: list[str] = []
        self._backup: str | None = None
        self._source = read_table(cql, self._name)
        if not logs_everything(read_cdc_options(cql, self._name) or {}) or (
            settings.table(self._name).is_compared
        ):
            raise MessinaError(
                f"{self._name} has CDC off, so its writes cannot be told apart",
                "Restore the whole table, or restore beside it with recovery_into (--into).",
            )
        self._since = (
            clock.from_datetime(request.since)
            if request.since
            else undos.first_stamp(db, self._name, request.revert or "")
        )
        self._choice_in(self._source)  # a misspelt column should not wait for the pipeline

    def work_out(self) -> list[Correction]:
        moment = self._catch_up()
        self._replicated = self._replicated_table()
        choice = self._choice_in(self._replicated, moment)
        rows, why_not = self._from_the_journal(choice)
        if why_not:
            choice = self._choice_in(self._source, moment)
            rows = self._from_the_archive(choice, why_not)
        choice, now = choice.narrowed(rows), clock.now()
        self._until = choice.until
        found = [correction for row in rows if (correction := work_out(row, choice, now))]
        if not found:
            raise MessinaError(
                f"No write matches this {self._request}",
                _OTHER_MISTAKES
                if self._request.first_deletes
                else "Check the times and their zone. `messina changes` shows the writes.",
            )
        if idle := choice.keys_without(correction.row for correction in found):
            self._warnings.append(
                f"{len(idle):,} of the keys had no such write, and are left. The first is"
                f" {' '.join(self._request.keys[idle[0] - 1])!r}."
            )
        self._doubt_the_first_load(found, choice)
        if left_out := ", ".join(spell(column.name) for column in self._replicated.excluded):
            self._warnings.append(
                f"No event has {left_out}, so no write to those columns is undone. A row that"
                " comes back gets the backup's values for them."
            )
        session = RawSession(self._cql)
        self._writers = {shape.static: WriteBack(session, shape) for shape in choice.table.shapes}
        return found

    def preview(self, found: Sequence[Correction]) -> UndoResult:
        for static, writer in self._writers.items():
            writer.compare(_of_kind(found, static=static))
        return self._result(found, None, dry_run=True)

    def apply(self, found: Sequence[Correction]) -> UndoResult:
        cut_short = undos.unfinished(self._db, self._name, str(self._request))
        record, written = Record(self._settings, self._db, self._request), list[Written]()
        for static, writer in self._writers.items():
            own = _of_kind(found, static=static)
            list(writer.write(_raced_earlier(own, cut_short), record.claim))
            written += writer.write(own, record.claim)
        if written:
            self._tell(f"Wrote {len(written):,} row(s), and will check that no writer raced them")
            self._withdraw_raced(written, record)
        result = self._result(found, record.id if written else None, dry_run=False)
        self._warnings += record.finish(result)
        return result

    def _choice_in(self, table: Table, moment: int | None = None) -> Choice:
        return Choice.parse(table, self._request, self._since, moment or clock.now())

    def _replicated_table(self) -> Table:
        """In its place in PostgreSQL, with the columns that events have now."""
        entry = catalog.read(self._db, self._name)
        filtered = entry.column_filter.apply(self._source)
        if set(entry.current_columns) != set(filtered.columns):
            raise MessinaError(
                f"The replica of {self._name} has yet to follow a change of schema",
                "`messina status` says why. Then run this again.",
            )
        return replace(filtered, chosen_destination=entry.table.destination)

    def _catch_up(self) -> int:
        """Return a time by which every write so far is stamped, once the journal has those."""
        db, name = self._db, self._name
        self._tell(f"Waiting for the pipeline to take the last changes of {name}")
        moment = after_every_write(self._cql, [name])
        audit = Asked(recent=moment if self._settings.table(name).is_archived else 0)
        audits.ask(db, name, audit)
        reached = progress.wait(db, name, moment, _PIPELINE_SECONDS)
        if reached.blocked or reached.set_aside:
            raise DataError(
                f"Some writes to {name} are set aside, so a good one could be lost",
                f"`messina status {name}` says what to do. Then run this again.",
            )
        try:
            progress.wait(db, name, moment, _AUDIT_SECONDS, audit=audit)
        except InconclusiveError:
            self._warnings.append(
                "The audit has not ended, as when a node is down. A write that landed late in the"
                " last minutes may have been overlooked."
            )
        return moment

    def _from_the_journal(self, choice: Choice) -> tuple[list[Timeline], str]:
        """Also why they will not do, if so."""
        db, name = self._db, self._name
        if self._request.backup:
            return [], "A backup was named"
        with db.transaction():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            entry, horizon = catalog.read(db, name), promotion.read(db, name).horizon
            if horizon > max(choice.since, entry.capture_from):
                return [], f"PostgreSQL has the single writes only since {clock.spell(horizon)}"
            if entry.resync_requested_at and (ended := backfills.ended_at(db, name)) > choice.since:
                why = (
                    f"{name} was read again until {clock.spell(ended)}, since {entry.resync_reason}"
                )
                return [], why
            rows = journal.chosen(db, choice)
        if any(_loses_values(row, choice) for row in rows):
            return [], "Some of the rows had values that PostgreSQL lacks"
        return rows, ""

    def _from_the_archive(self, choice: Choice, why: str) -> list[Timeline]:
        if is_cql_only(self._settings):
            raise MessinaError(
                f"{why}, so this needs a backup. {WHY_NODES}",
                "Nothing was written. Choose later or fewer writes, or find the earlier values"
                " with `messina changes` and write them yourself. For the next time, raise"
                " bookkeeping.journal_retention.",
            )
        self._tell(f"{why}. A backup will be loaded into a scratch copy.")
        author = undos.authors(self._db, self._name, choice.since)
        try:
            with (
                connect(self._settings) as cluster,
                cluster.leading(f"reading for an {self._request}", self._tell) as leader,
            ):
                rows, plan = archive.chosen(cluster, leader, choice, self._request.backup, author)
        except MessinaError as error:
            cause = f"{why}, so this needs a backup. {error.cause}"
            raise type(error)(cause, f"{error.hint} Or give a later time.") from error
        self._backup = plan.manifest.id
        return rows

    def _doubt_the_first_load(self, found: Sequence[Correction], choice: Choice) -> None:
        """A row that a write reached before the backfill did looks like a new one."""
        if self._backup or (ended := backfills.ended_at(self._db, self._name)) <= choice.since:
            return
        self._warnings.append(
            f"{self._name} is replicated only since {clock.spell(ended)}. Earlier writes are not"
            " undone."
        )
        for correction in found:
            if any(w.at < ended and choice.picks(correction.row, w) for w in correction.row.writes):
                correction.leave("was written before the first backfill had ended")

    def _withdraw_raced(self, written: Sequence[Written], record: Record) -> None:
        try:
            self._catch_up()
        except MessinaError as error:
            raise InconclusiveError(
                f"Undo {record.id} wrote {len(written):,} row(s), but could not check that no"
                f" writer raced it. {error.cause}",
                "Once the pipeline has caught up, `messina changes` shows any writes that came"
                " during the undo.",
            ) from error
        for target in layout.targets(self._replicated):
            static = target.shape.static
            own = {
                w.correction.row.row_key: w
                for w in written
                if w.correction.row.shape.static == static
            }
            since = max(self._since, promotion.read(self._db, self._name).horizon)
            for row in journal.read(self._db, target, list(own), since):
                if back := races.withdrawal(own[row.row_key], row, record.id, clock.now()):
                    # Just after the correction, and so before any write that came since.
                    self._writers[static].put([back], own[row.row_key].stamp + 2, record.claim)
                    audits.ask(self._db, self._name, Asked(full=clock.now()))

    def _result(self, found: Sequence[Correction], id_: str | None, *, dry_run: bool) -> UndoResult:
        undone = [correction for correction in found if not correction.conflict]
        command = ["messina", "undo", str(self._name), "--revert", id_ or ""]
        command += ["--confirm", self._settings.cluster_name]
        return UndoResult(
            table=str(self._name),
            id=id_,
            dry_run=dry_run,
            since=clock.spell(self._since),
            until=clock.spell(self._until),
            mistakes=len({write for correction in undone for write in correction.mistakes}),
            rows=[ShownRow.of(correction) for correction in undone if correction.parts],
            conflicts=[ShownRow.of(correction) for correction in found if correction.conflict],
            backup=self._backup,
            way_back=f"The way back: `{shlex.join(command)}`." if id_ else "",
            warnings=self._warnings,
        )


def _of_kind(found: Sequence[Correction], *, static: bool) -> list[Correction]:
    return [c for c in found if c.row.shape.static == static and (c.parts or c.conflict)]


def _raced_earlier(found: Sequence[Correction], attempts: set[str]) -> list[Correction]:
    """What takes back an attempt that was cut short before it looked for racing writes."""
    backs = (races.taken_back(c.row, attempts, clock.now()) for c in found if c.conflict)
    return [back for back in backs if back.parts] if attempts else []


def _loses_values(row: Timeline, choice: Choice) -> bool:
    """An excluded column's matter only if its row is to come back. Others are of no bytes."""
    deletes = (write.deletes and choice.picks(row, write) for write in row.writes)
    return row.hides_values and (not choice.table.excluded or any(deletes))
