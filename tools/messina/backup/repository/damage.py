"""Remembering what a verification found, so that nothing goes on trusting it."""

import hashlib
from collections.abc import Collection, Iterable, Set
from contextlib import suppress
from functools import lru_cache

from messina.backup.repository import claims
from messina.backup.repository.disk_dict import DiskDict
from messina.backup.repository.manifest import Blob, FileList, Manifest
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError


def record(repository: Repository, damaged: Collection[str], *, by_size: bool = False) -> None:
    """Of objects, by their keys."""
    if damaged:
        old = known(repository, by_size=by_size)
        claims.mark(repository, (k for k in damaged if k not in old), "damaged", by_size=by_size)


def forget(repository: Repository, sound: Collection[str], *, by_size: bool = False) -> None:
    """They were put back, or nothing needs them. A right size does not vouch for the bytes."""
    for key, marks in claims.marks(repository, "damaged") if sound else ():
        left = tuple(marked for marked in marks.keys if marked not in sound)
        if left != marks.keys and (marks.by_size or not by_size):
            claims.mark(repository, left, "damaged", by_size=marks.by_size)
            repository.store.delete(key)


def known(repository: Repository, *, by_size: bool = True) -> Set[str]:
    """Without `by_size`, only those that did not match their hashes."""
    found = (m for _, m in claims.marks(repository, "damaged") if by_size or not m.by_size)
    keys = DiskDict((key, 0) for marks in found for key in marks.keys)
    return keys.keys() if keys else frozenset()


def tables_affected(
    repository: Repository, manifests: Iterable[Manifest], damaged: Collection[str]
) -> dict[str, set[str]]:
    """By backup, for those that need one of these objects."""
    objects, affected = repository.objects, {}
    if not any(map(objects.holds, damaged)):
        return {}
    users = _users(_digest(filter(objects.holds, damaged)))
    for manifest in manifests:
        lists = [share.files for share in manifest.shares.values()]
        if any(objects.key(blob) in damaged for blob in (manifest.catalog, *lists)):
            affected[manifest.id] = set(manifest.table_bytes())
            continue
        for listed in (listed for listed in lists if listed not in users):
            with suppress(DataError):  # verification reports an unreadable list
                users[listed] = _using(objects, listed, damaged)
        if tables := {table for listed in lists for table in users.get(listed, ())}:
            affected[manifest.id] = tables
    return affected


@lru_cache(maxsize=2)
def _users(_digest_of_damage: str) -> dict[Blob, set[str]]:
    """By file list. Every agent asks often, and a file list is large and never changes."""
    return {}


def _using(objects: Objects, listed: Blob, damaged: Collection[str]) -> set[str]:
    pieces = objects.read_document(FileList, listed).pieces()
    return {table for table, _, piece in pieces if objects.key(piece) in damaged}


def _digest(keys: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for key in keys:
        digest.update(key.encode())
    return digest.hexdigest()
