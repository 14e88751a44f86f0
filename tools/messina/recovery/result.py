"""What a restore plans and what came of it, for programs and in words."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from typing import Any

from messina.recovery.steps import Step, Thaw, texts_for
from messina.recovery.table.plan import Plan
from messina.recovery.table.request import CONSENT_HINT
from messina.recovery.table.sequences import SequenceGaps
from messina.recovery.undo.result import UndoResult

_GAPS_SHOWN = 10
_LACKING = "NOT restored, since no backup can give them: "
_SAME_INSTANT = timedelta(seconds=1)


@dataclass(frozen=True)
class TableOutcome:
    later_writes: int
    partitions_checked: int
    safety_snapshots: dict[str, str]
    way_back: str
    sequence_gaps: SequenceGaps | None
    undone: dict[str, str | None]


@dataclass(frozen=True)
class TableResult:
    table: str
    into: str
    backup: str
    point_reached: str
    bytes: int
    events: int
    later_writes: int
    steps: list[str]
    warnings: list[str]
    exact: bool
    origin: str | None = None
    outcome: TableOutcome | None = None

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if value is not None}
        outcome = fields.pop("outcome", {})
        return {**fields, **outcome}

    def as_lines(self, *, with_keys: bool) -> Iterator[str]:
        into = f" into {self.into}" if self.into != self.table else ""
        of = f" of {self.origin}" if self.origin else ""
        what, done = f"{self.table}{into} from backup {self.backup}{of}", self.outcome
        if done is None:
            yield f"Would restore {what}, as of {self.point_reached}:"
            yield from (f"{number}. {step}" for number, step in enumerate(self.steps, 1))
            return
        yield f"Restored {what}."
        yield f"Point reached: {self.point_reached}, after {self.events:,} replayed write(s)."
        yield f"Read back {done.partitions_checked} sampled partition(s)."
        if done.later_writes:
            yield (
                f"Discarded {done.later_writes:,} later write(s):"
                f" `messina recover discarded {self.into}` prints them."
            )
        if gaps := done.sequence_gaps:
            yield (
                f"Gaps in {gaps.column}: {gaps.count:,}. They include the numbers that were deleted"
                f" or never written. `messina changes {self.into} KEY` shows a key's history."
            )
            for gap in gaps.listed[:_GAPS_SHOWN] if with_keys else ():
                key = " ".join(f"{name}={value!r}" for name, value in gap["key"].items())
                numbers = dict.fromkeys(map(str, (gap["from"], gap["through"])))
                yield f"  {key} lacks {' to '.join(numbers)}"
            if with_keys and gaps.count > _GAPS_SHOWN:
                yield f"  and {gaps.count - _GAPS_SHOWN:,} more"
        if done.way_back:
            yield done.way_back


@dataclass(frozen=True)
class RestoreResult:
    tables: list[TableResult]
    skipped: list[str]
    warnings: list[str]
    fresh_backup: str | None = None
    lacking: dict[str, str] = field(default_factory=dict)
    """Why some of the tables that were asked for are not restored."""

    @classmethod
    def planned(cls, plans: Sequence[Plan], steps: Sequence[Thaw | Step]) -> "RestoreResult":
        """Reads the events, which takes a while."""
        tables = [_planned(plan, steps) for plan in plans]
        warnings = list(dict.fromkeys(warning for table in tables for warning in table.warnings))
        points = sorted(plan.point.reached for plan in plans)
        if points[-1] - points[0] > _SAME_INSTANT:
            warnings.append(
                f"The tables reach different instants, from {points[0].isoformat()} to"
                f" {points[-1].isoformat()}, so they may not agree with each other."
            )
        if any(plan.lacks_consent for plan in plans):
            warnings.append(f"As the restore is not exact, it needs consent. {CONSENT_HINT}")
        derived = {name for plan in plans for name in _derived_from(plan)}
        skipped = [name for name in plans[0].manifest.skipped if name in derived]
        return cls(tables, skipped, warnings, lacking=plans[0].lacking)

    def done(
        self,
        outcomes: Sequence[TableOutcome],
        warnings: Sequence[str],
        fresh_backup: str | None = None,
    ) -> "RestoreResult":
        pairs = zip(self.tables, outcomes, strict=True)
        tables = [replace(table, outcome=outcome) for table, outcome in pairs]
        every = [*self.warnings, *warnings]
        return replace(self, tables=tables, warnings=every, fresh_backup=fresh_backup)

    @property
    def problem(self) -> str | None:
        """Why the command must not end as if all were well."""
        return f"{_LACKING}{', '.join(self.lacking)}." if self.lacking else None

    def as_json(self) -> dict[str, Any]:
        """A single table's entry is also repeated at the top."""
        tables, outcome = [table.as_json() for table in self.tables], self.tables[0].outcome
        whole = {
            "restored": outcome is not None,
            "exact": all(table.exact for table in self.tables),
            "tables": tables,
            "bytes": sum(table.bytes for table in self.tables),
            "skipped": self.skipped,
            "warnings": self.warnings,
            "lacking": self.lacking,
        }
        if outcome:
            whole["fresh_backup"] = self.fresh_backup
        return tables[0] | whole if len(tables) == 1 else whole

    def as_lines(self, *, with_keys: bool = True) -> list[str]:
        lines = [line for table in self.tables for line in table.as_lines(with_keys=with_keys)]
        if self.fresh_backup:
            lines.append(f"Fresh backup: {self.fresh_backup}.")
        if self.skipped:
            lines.append(f"Not loaded, as ScyllaDB derives them: {', '.join(self.skipped)}.")
        lines += (f"Warning: {warning}" for warning in self.warnings)
        lines += (
            f"{table} is not restored. {why.rstrip('.')}." for table, why in self.lacking.items()
        )
        return [*lines, *filter(None, [self.problem])]


@dataclass(frozen=True)
class JoinedRestore:
    """The same restore was already running, and has now ended."""

    run: str
    summary: tuple[str, ...]

    @property
    def problem(self) -> str | None:
        return next((line for line in self.summary if line.startswith(_LACKING)), None)

    def as_json(self) -> dict[str, Any]:
        return {"restored": True, "joined": self.run, "summary": self.summary}

    def as_lines(self) -> list[str]:
        return [f"That restore was already running, as {self.run}.", *self.summary]


@dataclass(frozen=True)
class RestoredKeys:
    """An undo that was asked for as a restore."""

    undo: UndoResult
    keys: int

    @property
    def problem(self) -> str | None:
        count = len(self.undo.conflicts)
        return f"{count:,} row(s) are in conflict, and were left." if count else None

    def as_json(self) -> dict[str, Any]:
        return {"restored": not self.undo.dry_run, "keys": self.keys, **self.undo.as_json()}

    def as_lines(self) -> list[str]:
        verb = "Would restore" if self.undo.dry_run else "Restored"
        origin = f" from backup {self.undo.backup}" if self.undo.backup else ""
        return [f"{verb} {self.keys} key(s) of {self.undo.table}{origin}.", *self.undo.as_lines()]


def _planned(plan: Plan, steps: Sequence[Thaw | Step]) -> TableResult:
    request = plan.request
    return TableResult(
        table=str(request.source),
        into=str(request.target),
        backup=plan.manifest.id,
        point_reached=plan.point.reached.isoformat(),
        bytes=plan.size,
        events=0 if plan.filled else plan.point.event_summary.events,
        later_writes=0 if plan.filled else plan.point.later_writes,
        steps=texts_for(request.target, steps),
        warnings=plan.all_warnings(),
        exact=not plan.differences,
        origin=request.origin,
    )


def _derived_from(plan: Plan) -> list[str]:
    name, table = plan.request.source, plan.definitions.backed_up.table
    views = (f"{name.keyspace}.{row.name}" for row in table.derived)
    return [name.cdc_log.dotted, f"{name.dotted}$paxos", *views]
