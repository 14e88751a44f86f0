"""How a backup and a prune keep out of each other's way, whichever is frozen or killed.

A backup announces its objects, then reads the marks, and relies on no marked object. Prune marks,
then reads the announcements, and deletes no announced object. One of them sees the other.
"""

from collections.abc import Container, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Literal

from messina.backup.repository.documents import D, Document, Part, new_unique_id, now
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.objects import hash_in
from messina.backup.repository.repository import (
    TOMBSTONE_BYTES,
    Repository,
    manifest_key,
    new_tombstone,
)
from messina.backup.repository.transfers import batched
from messina.clients.s3.store import PutOptions
from messina.core.errors import MessinaError

ANNOUNCEMENTS = "announcements"
MARKS = "marks"
_KEYS_PER_MARK = 10_000

Reason = Literal["unused", "damaged"]


class Attempt(Part):
    """One try at storing a backup. The objects that it uploads carry its id."""

    id: str
    backup: str
    expires_at: datetime
    locked_until: datetime | None
    tombstone: str | None
    """The version of an earlier attempt's tombstone, which this one may replace."""


class Announcement(Document):
    """While it stands, prune spares the attempt's own objects, and any with these hashes."""

    attempt: Attempt
    hashes: tuple[str, ...]


class Marks(Document):
    """Objects that no new backup may rely on."""

    reason: Reason
    keys: tuple[str, ...]
    by_size: bool = False
    """They were missing or of another size, so a listing can tell that they are back."""


def begin(repository: Repository, backup_id: str, seconds: float) -> Attempt:
    found = repository.store.get(manifest_key(backup_id))
    if found and len(found.body) != TOMBSTONE_BYTES:
        raise MessinaError(
            f"Backup {backup_id} exists already", "Take a new backup with `messina backup create`."
        )
    return Attempt(
        id=new_unique_id(),
        backup=backup_id,
        expires_at=now() + timedelta(seconds=seconds),
        locked_until=repository.lock_end(),
        tombstone=found.version if found else None,
    )


def announce(repository: Repository, attempt: Attempt, author: str, hashes: Iterable[str]) -> None:
    announcement = Announcement(attempt=attempt, hashes=tuple(sorted(hashes)))
    repository.write(f"{ANNOUNCEMENTS}/{attempt.id}/{author}.json", announcement)


def announcements(repository: Repository) -> Iterator[Announcement]:
    """One at a time, since each has all of a node's hashes."""
    keys = _keys(repository, ANNOUNCEMENTS)
    return (found for _, found in _each(repository, Announcement, keys))


def attempts(repository: Repository) -> list[Attempt]:
    """Those with an announcement. It reads one for each."""
    one_each = {key.split("/")[1]: key for key in _keys(repository, ANNOUNCEMENTS)}
    return [found.attempt for _, found in _each(repository, Announcement, one_each.values())]


def publish(repository: Repository, attempt: Attempt, manifest: Manifest) -> None:
    key, put_options = manifest_key(attempt.backup), PutOptions(attempt.locked_until)
    in_time = now() < attempt.expires_at
    if not (in_time and repository.write_if(key, manifest, attempt.tombstone, put_options)):
        raise MessinaError(
            f"Backup {manifest.id} lost its claim on the objects, and is not published",
            "Back up again, which sends only what is missing. If the backup was slow, raise"
            " backup.time_limit.",
        )
    repository.delete_folder(f"{ANNOUNCEMENTS}/{attempt.id}")


def fence_off(repository: Repository, attempt: Attempt) -> bool:
    """Make sure that the attempt can no longer publish. False if that is not yet sure."""
    key = manifest_key(attempt.backup)
    found = repository.store.get(key)
    if (found.version if found else None) != attempt.tombstone:
        return True
    return repository.store.put_if(key, new_tombstone(), attempt.tombstone) is not None


def mark(
    repository: Repository, keys: Iterable[str], reason: Reason, *, by_size: bool = False
) -> list[str]:
    """Return the keys under which the marks stand."""
    written = []
    for batch in batched(keys, _KEYS_PER_MARK):
        written.append(f"{MARKS}/{new_unique_id()}-{reason}.json")
        repository.write(written[-1], Marks(reason=reason, keys=tuple(batch), by_size=by_size))
    return written


def marks(repository: Repository, reason: Reason) -> Iterator[tuple[str, Marks]]:
    """Those that stand at the call, each with its key. They are read one at a time."""
    # A name without a reason, as the first release gave, may have either.
    other = "-unused.json" if reason == "damaged" else "-damaged.json"
    keys = [key for key in _keys(repository, MARKS) if not key.endswith(other)]
    return (pair for pair in _each(repository, Marks, keys) if pair[1].reason == reason)


def marked(repository: Repository, hashes: Container[str]) -> set[str]:
    """The keys of the marked objects with these hashes."""
    standing = _each(repository, Marks, _keys(repository, MARKS))
    return {key for _, found in standing for key in found.keys if hash_in(key) in hashes}


def _keys(repository: Repository, folder: str) -> list[str]:
    return [key for key, _ in repository.store.entries(folder) if key.endswith(".json")]


def _each(repository: Repository, kind: type[D], keys: Iterable[str]) -> Iterator[tuple[str, D]]:
    return ((key, found) for key in keys if (found := repository.read(kind, key)))
