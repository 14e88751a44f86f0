"""Deleting the objects that no backup needs. `repository/claims.py` explains why it is safe."""

from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from itertools import islice

from messina.backup.repository import claims, damage
from messina.backup.repository.claims import ANNOUNCEMENTS, MARKS, Marks
from messina.backup.repository.documents import PUT_BACK, id_at, now
from messina.backup.repository.manifest import Blob, FileList, Manifest
from messina.backup.repository.repository import TOMBSTONE_BYTES, Repository, manifest_key
from messina.backup.repository.transfers import in_parallel
from messina.core.errors import DataError

_DELETES_PER_CHECK = 200
_TOMBSTONE_LIFE = timedelta(days=30)


def readable_manifests(repository: Repository) -> list[Manifest]:
    """Raise if one is damaged: nobody can tell which objects it needs."""
    manifests = []
    for found in repository.manifests().values():
        if isinstance(found, DataError):
            raise DataError(f"Prune cannot go on. {found.cause}", found.hint)
        manifests.append(found)
    return manifests


class GarbageCollector:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._referenced: set[str] = set()
        self._counted: set[str] = set()

    def unused(self, dropping: Collection[str] = ()) -> list[Blob]:
        """What nothing would need without those backups. It changes nothing."""
        return self._not_needed(list(self._objects.stored()), dropping)

    def run(self, require_lock: Callable[[], None]) -> list[Blob]:
        """Return what was deleted."""
        repository, key_of = self._repository, self._objects.key
        # Before the listing and the manifests, by which they are judged.
        earlier_marks = repository.read_folder(Marks, MARKS)
        self._end_dead_attempts()
        stored = list(self._objects.stored())
        if unused := self._not_needed(stored):
            ours = claims.mark(repository, Marks(reason="unused", keys=tuple(map(key_of, unused))))
            unused = self._not_needed(unused)
            keys = map(key_of, unused)
            while batch := list(islice(keys, _DELETES_PER_CHECK)):
                require_lock()
                in_parallel(repository.store.delete, batch)
            repository.store.delete(ours)
        left = set(map(key_of, stored)) - set(map(key_of, unused))
        for key, marks in earlier_marks.items():
            # Their prune may be frozen, and yet delete any of them that no manifest names.
            if marks.reason == "unused" and not (left - self._referenced) & {*marks.keys}:
                repository.store.delete(key)
        damaged = (key for m in earlier_marks.values() if m.reason == "damaged" for key in m.keys)
        damage.forget(repository, {*filter(self._objects.holds, damaged)} - left - self._referenced)
        self._delete_old_tombstones()
        return unused

    def _not_needed(self, blobs: Iterable[Blob], dropping: Collection[str] = ()) -> list[Blob]:
        # In this order, since a backup withdraws its announcement only after its manifest is up.
        announcements = claims.announcements(self._repository)
        for manifest in readable_manifests(self._repository):
            if manifest.id not in dropping:
                self._count_references(manifest)
        attempts = {announcement.attempt.id for announcement in announcements}
        hashes = {found for announcement in announcements for found in announcement.hashes}
        return [
            blob
            for blob in blobs
            if blob.origin not in attempts
            and blob.hash not in hashes
            and self._objects.key(blob) not in self._referenced
        ]

    def _count_references(self, manifest: Manifest) -> None:
        if manifest.attempt in self._counted:
            return
        self._referenced.add(self._objects.key(manifest.catalog))
        for share in manifest.shares.values():
            try:
                listed = self._objects.read_document(FileList, share.files)
            except DataError as error:
                raise DataError(
                    f"Prune cannot tell what backup {manifest.id} needs. {error.cause}", PUT_BACK
                ) from error
            blobs = (share.files, *(piece for *_, piece in listed.pieces()))
            self._referenced.update(map(self._objects.key, blobs))
        self._counted.add(manifest.attempt)

    def _end_dead_attempts(self) -> None:
        """One that was interrupted keeps its uploads, for the next, until that has succeeded."""
        repository = self._repository
        if not (attempts := {found.attempt for found in claims.announcements(repository)}):
            return
        newest = max((manifest.attempt for manifest in readable_manifests(repository)), default="")
        for attempt in attempts:
            is_dead = attempt.id <= newest or attempt.expires_at <= now()
            if is_dead and claims.fence_off(repository, attempt):
                repository.delete_folder(f"{ANNOUNCEMENTS}/{attempt.id}")

    def _delete_old_tombstones(self) -> None:
        store, oldest = self._repository.store, id_at(now() - _TOMBSTONE_LIFE).encode()
        for key in map(manifest_key, self._repository.backup_ids(abandoned=True)):
            found = store.get(key)
            if found and len(found.body) == TOMBSTONE_BYTES and found.body.split(b'"')[-2] < oldest:
                store.delete(key)
