"""Remembering what a verification found, so that nothing goes on trusting it."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from messina.backup.repository import claims
from messina.backup.repository.claims import MARKS, Marks
from messina.backup.repository.manifest import Blob, FileList, Manifest
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError

_users: dict[tuple[Blob, frozenset[str]], set[str]] = {}
"""Every agent asks twice a minute, and a file list is large and never changes."""


class _Damage(Marks):
    by_size: bool = False
    """They were missing or of another size, so a listing can tell that they are back."""


def record(repository: Repository, damaged: Collection[str], *, by_size: bool = False) -> None:
    """Of objects, by their keys."""
    if damaged and (new := set(damaged) - known(repository, by_size=by_size)):
        claims.mark(repository, _Damage(reason="damaged", keys=tuple(sorted(new)), by_size=by_size))


def forget(repository: Repository, sound: Collection[str], *, by_size: bool = False) -> None:
    """They were put back, or nothing needs them. A right size does not vouch for the bytes."""
    for key, marks in _read(repository).items() if sound else ():
        left = tuple(marked for marked in marks.keys if marked not in sound)
        if left != marks.keys and (marks.by_size or not by_size):
            if left:
                claims.mark(repository, marks.model_copy(update={"keys": left}))
            repository.store.delete(key)


def known(repository: Repository, *, by_size: bool = True) -> set[str]:
    """Without `by_size`, only those that did not match their hashes."""
    found = (marks for marks in _read(repository).values() if by_size or not marks.by_size)
    return {key for marks in found for key in marks.keys}


def tables_affected(
    repository: Repository, manifests: Iterable[Manifest], damaged: Collection[str]
) -> dict[str, set[str]]:
    """By backup, for those that need one of these objects."""
    objects, affected = repository.objects, {}
    keys = frozenset(filter(objects.holds, damaged))
    for manifest in manifests if keys else ():
        lists = [share.files for share in manifest.shares.values()]
        if any(objects.key(blob) in keys for blob in (manifest.catalog, *lists)):
            affected[manifest.id] = set(manifest.table_bytes())
        elif tables := {table for listed in lists for table in _using(objects, listed, keys)}:
            affected[manifest.id] = tables
    return affected


def _using(objects: Objects, listed: Blob, keys: frozenset[str]) -> set[str]:
    if (listed, keys) not in _users:
        with suppress(DataError):  # verification reports an unreadable list
            pieces = objects.read_document(FileList, listed).pieces()
            _users[listed, keys] = {t for t, _, piece in pieces if objects.key(piece) in keys}
    return _users.get((listed, keys), set())


def _read(repository: Repository) -> dict[str, _Damage]:
    found = repository.read_folder(_Damage, MARKS)
    return {key: marks for key, marks in found.items() if marks.reason == "damaged"}
