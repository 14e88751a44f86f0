"""The backup, timeline and end of a restore of PostgreSQL, found before anything is changed."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone

from messina.clients.postgres.pgbackrest import Backup, Listing, format_lsn
from messina.clients.postgres.wal_archive import Commit, Stretch, WalArchive
from messina.core.errors import DataError, MessinaError

_AT_THE_BACKUP = ["--type=immediate"]
_TAIL_SEGMENTS = 3


@dataclass(frozen=True)
class Point:
    backup: Backup
    timeline: int
    time: datetime
    target: list[str]
    """pgBackRest's options for where to stop. With none, it is the end of the WAL."""
    remarks: list[str]
    last: Commit | None = None
    """The commit that the recovery must get to, if it is to take all the WAL."""

    @property
    def options(self) -> list[str]:
        """Those of `pgbackrest restore`."""
        options = [f"--repo={self.backup.repository}", f"--set={self.backup.label}"]
        if self.target != _AT_THE_BACKUP:  # which takes no timeline
            is_own = self.timeline == self.backup.timeline  # which may have no history file
            options.append(f"--target-timeline={'current' if is_own else self.timeline}")
        return [*options, *self.target, "--target-action=promote"] if self.target else options


def backups_before(listing: Listing, until: datetime | None) -> list[Backup]:
    """Those of the server of that time, oldest first."""
    if not listing.backups:
        raise MessinaError(
            f"pgBackRest finds no backup in its repository (its status: {listing.status})",
            "Check that the inventory has the cluster's name and the repository that the backups"
            " were made with, and that a directory is mounted. Then run this again.",
        )
    early = [b for b in listing.backups if until is None or b.ended <= until.timestamp()]
    if not early:
        raise MessinaError(
            "pgBackRest has no backup before that time",
            f"The earliest recovery_until is {_end_of(listing.backups[0]).isoformat()}.",
        )
    server = early[-1].repository, early[-1].archive
    return [backup for backup in early if (backup.repository, backup.archive) == server]


def find(backups: list[Backup], archive: WalArchive, until: datetime | None) -> Point:
    """`backups` are those before `until`, which is None for the end of the WAL."""
    timeline = _timeline_at(until, backups[-1], archive)
    starts = archive.starts(timeline)
    backup, remarks = _choose(backups, starts)
    stretch = archive.stretch(backup, starts)
    if not stretch.segments or (
        stretch.segments[-1].number < (backup.stop_lsn - 1) // backup.segment_size
    ):
        raise DataError(
            f"The backup {backup.label} is of no use without the WAL segment {stretch.hole}",
            "Put that segment back in the repository. If PostgreSQL still runs, take a backup."
            f" Otherwise only a recovery_until before {_end_of(backup).isoformat()} can work.",
        )
    try:
        last = archive.last_commit(stretch, backup.stop_lsn)
    except MessinaError:
        if until is None:
            raise
        # The time may lie before the segment that cannot be read. If not, PostgreSQL says so.
        return Point(backup, timeline, until, _at_time(until), remarks)
    end = max(last.time, _end_of(backup)) if last else _end_of(backup)
    if until and until < end:
        return Point(backup, timeline, until, _at_time(until), remarks)
    if until != end and (until or stretch.hole):
        raise _out_of_reach(stretch, end)
    target = _at_commit(last) if until or stretch.fork_lsn else []
    return Point(backup, timeline, end, target, remarks, last)


def _timeline_at(until: datetime | None, newest: Backup, archive: WalArchive) -> int:
    """The one that the server was on then. PostgreSQL by itself would follow the highest."""
    timelines = [newest.timeline] + [
        timeline
        for timeline, began in sorted(archive.timelines().items())
        if timeline > newest.timeline and (until is None or began <= until.timestamp())
    ]
    # The store's clock may be behind. A later commit proves that a timeline had not been left.
    if until:
        for timeline in timelines[:-1]:
            tail = Stretch(archive.segments(timeline, 0)[-_TAIL_SEGMENTS:], hole=None)
            with suppress(MessinaError):
                if (last := archive.last_commit(tail, 0)) and last.time >= until:
                    return timeline
    return timelines[-1]


def _choose(backups: list[Backup], starts: dict[int, int]) -> tuple[Backup, list[str]]:
    """The backup to restore, and what the operator should know of that choice."""
    usable = [
        backup
        for backup in backups
        if backup.timeline in starts
        and all(backup.stop_lsn <= lsn for later, lsn in starts.items() if later > backup.timeline)
    ]
    if not usable:
        raise MessinaError(
            f"No backup leads to timeline {max(starts)}, which PostgreSQL was on at that time",
            "`pgbackrest --stanza=messina info` lists the backups. Give a recovery_until just"
            " after one of them.",
        )
    newest = usable[-1]
    if not newest.is_damaged:
        return newest, []
    # The WAL since an older backup writes those pages as they should be.
    if sound := [backup for backup in usable if not backup.is_damaged]:
        return sound[-1], [f"The backups after {sound[-1].label} have damaged pages."]
    return newest, [f"Every backup has damaged pages. {newest.how_to_see_damage}"]


def _out_of_reach(stretch: Stretch, end: datetime) -> MessinaError:
    way_on = f"-e recovery_until={end.isoformat()}"
    if stretch.hole:
        return DataError(
            f"The archived WAL has a hole after {end.isoformat()}, from the segment {stretch.hole}",
            "Nothing was changed. If PostgreSQL still runs, take a backup: any time after that"
            f" can be restored. Otherwise {way_on} restores all before the hole. Kafka then"
            " refills the events, but not later repairs or tables of your own.",
        )
    return MessinaError(
        f"The WAL that was archived of that time ends at {end.isoformat()}",
        f"Nothing was changed. {way_on} restores all of it.",
    )


def _at_time(time: datetime) -> list[str]:
    return ["--type=time", f"--target={time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S.%f+00}"]


def _at_commit(commit: Commit | None) -> list[str]:
    """A time would not do: PostgreSQL knows that it has reached one only by a later commit."""
    return ["--type=lsn", f"--target={format_lsn(commit.lsn)}"] if commit else _AT_THE_BACKUP


def _end_of(backup: Backup) -> datetime:
    return datetime.fromtimestamp(backup.ended, timezone.utc)
