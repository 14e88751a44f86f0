"""Remembering what a deep verification found, so that nothing goes on trusting it."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from messina.backup.repository import claims
from messina.backup.repository.claims import MARKS, Marks
from messina.backup.repository.manifest import FileList, Manifest
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError


def record(repository: Repository, damaged: Collection[str], sound: Collection[str] = ()) -> None:
    """Both are keys of objects that were just read. One that is sound again has been put back."""
    for key, marks in repository.read_folder(Marks, MARKS).items() if sound else ():
        if marks.reason == "damaged" and all(marked in sound for marked in marks.keys):
            repository.store.delete(key)
    if damaged and (new := set(damaged) - known(repository)):
        claims.mark(repository, Marks(reason="damaged", keys=tuple(sorted(new))))


def known(repository: Repository) -> set[str]:
    found = repository.read_folder(Marks, MARKS).values()
    return {key for marks in found if marks.reason == "damaged" for key in marks.keys}


def backups_affected(repository: Repository, manifests: Iterable[Manifest]) -> set[str]:
    damaged, objects, affected = known(repository), repository.objects, set()
    for manifest in manifests if damaged else ():
        with suppress(DataError):  # verification reports an unreadable list
            lists = (objects.read_document(FileList, s.files) for s in manifest.shares.values())
            if any(objects.key(p) in damaged for listed in lists for *_, p in listed.pieces()):
                affected.add(manifest.id)
    return affected
