"""Applying the retention to one repository, its events and its archives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from messina.backup.repository import damage, drafts, drills, evidence, pins, restores
from messina.backup.repository.claims import ANNOUNCEMENTS, MARKS
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository, manifest_key
from messina.backup.repository.restores import RestoreRecord
from messina.backup.retention import rules
from messina.backup.retention.events import trim_events
from messina.backup.retention.garbage import GarbageCollector, Tally, readable_manifests
from messina.backup.retention.rules import Verdict
from messina.backup.verify import verify_files
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, MessinaError


@dataclass
class Pruned:
    """What was, or in a dry run would be, deleted from one repository."""

    repository: str
    backups: list[Verdict] = field(default_factory=list)
    archives: list[Verdict] = field(default_factory=list)
    objects: int = 0
    bytes: int = 0
    versions_still_locked: int = 0

    def count(self, deleted: Tally) -> None:
        self.objects += deleted.objects
        self.bytes += deleted.bytes


def prune(
    repository: Repository, policy: BackupSettings, require_lock: Callable[[], None] | None
) -> Pruned:
    """Without a lock to require, it is a dry run."""
    done, at = Pruned(repository.url), now()
    unfinished = [record for record in restores.read_all(repository) if not record.finished_at]
    held = _held(repository, unfinished)
    manifests = readable_manifests(repository)
    damaged = damage.tables_affected(repository, manifests, damage.known(repository))
    done.backups = rules.judge(manifests, policy, held, at, damaged)
    _require_a_whole_backup(repository, manifests)
    kept_ids = {verdict.backup for verdict in done.backups if verdict.keep}
    for manifest in (m for m in manifests if require_lock and m.id not in kept_ids):
        evidence.save(repository, evidence.of_backup(manifest, pruned_at=at.isoformat()))
    done.count(_apply(repository, done.backups, require_lock))

    kept = [manifest for manifest in manifests if manifest.id in kept_ids]
    restoring = {table for record in unfinished for table in (record.source, record.target)}
    parts = [
        partial(trim_events, repository, table, _events_needed_from(table, kept, policy))
        for table in sorted({*EventIndex.tables(repository)} - restoring)
    ]
    judge = partial(rules.judge_archived, policy=policy, held=held, at=at)
    parts += [partial(_prune_archive, archive, judge, done) for archive in repository.archives()]
    failures = []
    for part in parts:
        if require_lock:
            require_lock()
        try:
            done.count(part(require_lock))
        except MessinaError as error:  # one table or archive must not keep the others growing
            failures.append(error)
    if require_lock:
        require_lock()
        drafts.expire(repository, at - timedelta(seconds=policy.local_retention))
        drills.forget_keys(repository)
        if kept:
            restores.expire_discarded(repository, min(manifest.started_at for manifest in kept))
        done.versions_still_locked = repository.store.tidy()
    if failures:
        raise failures[0]
    return done


def _held(repository: Repository, unfinished: Sequence[RestoreRecord]) -> Mapping[str, str]:
    held = {record.backup: f"the restore of {record.target} needs it" for record in unfinished}
    return held | {backup: str(pin) for backup, pin in pins.read(repository).items()}


def _require_a_whole_backup(repository: Repository, manifests: Sequence[Manifest]) -> None:
    newest = next((manifest for manifest in manifests if manifest.status == "complete"), None)
    if newest and (problems := verify_files(repository, newest, "size").problems):
        raise DataError(
            f"Nothing is pruned, as the newest complete backup, {newest.id}, is damaged. "
            + problems[0],
            "Take a new backup with `messina backup create`, which sends the missing objects"
            " again.",
        )


def _apply(
    repository: Repository, verdicts: Sequence[Verdict], require_lock: Callable[[], None] | None
) -> Tally:
    dropped = [verdict.backup for verdict in verdicts if not verdict.keep]
    if require_lock is None:
        return GarbageCollector(repository).unused(dropping=dropped)
    # Manifests first, so that a prune that dies leaves no backup listed without its objects.
    for backup_id in dropped:
        require_lock()
        repository.store.delete(manifest_key(backup_id))
    return GarbageCollector(repository).run(require_lock)


def _prune_archive(
    archive: Repository,
    judge: Callable[[Manifest], Verdict],
    done: Pruned,
    require_lock: Callable[[], None] | None,
) -> Tally:
    verdicts = [judge(manifest) for manifest in readable_manifests(archive)]
    done.archives += verdicts
    # A finished archive never changes, so its millions of objects need no listing each night.
    stays = verdicts and all(verdict.keep for verdict in verdicts)
    if stays and not any(any(archive.store.entries(f)) for f in (ANNOUNCEMENTS, MARKS)):
        return Tally()
    return _apply(archive, verdicts, require_lock)


def _events_needed_from(
    table: str, kept: Sequence[Manifest], policy: BackupSettings
) -> datetime | None:
    # Without a backup that has the table, its events are of use only to the next one.
    useful = [manifest for manifest in kept if manifest.can_restore(table)] or kept[:1]
    return rules.events_needed_from(useful, policy, now())
