"""Whether a disaster now could be recovered from."""

from collections.abc import Iterator
from datetime import timedelta

from messina.backup.repository.documents import now
from messina.config.settings import Settings, need
from messina.health.doctor.check import Check
from messina.health.doctor.verdicts import judge, span
from messina.health.readings.backups import time_of
from messina.health.status import Picture

_SUBJECT = "Backups"
_OLD = timedelta(hours=25)
_ARCHIVE_GRACE = timedelta(minutes=10)
_BACK_UP = "Run `messina backup create`."


def check(settings: Settings, picture: Picture) -> Iterator[Check]:
    found = picture.backups
    assert found
    if complete := found.newest_complete:
        age = now() - time_of(complete)
        problem = f"The newest complete backup is {span(age.total_seconds())} old" * (age > _OLD)
        yield judge("recent", _SUBJECT, problem, f"Read `messina backup log`. {_BACK_UP}")
    else:
        yield judge(
            "recent", _SUBJECT, "There is no complete backup", _BACK_UP, ok=not found.newest
        )
    yield judge("last run", _SUBJECT, found.failure, _BACK_UP)
    problems = list(found.problems)
    if (newest := found.newest) and newest["status"] != "complete":
        problems.append(f"The newest backup is {newest['status']}: {'; '.join(newest['problems'])}")
    yield judge("whole", _SUBJECT, "; ".join(problems), f"Put that right. {_BACK_UP}")
    if found.drill:
        verdict = found.drill["verdict"]
        problem = f"The last drill's verdict is: {verdict}" * (verdict != "passed")
        fix = "Read `messina backup log`, and run `messina drill`."
        yield judge("drill", _SUBJECT, problem, fix, ok=verdict != "failed")
    yield from _of_archive(settings, picture)


def _of_archive(settings: Settings, picture: Picture) -> Iterator[Check]:
    assert picture.backups
    interval = timedelta(seconds=need(settings.backup, "backup").event_interval)
    replicas = {r.table: r for r in picture.replicas.tables.values()} if picture.replicas else {}
    for table, until in picture.backups.archived_until.items():
        replica = replicas.get(table)
        reached = until or (replica.replicated_since if replica else None)
        if reached is None or (replica and replica.paused_at):
            continue
        behind = now() - reached
        problem = f"Its events are archived until {span(behind.total_seconds())} ago"
        fix = "Check messina-archive on the pipeline's hosts."
        yield judge("archive", table, problem * (behind > interval + _ARCHIVE_GRACE), fix)
