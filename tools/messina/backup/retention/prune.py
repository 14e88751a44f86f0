"""Applying the retention to one repository, its events and its archives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from messina.backup.repository import damage, drafts, drills, evidence, pins, restores
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, IndexPage
from messina.backup.repository.manifest import Blob, Manifest, size_of
from messina.backup.repository.repository import Repository, manifest_key
from messina.backup.repository.restores import RestoreRecord
from messina.backup.repository.transfers import in_parallel
from messina.backup.retention import rules
from messina.backup.retention.garbage import GarbageCollector, readable_manifests
from messina.backup.retention.rules import Verdict
from messina.backup.verify import verify_files
from messina.config.backup import BackupSettings
from messina.core.errors import DataError
from messina.core.retry import retried
from messina.model import clock


@dataclass
class Pruned:
    """What was, or in a dry run would be, deleted from one repository."""

    repository: str
    backups: list[Verdict] = field(default_factory=list)
    archives: list[Verdict] = field(default_factory=list)
    objects: int = 0
    bytes: int = 0
    versions_still_locked: int = 0

    def count(self, deleted: Sequence[Blob]) -> None:
        self.objects += len(deleted)
        self.bytes += size_of(deleted)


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
    for table in sorted({*EventIndex.tables(repository)} - restoring):
        done.count(_trim_events(repository, table, kept, policy, dry_run=not require_lock))
    for archive in repository.archives():
        verdicts = [rules.judge_archived(m, policy, held, at) for m in readable_manifests(archive)]
        done.archives += verdicts
        done.count(_apply(archive, verdicts, require_lock))
    if require_lock:
        drafts.expire(repository, at - timedelta(seconds=policy.local_retention))
        drills.forget_keys(repository)
        if kept:
            restores.expire_discarded(repository, min(manifest.started_at for manifest in kept))
        done.versions_still_locked = repository.store.tidy()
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
            "Take a new backup, which sends again what is missing.",
        )


def _apply(
    repository: Repository, verdicts: Sequence[Verdict], require_lock: Callable[[], None] | None
) -> list[Blob]:
    dropped = [verdict.backup for verdict in verdicts if not verdict.keep]
    if require_lock is None:
        return GarbageCollector(repository).unused(dropping=dropped)
    # Manifests first, so that a prune that dies leaves no backup listed without its objects.
    for backup_id in dropped:
        require_lock()
        repository.store.delete(manifest_key(backup_id))
    return GarbageCollector(repository).run(require_lock)


@retried
def _trim_events(
    repository: Repository,
    table: str,
    kept: Sequence[Manifest],
    policy: BackupSettings,
    *,
    dry_run: bool,
) -> list[Blob]:
    """List, then replace the head: a file that was listed and not yet committed never can be."""
    damaged = damage.known(repository)
    stored = list(EventIndex.read(repository, table).objects.stored())
    index = EventIndex.read(repository, table)
    # Without a backup that has the table, its events are of use only to the next one.
    useful = [manifest for manifest in kept if manifest.can_restore(table)] or kept[:1]
    if start := rules.events_needed_from(useful, policy, now()):
        index.trim(clock.from_datetime(start) - index.head.confidence_window)
    key_of = index.objects.key
    needed = {key_of(listed.blob) for listed in (*index.head.pages, *index.head.files)}
    for page in index.head.pages:
        needed.update(
            key_of(f.blob) for f in index.objects.read_document(IndexPage, page.blob).files
        )
    unused = [b for b in stored if key_of(b) not in needed and index.can_judge(b)]
    unlisted = {*filter(index.objects.holds, damaged)} - needed if index.version else set()
    if (unused or unlisted) and not dry_run:
        index.commit()
        in_parallel(repository.store.delete, map(key_of, unused))
        damage.forget(repository, unlisted)
    return unused
