"""Taking one kind of row from the stage to replica and history, and checking the result."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import identifier, tid_array
from messina.core.errors import DataError
from messina.pipeline.promote import fold, shortcut, statements
from messina.pipeline.promote.bisection import RowError
from messina.pipeline.promote.fold import ARRIVED, BASE, JOURNALLED, NEW_VERSION, REFOLDED
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import changed_keys, history, seals
from messina.pipeline.state.event_log import Batch

_NEWS = f"why = {ARRIVED} AND origin <> 'backfill'"


class UnplannedRowsError(DataError):
    def __init__(self, table: str, done: int, planned: int) -> None:
        super().__init__(
            f"{table} changed by {done:,} rows, not {planned:,}",
            "Nothing was committed. Look for a trigger, rule or policy on that table.",
        )


class Times(NamedTuple):
    horizon: int
    watermark: int


class Done(NamedTuple):
    counts: Counter[str]
    """How many of each thing."""
    changes: Sequence[seals.Change] = ()


class TargetWriter:
    """One target's statements, and the session's table that its points pass through."""

    def __init__(self, db: Connection, target: Target, label: str, *, keeps_history: bool) -> None:
        self.target = target
        self._db = db
        self._keeps_history = keeps_history
        points = self._points = identifier("pg_temp", f"{target.scope}_{label}")
        db.execute(f"DROP TABLE IF EXISTS {points}")
        db.execute(f"CREATE TABLE {points} AS {fold.points(target)} LIMIT 0", ["{}", 0, 0, []])
        self._shortcut = f"INSERT INTO {points} {shortcut.points(target)}"
        rest = f"row_key NOT IN (SELECT row_key FROM {points})"
        self._fold = f"INSERT INTO {points} {fold.points(target, rest)}"
        self._journal, self._rejournal = statements.write_journal(target, points)
        self._follow_ups = ";".join(statements.follow_ups(target, points))
        self._removal = statements.remove_rows(target, points)
        self._replica = statements.write_replica(target, points)
        self._history = statements.write_history(target, points)
        self._check = statements.check_history(target, points)

    def run(
        self,
        batch: Batch,
        times: Times,
        staged: Sequence[str] = (),
        expired: Sequence[bytes] = (),
        *,
        lists_keys: bool,
    ) -> list[Done]:
        with batch.timing("replay"):
            if not self._fill(times, staged, expired):
                return []
            done = self._count_points()
            journalled = self._execute(self._journal)
            if done["replayed"]:
                journalled += self._execute(self._rejournal)
            self._expect(self.target.journal, journalled, done["replay"])
            if done["expiring"] or done["doubted"] or self.target.collections:
                self._execute(self._follow_ups)
        with batch.timing("replica"):
            for statement in (self._removal, self._replica) if done["dead"] else (self._replica,):
                done["replica"] += self._change_replica(statement, batch.id if lists_keys else None)
        results = [Done(done)]
        if self._keeps_history:
            with batch.timing("history"):
                rewinds = bool(done["replayed"] or done["expiring"])
                results.append(self._write_history(self._history, done["planned"], rewinds=rewinds))
            with batch.timing("check"):
                done["check"] = done["keys"]
                if wrong := self._find_wrong():
                    results.append(self._mend(list(wrong), times))
                    done["mended"] = len(wrong)
        else:
            # A late event changes a time for which history was still on.
            earliest = f"SELECT min(ts) FROM {self._points} WHERE why <> {BASE}"
            if (since := value(self._db, earliest)) is not None:
                history.mark_unknown(self._db, self.target.source, since=since)
        self._execute(f"TRUNCATE {self._points}")
        return results

    def _fill(self, times: Times, staged: Sequence[str], expired: Sequence[bytes]) -> int:
        rows = tid_array(staged)
        points = self._execute(self._shortcut, rows, times.horizon) if staged else 0
        if expired or points < len(staged):
            points += self._execute(self._fold, rows, *times, list(expired))
        return points

    def _change_replica(self, statement: str, listed_under: int | None) -> int:
        if listed_under is None:
            return self._execute(statement)
        return self._execute(changed_keys.listing(self.target, statement), listed_under)

    def _mend(self, keys: list[bytes], times: Times) -> Done:
        """The journal is the truth, so write these rows' versions again from all that it has."""
        target, points = self.target, self._points
        self._execute(f"TRUNCATE {points}")
        query = fold.points(target, whole_journal=True)
        self._execute(f"INSERT INTO {points} {query}", "{}", *times, keys)
        self._execute(statements.restart_where_wrong(target, points))
        rewrite = statements.write_history(target, points, rewind_all=True)
        done = self._write_history(rewrite, self._count_points()["planned"], rewinds=True)
        # A hole from before the journal begins stays, for `doctor` to name.
        if any(self._find_wrong().values()):
            raise RowError(
                f"{target.replica} or {target.history} does not keep the values written to it",
                "Look for a trigger or a rule on those tables.",
            )
        return done

    def _write_history(
        self, statements: statements.HistoryStatements, planned: int, *, rewinds: bool
    ) -> Done:
        undone = seals.Change(0, seals.Days())
        if rewinds:
            undone = seals.delete(self._db, self.target, statements.undo)
            self._execute(statements.reopen)
        self._execute(statements.close)
        added = seals.insert(self._db, self.target, statements.add)
        self._expect(self.target.history, added.versions, planned)
        return Done(Counter(history=added.versions, undone=-undone.versions), [undone, added])

    def _count_points(self) -> Counter[str]:
        counted = {
            "replay": JOURNALLED,
            "planned": NEW_VERSION,
            "keys": "is_last",
            "events": _NEWS,
            "updates": f"{_NEWS} AND changed AND alive AND was_alive",
            # Most batches have none of these, and are spared the statements for them.
            "replayed": f"why = {REFOLDED}",
            "expiring": "next_expiry IS NOT NULL",
            "doubted": "in_doubt",
            "dead": "is_last AND NOT alive",
        }
        counts = ", ".join(f"count(*) FILTER (WHERE {test})" for test in counted.values())
        (found,) = self._db.execute(f"SELECT {counts} FROM {self._points}", prepare=False)
        return Counter(dict(zip(counted, found, strict=True)))

    def _find_wrong(self) -> dict[bytes, bool]:
        return dict(self._db.execute(self._check, prepare=False).fetchall())

    def _execute(self, statement: str, *parameters: object) -> int:
        # Never prepared: a plan made for an empty table would outlive it.
        return self._db.execute(statement, parameters, prepare=False).rowcount

    @staticmethod
    def _expect(table: str, done: int, planned: int) -> None:
        if done != planned:
            raise UnplannedRowsError(table, done, planned)
