"""How a backup and a prune keep out of each other's way, whichever is frozen or killed.

A backup announces its objects, then reads the marks, and relies on no marked object. Prune marks,
then reads the announcements, and deletes no announced object. One of them sees the other.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from messina.backup.repository.documents import Document, Part, new_unique_id, now
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import (
    TOMBSTONE_BYTES,
    Repository,
    manifest_key,
    new_tombstone,
)
from messina.clients.s3.store import PutOptions
from messina.core.errors import MessinaError

ANNOUNCEMENTS = "announcements"
MARKS = "marks"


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

    reason: Literal["unused", "damaged"]
    keys: tuple[str, ...]


def begin(repository: Repository, backup_id: str, seconds: float) -> Attempt:
    found = repository.store.get(manifest_key(backup_id))
    if found and len(found.body) != TOMBSTONE_BYTES:
        raise MessinaError(f"Backup {backup_id} exists already", "Take a new one.")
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


def announcements(repository: Repository) -> list[Announcement]:
    return list(repository.read_folder(Announcement, ANNOUNCEMENTS).values())


def publish(repository: Repository, attempt: Attempt, manifest: Manifest) -> None:
    key, put_options = manifest_key(attempt.backup), PutOptions(attempt.locked_until)
    in_time = now() < attempt.expires_at
    if not (in_time and repository.write_if(key, manifest, attempt.tombstone, put_options)):
        raise MessinaError(
            f"Backup {manifest.id} lost its claim on the objects, and is not published",
            "Run it again, which sends only what is missing. If it was slow, raise"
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


def mark(repository: Repository, marks: Marks) -> str:
    """Return the key under which they stand."""
    key = f"{MARKS}/{new_unique_id()}.json"
    repository.write(key, marks)
    return key


def marked(repository: Repository) -> set[str]:
    return {key for marks in repository.read_folder(Marks, MARKS).values() for key in marks.keys}
