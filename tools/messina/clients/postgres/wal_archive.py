"""The WAL that pgBackRest has archived: its timelines, its holes and its last commit."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from messina.clients.postgres import pgbackrest
from messina.clients.postgres.pgbackrest import Backup, parse_lsn
from messina.core.errors import DataError, InconclusiveError, MessinaError
from messina.core.waiting import attempts

_SEARCH_SECONDS = 3600
_SEGMENT = re.compile(r"[0-9A-F]{24}-[0-9a-f]{40}(\.\w+)?")
# The kinds of record at which a recovery to a time can stop.
_COMMIT = re.compile(r"lsn: (\S+), prev \S+ desc: (?:COMMIT|ABORT)\S* (?:\d+: )?(\S+ \S+) UTC")
# `archive-get` needs a data directory, which may be lost. apt reads every kind of compression that
# pgBackRest writes. pg_waldump fails at the end of what it is given, so its status says nothing.
_DUMP_COMMITS = """set -e; folder=$(mktemp -d); trap 'rm -r "$folder"' EXIT; cd "$folder"
    dump=$1 name=$2 file=$3; shift 3
    "$@" >"$file"; /usr/lib/apt/apt-helper cat-file "./$file" >"$name"; "$dump" --version
    TZ=UTC "$dump" --rmgr=Transaction "$name" | cut -c-300"""


@dataclass(frozen=True)
class Segment:
    timeline: int
    number: int
    path: str


@dataclass(frozen=True)
class Commit:
    lsn: int
    time: datetime


@dataclass(frozen=True)
class Stretch:
    """The WAL that leads on from a backup without a break."""

    segments: list[Segment]
    hole: str | None
    """The name of the segment that is missing after them, if later ones are there."""
    fork_lsn: int | None = None
    """Where the timeline leaves the last of them, if its own copy of that one is missing."""

    @classmethod
    def follow(
        cls, backup: Backup, starts: Mapping[int, int], archived: Sequence[Segment]
    ) -> "Stretch":
        """`starts` has the LSN at which the wanted timeline and each of its ancestors begins."""
        size = backup.segment_size

        def timeline_of(number: int) -> int:
            return max(timeline for timeline, lsn in starts.items() if lsn // size <= number)

        found = {(segment.timeline, segment.number): segment for segment in archived}
        number, segments = backup.start_lsn // size, []
        while segment := found.get((timeline_of(number), number)):
            segments.append(segment)
            number += 1
        hole = None
        if number * size < backup.stop_lsn or any(
            later > number and timeline == timeline_of(later) for timeline, later in found
        ):
            high, low = divmod(number, 2**32 // size)
            hole = f"{timeline_of(number):08X}{high:08X}{low:08X}"
        # PostgreSQL would take the parent's copy instead, and follow the parent from there on.
        if segments and (copy := found.get((segments[-1].timeline, number))):
            fork_lsn = min(lsn for timeline, lsn in starts.items() if timeline > copy.timeline)
            return cls([*segments, copy], hole, fork_lsn)
        return cls(segments, hole)


class WalArchive:
    """That of the server which `backup` is of."""

    def __init__(self, backup: Backup) -> None:
        self._backup = backup
        self._folders: dict[str, list[Segment]] = {}

    def timelines(self) -> dict[int, int]:
        """When each but the first began, in whole seconds by the store's clock."""
        return {
            int(name[:8], 16): entry["time"]
            for name, entry in self._top.items()
            if re.fullmatch(r"[0-9A-F]{8}\.history", name)
        }

    def starts(self, timeline: int) -> dict[int, int]:
        """The LSN at which the timeline and each of its ancestors begins."""
        if timeline not in self.timelines():
            return {timeline: 0}
        history = pgbackrest.run(*self._words("repo-get", f"{timeline:08X}.history"))
        forks = re.findall(r"^(\d+)\t(\S+)", history, re.M)
        lineage = [*(int(parent) for parent, _ in forks), timeline]
        return dict(zip(lineage, [0, *(parse_lsn(lsn) for _, lsn in forks)], strict=True))

    def segments(self, timeline: int, since_lsn: int) -> list[Segment]:
        """In order. Some may be from before `since_lsn`."""
        first, last = f"{timeline:08X}{since_lsn >> 32:08X}", f"{timeline:08X}FFFFFFFF"
        folders = [name for name in sorted(self._top) if first <= name <= last]
        return [segment for folder in folders for segment in self._segments_in(folder)]

    def stretch(self, backup: Backup, starts: Mapping[int, int]) -> Stretch:
        archived = [s for timeline in starts for s in self.segments(timeline, backup.start_lsn)]
        return Stretch.follow(backup, starts, archived)

    def last_commit(self, stretch: Stretch, since_lsn: int) -> Commit | None:
        size, before = self._backup.segment_size, stretch.fork_lsn or 2**64
        left = [segment for segment in stretch.segments if segment.number >= since_lsn // size]
        for _ in attempts(_SEARCH_SECONDS, interval=0):
            if not left:
                return None
            if commits := [c for c in self._commits(left.pop()) if since_lsn <= c.lsn < before]:
                return commits[-1]
        raise InconclusiveError(
            "An hour's search found no commit at the end of the archived WAL",
            "Check the store's speed, and run this again.",
        )

    @cached_property
    def _top(self) -> dict[str, Any]:
        return self._list("")

    def _segments_in(self, folder: str) -> list[Segment]:
        if folder not in self._folders:
            per_folder = 2**32 // self._backup.segment_size
            self._folders[folder] = [
                Segment(
                    timeline=int(name[:8], 16),
                    number=int(name[8:16], 16) * per_folder + int(name[16:24], 16),
                    path=f"{folder}/{name}",
                )
                for name in sorted(self._list(folder))
                if _SEGMENT.fullmatch(name)
            ]
        return self._folders[folder]

    def _commits(self, segment: Segment) -> list[Commit]:
        file, version = PurePosixPath(segment.path).name, self._backup.archive.split("-")[0]
        arguments = (f"/usr/lib/postgresql/{version}/bin/pg_waldump", file[:24], file)
        fetch = (*pgbackrest.PROGRAM, *self._words("repo-get", segment.path))
        try:
            dump = pgbackrest.as_postgres("sh", "-c", _DUMP_COMMITS, "sh", *arguments, *fetch)
        except MessinaError as error:
            raise MessinaError(
                f"The archived WAL segment {file[:24]} cannot be read:"
                f" {error.cause.rpartition('` ')[2]}",
                "Run this again. If the segment is damaged for good, set recovery_until to a time"
                " before that segment.",
            ) from error
        return [
            Commit(parse_lsn(lsn), datetime.fromisoformat(time).replace(tzinfo=timezone.utc))
            for lsn, time in _COMMIT.findall(dump)
        ]

    def _list(self, folder: str) -> dict[str, Any]:
        return dict(json.loads(pgbackrest.run("--output=json", *self._words("repo-ls", folder))))

    def _words(self, command: str, path: str) -> tuple[str, ...]:
        whole = PurePosixPath("archive/messina", self._backup.archive, path)
        return f"--repo={self._backup.repository}", command, str(whole)


def require_no_hole() -> None:
    """Fail if a backup should be taken now, since no restore could get past dropped WAL."""
    if not pgbackrest.is_server_open():
        return
    listing = pgbackrest.listing()
    if listing.is_backing_up or not listing.backups:
        return
    newest = listing.backups[-1]
    archive = WalArchive(newest)
    timeline = int(pgbackrest.query("SELECT pg_walfile_name(pg_current_wal_lsn())")[:8], 16)
    starts = archive.starts(timeline)
    if newest.timeline in starts and (hole := archive.stretch(newest, starts).hole):
        raise DataError(
            f"The WAL since the backup {newest.label} has a hole, from the segment {hole}",
            "No restore can cross the hole, so cron now takes a backup.",
        )
