"""Looking after the backups that are stored. None of it needs ScyllaDB."""

import logging
from contextlib import suppress
from typing import Any

from messina.backup import copying
from messina.backup.cluster.leader import Tell
from messina.backup.cluster.lock import DisplacedError, Lock, read_lock
from messina.backup.cluster.run_record import Holder
from messina.backup.repository import cold, pins, verifications
from messina.backup.repository.documents import now
from messina.backup.repository.manifest import FileList
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.backup.retention.prune import Pruned
from messina.backup.retention.prune import prune as prune_repository
from messina.backup.verify import Depth, Verification, newest_backup
from messina.backup.verify import verify as verify_backup
from messina.config.settings import Settings, need
from messina.core.errors import DataError, MessinaError
from messina.core.waiting import attempts
from messina.model.verification import Kind

_PRUNE = "prune"

_log = logging.getLogger(__name__)


def prune(settings: Settings, *, dry_run: bool, waits: bool = False) -> list[Pruned]:
    """The repository, and then its second copy. Cron's `waits` for the lock, as nobody retries."""
    policy, done = need(settings.backup, "backup"), []
    wait = policy.time_limit if waits else 0
    for is_copy in _places(settings):
        repository = Repository.open(settings, copy=is_copy)
        if dry_run or not repository.keyring.exists:
            done.append(prune_repository(repository, policy, None))
            continue
        try:
            lock = Lock.take(repository, _PRUNE, gives_way=True, wait=wait)
            with lock.held():
                done.append(prune_repository(repository, policy, lock.update))
        except DisplacedError as error:
            _log.warning("%s. The next prune of %s does the rest.", error.cause, repository.url)
    return done


def make_copies(settings: Settings, tell: Tell) -> dict[str, Any]:
    """Bring the second copy and this month's archive up to date, if they are set up."""
    backup = need(settings.backup, "backup")
    made: dict[str, Any] = {"copied": [], "archived": None}
    if not (settings.backup_copy or backup.archive_months):
        return made
    copier = copying.Copier(Repository.open(settings), backup, tell)
    try:
        if settings.backup_copy:
            made["copied"] = copier.update_second_copy(Repository.open(settings, copy=True))
    finally:  # an outage of the other region must not cost the month its archive
        if backup.archive_months:
            made["archived"] = copier.archive_this_month()
    return made


def verify(
    settings: Settings,
    backup_id: str | None,
    depth: Depth,
    tell: Tell,
    *,
    copy: bool,
    archive: bool,
) -> Verification:
    """The record goes to the repository that was read, or to the one that has that archive."""
    began = now()
    repository = home = Repository.open(settings, copy=copy)
    if archive:
        holders = (a for a in repository.archives() if _has(a, backup_id))
        if (found_in := next(holders, None)) is None:
            raise MessinaError(
                "There is no such monthly archive",
                "`messina backup list` shows the monthly archives.",
            )
        repository = found_in
    elif backup_id:
        repository = repository.holding(backup_id)
    newest = newest_backup(repository)
    backup_id = backup_id or newest
    kind: Kind = "backup" if backup_id == newest else "backup-older"
    try:
        found = _verify(settings, repository, backup_id, depth, tell, copy=copy)
    except DataError as error:
        found = Verification(backup_id, depth, problems=[str(error)])
    if found.problems and backup_id not in repository.backup_ids():
        raise NoSuchBackupError(f"{backup_id} was pruned while it was being verified")
    kind = kind if depth == "bytes" else "backup-sizes"
    kind = "backup-copy" if copy or repository.month else kind
    try:
        verifications.save(home, verifications.ended(kind, backup_id, began, found.problems))
    except MessinaError as error:  # keys that may only read can verify too
        tell(f"This verification is not on record. {error}")
    return found


def verify_longest_unverified(settings: Settings, tell: Tell) -> Verification | None:
    """Every byte of the older backup that has gone longest without that, if there is one."""
    repository = Repository.open(settings)
    deep = (
        r for r in verifications.read_all(repository)[0] if r.kind in ("backup", "backup-older")
    )
    # Both kinds of id sort by time, and the records come in order.
    last_read = {record.subject: record.id for record in deep}
    if len(older := repository.backup_ids()) > 1:
        older.remove(newest_backup(repository))
        with suppress(NoSuchBackupError):
            due = min(older, key=lambda backup_id: last_read.get(backup_id, backup_id))
            return verify(settings, due, "bytes", tell, copy=False, archive=False)
    return None


def _verify(
    settings: Settings,
    repository: Repository,
    backup_id: str,
    depth: Depth,
    tell: Tell,
    *,
    copy: bool,
) -> Verification:
    manifest = repository.manifest(backup_id)
    if repository.month and depth == "bytes":
        read = repository.objects.read_document
        lists = (read(FileList, share.files) for share in manifest.shares.values())
        cold.thaw(repository, (piece for found in lists for *_, piece in found.pieces()), 0, tell)
    # A monthly archive has no events, and the copy may be yet to get a table's first.
    has_events = settings.postgres and not (copy or repository.month)
    archived = [table.name.dotted for table in settings.tables if has_events and table.is_archived]
    return verify_backup(repository, manifest, depth, archived)


def pin(settings: Settings, backup_id: str, reason: str, *, copy: bool) -> None:
    repository = Repository.open(settings, copy=copy)
    repository.holding(backup_id).manifest(backup_id)
    who = Holder.this_process().user
    pins.add(repository, pins.Pin(backup=backup_id, by=who, at=now(), reason=reason))
    # A prune that is under way may have read the pins already.
    for _ in attempts(need(settings.backup, "backup").time_limit, 1):
        if (run := read_lock(repository).live) is None or run.purpose != _PRUNE:
            break
    repository.holding(backup_id).manifest(backup_id)


def unpin(settings: Settings, backup_id: str, *, copy: bool) -> None:
    if backup_id not in pins.by_hand(repository := Repository.open(settings, copy=copy)):
        raise MessinaError(f"{backup_id} is not pinned", "`messina backup list` shows the pins.")
    pins.remove(repository, backup_id)
    if settings.backup_copy and not copy:
        pins.remove(Repository.open(settings, copy=True), backup_id)


def rotate_key(settings: Settings) -> dict[str, bool]:
    """Return whether each repository had to be changed."""
    if not need(settings.backup, "backup").encryption_key:
        raise MessinaError("backup.encryption_key is not set", "There is no key to rotate.")
    repositories = [Repository.open(settings, copy=is_copy) for is_copy in _places(settings)]
    return {found.url: found.keyring.rewrap(found.lock_end()) for found in repositories}


def _places(settings: Settings) -> list[bool]:
    return [False, True] if settings.backup_copy else [False]


def _has(repository: Repository, backup_id: str | None) -> bool:
    return any(backup_id in (None, found) for found in repository.backup_ids())
