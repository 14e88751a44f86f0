"""Reading every byte of pgBackRest's repository."""

import re
from collections.abc import Collection, Iterator

from messina.clients.postgres import pgbackrest
from messina.clients.postgres.pgbackrest import Backup
from messina.clients.postgres.wal_archive import WalArchive

_SECONDS = 6 * 24 * 3600


def find_damage() -> list[str]:
    for _ in range(2):  # a backup that expires meanwhile looks damaged
        backups = pgbackrest.listing().backups
        report = pgbackrest.run("--output=text", "--verbose", "verify", seconds=_SECONDS)
        problems = [*judge(report, [b.label for b in backups]), *_without_their_wal(backups)]
        if not problems or set(backups) <= set(pgbackrest.listing().backups):
            break
    return problems


def judge(report: str, labels: Collection[str]) -> list[str]:
    """`verify` exits with 0 whatever it finds, and says "ok" of a backup that has gone."""
    found = dict(re.findall(r"backup: (\S+), status: ([^,]+)", report))
    problems = [
        f"The backup {label}: {status}"
        for label in labels
        if (status := found.get(label, "missing")) != "valid"
    ]
    counts = re.findall(
        r"archiveId: (\S+), total WAL checked: (\d+), total valid WAL: (\d+)", report
    )
    problems += [
        f"The WAL in {archive}: {int(checked) - int(valid):,} invalid segment(s)"
        for archive, checked, valid in counts
        if checked != valid
    ]
    if not problems and set(re.findall(r"^status: (.*)", report, re.M)) != {"ok"}:
        problems.append(" ".join(report.split()) or "pgBackRest gave no report")
    return problems if labels else ["There is no backup", *problems]


def _without_their_wal(backups: list[Backup]) -> Iterator[str]:
    """Nor does `verify` miss a segment."""
    for backup in backups:
        size, archive = backup.segment_size, WalArchive(backup)
        stretch = archive.stretch(backup, {backup.timeline: 0})
        if (backup.start_lsn // size + len(stretch.segments)) * size < backup.stop_lsn:
            yield f"The backup {backup.label}: its WAL segment {stretch.hole} is missing"
