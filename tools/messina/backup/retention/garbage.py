"""Deleting the objects that no backup needs. `repository/claims.py` explains why it is safe."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta

from messina.backup.repository import claims, damage
from messina.backup.repository.claims import ANNOUNCEMENTS
from messina.backup.repository.disk_dict import DiskDict, shortened
from messina.backup.repository.documents import PUT_BACK, id_at, now
from messina.backup.repository.manifest import Blob, FileList, Manifest, Share
from messina.backup.repository.objects import hash_in, origin_in
from messina.backup.repository.repository import TOMBSTONE_BYTES, Repository, manifest_key
from messina.core.errors import DataError

_TOMBSTONE_LIFE = timedelta(days=30)
_UNFINISHED_LIFE = timedelta(days=40)
"""Longer than the month in which an archive is tried again."""


def readable_manifests(repository: Repository) -> list[Manifest]:
    """Raise if one is damaged: nobody can tell which objects it needs."""
    manifests = []
    for found in repository.manifests().values():
        if isinstance(found, DataError):
            raise DataError(f"Prune cannot go on. {found.cause}", found.hint)
        manifests.append(found)
    return manifests


@dataclass
class Tally:
    objects: int = 0
    bytes: int = 0

    @classmethod
    def of(cls, keys: Iterable[str], sizes: Mapping[str, int]) -> "Tally":
        tally = cls()
        for key in keys:
            tally.objects += 1
            tally.bytes += sizes[key]
        return tally


class GarbageCollector:
    """For one use. What it has once seen to be needed, it spares."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._referenced, self._announced_hashes = DiskDict(), DiskDict()
        self._announced_attempts, self._counted_attempts = set[str](), set[str]()
        self._loose = DiskDict()
        """The sizes of the objects that no manifest named when they were listed."""

    def unused(self, dropping: Collection[str] = ()) -> Tally:
        """What nothing would need without those backups. It changes nothing."""
        self._survey(dropping)
        return Tally.of(self._not_needed(), self._loose)

    def run(self, require_lock: Callable[[], None]) -> Tally:
        """Return what was deleted."""
        repository = self._repository
        # Before the listing and the manifests, by which they are judged.
        earlier_marks, damaged = claims.marks(repository, "unused"), damage.known(repository)
        self._end_dead_attempts()
        self._survey()
        if ours := claims.mark(repository, self._not_needed(), "unused"):
            self._read_needs()
            repository.delete(self._not_needed(), require_lock)
            repository.delete(ours)
        for key, marks in earlier_marks:
            # Their prune may be frozen, and yet delete any of them that no manifest names.
            if not any(self._was_spared(k) and not self._is_referenced(k) for k in marks.keys):
                repository.store.delete(key)
        unnamed = (k for k in filter(self._objects.holds, damaged) if not self._is_referenced(k))
        damage.forget(repository, DiskDict((k, 0) for k in unnamed if not self._was_spared(k)))
        self._delete_old_tombstones()
        return Tally.of(self._not_needed(), self._loose)

    def _survey(self, dropping: Collection[str] = ()) -> None:
        self._read_needs(dropping)
        listed = ((self._objects.key(blob), blob.size) for blob in self._objects.stored())
        self._loose.update(entry for entry in listed if not self._is_referenced(entry[0]))

    def _not_needed(self) -> Iterator[str]:
        return (k for k in self._loose if not (self._is_announced(k) or self._is_referenced(k)))

    def _is_referenced(self, key: str) -> bool:
        return shortened(key) in self._referenced

    def _is_announced(self, key: str) -> bool:
        return origin_in(key) in self._announced_attempts or hash_in(key) in self._announced_hashes

    def _was_spared(self, key: str) -> bool:
        return key in self._loose and self._is_announced(key)

    def _read_needs(self, dropping: Collection[str] = ()) -> None:
        # In this order, since a backup withdraws its announcement only after its manifest is up.
        for announcement in claims.announcements(self._repository):
            self._announced_attempts.add(announcement.attempt.id)
            self._announced_hashes.add(announcement.hashes)
        for manifest in readable_manifests(self._repository):
            if manifest.id not in dropping and manifest.attempt not in self._counted_attempts:
                self._refer_to([manifest.catalog])
                for share in manifest.shares.values():
                    self._refer_to(self._objects_of(manifest, share))
                self._counted_attempts.add(manifest.attempt)

    def _refer_to(self, blobs: Iterable[Blob]) -> None:
        self._referenced.add(shortened(self._objects.key(blob)) for blob in blobs)

    def _objects_of(self, manifest: Manifest, share: Share) -> Iterator[Blob]:
        try:
            listed = self._objects.read_document(FileList, share.files)
        except DataError as error:
            raise DataError(
                f"Prune cannot tell what backup {manifest.id} needs. {error.cause}", PUT_BACK
            ) from error
        yield share.files
        yield from (piece for *_, piece in listed.pieces())

    def _end_dead_attempts(self) -> None:
        """One that was interrupted keeps its uploads, for the next, until that has succeeded."""
        repository = self._repository
        if not (attempts := claims.attempts(repository)):
            return
        manifests = readable_manifests(repository)
        newest = max((m.attempt for m in manifests if m.status != "partial"), default="")
        # A fence stops every attempt at that backup, so one that goes on keeps the earlier ones.
        going_on = {
            attempt.backup
            for attempt in attempts
            if attempt.id > newest and now() < attempt.expires_at + _UNFINISHED_LIFE
        } - {manifest.id for manifest in manifests}
        for attempt in attempts:
            if attempt.backup not in going_on and claims.fence_off(repository, attempt):
                repository.delete_folder(f"{ANNOUNCEMENTS}/{attempt.id}")

    def _delete_old_tombstones(self) -> None:
        store, oldest = self._repository.store, id_at(now() - _TOMBSTONE_LIFE).encode()
        for key in map(manifest_key, self._repository.backup_ids(abandoned=True)):
            found = store.get(key)
            if found and len(found.body) == TOMBSTONE_BYTES and found.body.split(b'"')[-2] < oldest:
                store.delete(key)
