"""What every agent reports of the repository. In a large cluster, they share one reading of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import Field

from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.create.schedule import PURPOSE
from messina.backup.repository import drills, verifications
from messina.backup.repository.documents import Document, Part, now
from messina.backup.repository.drills import Drill
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.spans import Holdings
from messina.backup.unfinished import unfinished_restores
from messina.core.errors import DataError
from messina.model.names import TableName

WATCH_SECONDS = 30.0
_KEY = "summary.json"
_LONGEST_LIFE_SECONDS = 180
_READING_TIME = timedelta(seconds=60)


class BackupFigures(Part):
    """Of the newest backup that has every node. A table that failed in it is told apart."""

    backed_up_at: datetime | None = None
    size: int = 0
    previous_size: int | None = None
    is_degraded: bool = False
    """A newer one lacks a node."""
    failed_tables: dict[str, datetime | None] = Field(default_factory=dict)
    """With the start of the newest backup that can restore each."""
    attempt: str = ""
    """Sorts after the id of the run that made it."""

    @classmethod
    def of(cls, manifests: Sequence[Manifest]) -> "BackupFigures":
        """They are given newest first."""
        of_all = [found for found in manifests if found.status != "partial"]
        is_degraded = bool(of_all) and not counts_as_saved(of_all[0])
        if not (saved := list(filter(counts_as_saved, of_all))):
            return cls(is_degraded=is_degraded)
        newest, sizes = saved[0], saved[0].table_bytes()
        previous_size = None
        if saved[1:]:
            # A failure has its own alert, and should not look like a change of size.
            failed = _failed(newest) | _failed(saved[1])
            before = saved[1].table_bytes() | {table: sizes.get(table, 0) for table in failed}
            previous_size = sum(before.values())
        return cls(
            backed_up_at=newest.started_at,
            size=sum(sizes.values()),
            previous_size=previous_size,
            attempt=newest.attempt,
            is_degraded=is_degraded,
            failed_tables={
                str(TableName(*table.split("."))): next(
                    (found.started_at for found in manifests if found.can_restore(table)), None
                )
                for table in sorted(_failed(newest))
            },
        )


def counts_as_saved(backup: Manifest) -> bool:
    """It is complete, or lacks only some of its tables."""
    if backup.status != "degraded":
        return backup.status == "complete"
    return not backup.missing and any(map(backup.can_restore, backup.table_bytes()))


def _failed(backup: Manifest) -> set[str]:
    return backup.failed.keys() - set(backup.dropped)


class DrillFigures(Part):
    started_at: datetime
    ended_at: datetime
    passed: bool
    critical: bool
    recovery_seconds: float
    data_loss_seconds: float

    @classmethod
    def of(cls, drill: Drill) -> "DrillFigures":
        return cls(
            started_at=drill.started_at,
            ended_at=drill.ended_at or drill.started_at,
            passed=drill.verdict == "passed",
            critical=drill.critical,
            recovery_seconds=sum(table.recovery_seconds or 0 for table in drill.tables),
            data_loss_seconds=max(table.data_loss_seconds or 0 for table in drill.tables),
        )


class Summary(Part):
    read_at: datetime
    run: str
    """The state of the lock before the rest was read."""
    is_running: bool
    backups: BackupFigures
    archived_until: dict[str, datetime | None]
    protected: dict[str, bool]
    interrupted: dict[str, str]
    """By table, the command that completes its restore."""
    drill: DrillFigures | None
    verified_at: datetime | None
    verification_failed: bool


class _Shared(Document):
    summary: Summary | None = None
    claimed_at: datetime | None = None
    """Since when an agent has been reading a new one."""


def read(repository: Repository, archived: Sequence[TableName] = ()) -> Summary:
    began, seen = now(), read_lock(repository)
    holdings, drill = Holdings.read(repository), drills.latest(repository)
    verified = verifications.latest(repository, "backup")
    ends, protected = {}, {}
    for name in archived:  # one head at a time, as each is large
        index = EventIndex.read(repository, name.dotted, or_empty=True)
        ends[str(name)], protected[str(name)] = index.archived_until, holdings.protects(index)
    unfinished = unfinished_restores(repository)
    return Summary(
        read_at=began,
        run=_state_of(seen.record),
        is_running=bool(seen.live and seen.live.purpose == PURPOSE),
        backups=BackupFigures.of(holdings.readable),
        archived_until=ends,
        protected=protected,
        interrupted={found.table: found.command for found in unfinished if not found.is_running},
        drill=DrillFigures.of(drill) if drill else None,
        verified_at=verified.started_at if verified else None,
        verification_failed=bool(verified and verified.verdict == "failed"),
    )


def share(
    repository: Repository, archived: Sequence[TableName], nodes: int
) -> tuple[Summary | None, bool]:
    """Return a current one, and whether this call read it. None while another agent is reading.

    Whichever agent first finds it old reads the next, so no alert depends on any one node.
    """
    # A reading takes two requests for each table, and about thirty more.
    life = timedelta(seconds=min(nodes * (len(archived) + 15) / 4, _LONGEST_LIFE_SECONDS))
    if life.total_seconds() < WATCH_SECONDS:
        return read(repository, archived), True
    try:
        found, version = repository.read_versioned(_Shared, _KEY)
    except DataError:
        repository.store.delete(_KEY)
        found, version = None, None
    shared = found or _Shared()
    if (
        (last := shared.summary)
        and abs(now() - last.read_at) < life
        and last.protected.keys() == set(map(str, archived))
        and last.run == _state_of(read_lock(repository).record)
    ):
        return last, False
    is_claimed = shared.claimed_at and abs(now() - shared.claimed_at) < _READING_TIME
    if is_claimed or not repository.write_if(_KEY, _Shared(claimed_at=now()), version):
        return None, False
    repository.write(_KEY, _Shared(summary=(made := read(repository, archived))))
    return made, True


def _state_of(run: RunRecord | None) -> str:
    return f"{run.id} {'live' if run.is_live() else 'ended'}" if run else ""
