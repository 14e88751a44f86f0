"""A period's evidence, from PostgreSQL and the repository, or whichever of them there is."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import Any, get_args

from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.core.errors import DataError, ExitStatus, MessinaError
from messina.health.evidence import in_postgres, in_repository
from messina.health.verification import records as verifications
from messina.model import clock
from messina.model.erasure import Erasure
from messina.model.evidence import Entry, Kind
from messina.model.verification import Verification
from messina.pipeline.state.migrate import database
from messina.recovery.erasure import register

KINDS: tuple[Kind, ...] = get_args(Kind)
_REGULAR = ("reconciliation", "backup", "verification", "drill")


@dataclass(frozen=True)
class Tally:
    total: int
    problems: int
    undecided: int
    longest_without_seconds: float | None
    """The longest stretch of the period with none that was fine, for what should recur."""


@dataclass(frozen=True)
class Evidence:
    cluster: str
    since: datetime
    until: datetime
    made: Entry
    """Says who made this report."""
    sources: dict[str, str | None]
    timeline: list[Entry]
    not_reconciled: list[str]
    """The listed tables that no run found equal, but for runs on a sample or some keys."""
    damage: list[str]

    def of(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.timeline if entry.kind == kind]

    def tally(self, kind: Kind) -> Tally:
        entries, longest = self.of(kind), None
        standings = [entry.standing for entry in entries]
        if kind in _REGULAR and entries:
            fine = (max(e.started_at, self.since) for e in entries if e.standing == "fine")
            times = pairwise([self.since, *fine, self.until])
            longest = round(max(later - earlier for earlier, later in times).total_seconds())
        return Tally(
            len(entries), standings.count("problem"), standings.count("undecided"), longest
        )

    @property
    def exit_status(self) -> ExitStatus:
        standings = {entry.standing for entry in self.timeline}
        if self.damage or "problem" in standings:
            return ExitStatus.DATA_PROBLEM
        tallies = map(self.tally, KINDS)
        is_open = any(0 < tally.undecided == tally.total for tally in tallies)
        if is_open or self.not_reconciled or not self.timeline:
            return ExitStatus.INCONCLUSIVE
        return ExitStatus.OK

    def as_json(self) -> dict[str, Any]:
        made = self.made
        return {
            "cluster": self.cluster,
            "since": self.since,
            "until": self.until,
            "made_at": made.started_at,
            "operator": made.operator,
            "host": made.host,
            "version": made.version,
            "sources": self.sources,
            "summary": {kind: asdict(self.tally(kind)) for kind in KINDS},
            "not_reconciled": self.not_reconciled,
            "damage": self.damage,
            "timeline": [asdict(entry) | {"standing": entry.standing} for entry in self.timeline],
        }


def gather(settings: Settings, since: datetime, until: datetime | None) -> Evidence:
    """It fails if a place that is configured cannot be read: a part would pass for the whole."""
    made = Entry.begin("verification", settings.cluster_name)
    until = min(until or made.started_at, made.started_at).astimezone(made.started_at.tzinfo)
    if since >= until:
        raise MessinaError(
            f"The period begins at {since.isoformat()}, which is not before {until.isoformat()}",
            "Give a --since in the past, and before --until.",
        )
    since = max(since, clock.as_datetime(0)).astimezone(until.tzinfo)
    if not (settings.postgres or settings.backup):
        raise MessinaError(
            "Evidence is kept in PostgreSQL and in the repository, and neither is configured",
            "Run this on the controller, a pipeline host or a node.",
        )
    sources: dict[str, str | None] = {"repository": None, "postgres": None}
    found: list[Entry] = []
    damage: list[str] = []
    if settings.backup:
        repository = Repository.open(settings)
        reading = in_repository.Reading(repository, since, until)
        found += reading.entries()
        sources["repository"], damage = repository.url, reading.damage
    if settings.postgres:
        with database(settings) as db:
            found += in_postgres.read(db, since)
            sources["postgres"] = f"{db.info.host}:{db.info.port}/{db.info.dbname}"
    found += map(_of_verification, verifications.read(settings, damage))
    try:
        found += _erasures(settings)
    except DataError as error:
        damage.append(f"{error.cause}, so the other erasures cannot be listed")
    timeline = [entry for entry in _joined(found) if _overlaps(entry, since, until)]
    listed = [str(table.name) for table in settings.tables if settings.postgres]
    unproved = [table for table in listed if not _is_proved(table, timeline)]
    return Evidence(settings.cluster_name, since, until, made, sources, timeline, unproved, damage)


def _erasures(settings: Settings) -> Iterable[Entry]:
    return map(_of_erasure, register.read(settings))


def _joined(entries: Iterable[Entry]) -> list[Entry]:
    """PostgreSQL's copy comes later and says more, unless a restore has taken it back."""
    by_id: dict[tuple[Kind, str], Entry] = {}
    for entry in entries:
        known = by_id.get(key := (entry.kind, entry.id), entry)
        if entry.ended_at or not known.ended_at or entry.kind == "gap":
            by_id[key] = replace(entry, version=entry.version or known.version)
    return sorted(by_id.values(), key=lambda entry: (entry.started_at, entry.id))


def _overlaps(entry: Entry, since: datetime, until: datetime) -> bool:
    end = entry.ended_at or (until if entry.kind == "gap" else entry.started_at)
    return entry.started_at < until and end >= since


def _is_proved(table: str, timeline: Iterable[Entry]) -> bool:
    """By one run over all its rows, or by one of each shard."""
    scopes = {
        entry.details.get("scope") or "shard 1/1"
        for entry in timeline
        if (entry.kind, entry.subject, entry.result) == ("reconciliation", table, "equal")
        and not entry.details.get("is_foreign")
    }
    counts = (scope.removeprefix("shard 1/") for scope in scopes)
    return any(
        all(f"shard {index}/{count}" in scopes for index in range(1, int(count) + 1))
        for count in counts
        if count.isdecimal()
    )


def _of_verification(found: Verification) -> Entry:
    return Entry(
        id=found.id,
        kind="verification",
        subject=f"{found.kind}: {found.subject}",
        result=found.verdict,
        started_at=found.started_at,
        ended_at=found.ended_at,
        operator=found.operator,
        host=found.host,
        version=found.version,
        details={"problems": [*found.problems]},
    )


def _of_erasure(erasure: Erasure) -> Entry:
    return Entry(
        id=f"{erasure.id}-{erasure.table}",
        kind="erasure",
        subject=in_postgres.spelt(erasure.table),
        result="done",
        started_at=erasure.erased_at,
        ended_at=erasure.erased_at,
        operator=erasure.operator,
        host=erasure.host,
        details={
            "receipt": erasure.id,
            "reason": erasure.reason,
            "keys": len(erasure.keys),
            "column": erasure.column,
        },
    )
