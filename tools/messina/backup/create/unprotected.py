"""Backing up unasked when a table's archived events have no backup to start from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository import restores
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.core.errors import DataError

_REST, _REST_AFTER_FAILURE = timedelta(minutes=1), timedelta(minutes=10)
_STALE = timedelta(minutes=3)


def readable_backups(repository: Repository) -> Iterator[Manifest]:
    """Newest first."""
    for backup_id in repository.backup_ids():
        with suppress(DataError, NoSuchBackupError):
            yield repository.manifest(backup_id)


def is_protected(index: EventIndex) -> bool:
    """Whether a backup leads to the archive's last event."""
    for manifest in readable_backups(index.repository):
        if not index.head.spans or manifest.started_at < index.head.usable_from(
            index.head.spans[-1]
        ):
            break
        if manifest.can_restore(index.table):
            return True
    return False


def needing_backup(repository: Repository, tables: Sequence[str], interval: float) -> list[str]:
    """Those that a backup begun now would protect. One that was dropped, or is paused, is not."""
    newest = next((m for m in readable_backups(repository) if m.is_restorable), None)
    archiving_since = now() - _STALE - timedelta(seconds=interval)
    needy = []
    for table in tables:
        index = EventIndex.read(repository, table, or_empty=True)
        if (index.archived_until or archiving_since) > archiving_since:
            usable_from = index.head.usable_from(index.head.spans[-1])
            if usable_from < now() and not (newest and newest.started_at >= usable_from):
                needy.append(table)
    return [] if needy and _has_unfinished_restore(repository) else needy


def _has_unfinished_restore(repository: Repository) -> bool:
    """A backup of a half-restored table would stand in the way of running that restore again."""
    last = {r.target: r for r in sorted(restores.read_all(repository), key=lambda r: r.id)}
    return any(record.finished_at is None for record in last.values())


def may_follow(last: RunRecord | None) -> bool:
    """A span that keeps breaking must not keep the cluster backing up, nor restores waiting."""
    if not (last and last.unasked):
        return True
    ended = last.last_heard_at()
    rest = _REST if last.state == "done" else _REST_AFTER_FAILURE
    return now() > ended + max(rest, ended - last.started_at)
