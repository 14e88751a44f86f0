"""Backing up unasked when a table's archived events have no backup to start from."""

from collections.abc import Sequence
from datetime import timedelta

from messina.backup.cluster.lock import NOTICE_SECONDS, displace, read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.create.schedule import PURPOSE
from messina.backup.repository import restores
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.backup.spans import Holdings
from messina.core.waiting import attempts

_REST, _REST_AFTER_FAILURE = timedelta(minutes=1), timedelta(minutes=10)
_STALE = timedelta(minutes=3)


def needing_backup(repository: Repository, tables: Sequence[str], interval: float) -> list[str]:
    """Those that a backup begun now would protect. One that was dropped, or is paused, is not."""
    holdings = Holdings.read(repository)
    newest = next((manifest for manifest in holdings.readable if manifest.is_restorable), None)
    archiving_since = now() - _STALE - timedelta(seconds=interval)
    needy = []
    for table in tables:
        index = EventIndex.read(repository, table, or_empty=True)
        if (index.archived_until or archiving_since) > archiving_since:
            usable_from = index.head.usable_from(index.head.spans[-1])
            is_left_out = (
                newest and newest.started_at >= usable_from and not newest.can_restore(table)
            )
            if usable_from < now() and not (is_left_out or holdings.protects(index)):
                needy.append(table)
    # It would keep a half-restored table, or be of no use while a record cannot be read.
    is_futile = needy and (restores.unfinished(repository) or restores.damaged(repository))
    return [] if is_futile else needy


def make_way(repository: Repository, tables: Sequence[str], interval: float) -> None:
    """End a run that gives way if a backup is needed, since a drill could keep it out for days.

    Not in its first minutes, or a backup that keeps failing would leave that run no time at all.
    """
    run = read_lock(repository).live
    is_due = run and run.gives_way and now() - run.started_at > _REST_AFTER_FAILURE
    if is_due and needing_backup(repository, tables, interval):
        for _ in attempts(2 * NOTICE_SECONDS, 0.5):
            if not displace(repository, read_lock(repository), PURPOSE):
                return


def may_follow(last: RunRecord | None) -> bool:
    """A span that keeps breaking must not keep the cluster backing up, nor restores waiting."""
    if not (last and last.unasked):
        return True
    ended = last.last_heard_at()
    rest = _REST if last.state == "done" else _REST_AFTER_FAILURE
    return now() > ended + max(rest, ended - last.started_at)
