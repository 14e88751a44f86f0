"""Objects named by the SHA-256 of their content."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from messina.errors import DataError
from messina.repository.documents import D, Document, decode
from messina.repository.manifest import Blob
from messina.s3.store import CHUNK_BYTES, MissingObjectError, Store

_TRANSFERS = 4
_DAMAGE_HINT = (
    "Use another backup. Delete a damaged object, so that the next backup uploads it afresh."
)

_T = TypeVar("_T")
_R = TypeVar("_R")


def in_parallel(work: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
    """Map over a few threads. The first failure cancels what has not begun."""
    with ThreadPoolExecutor(_TRANSFERS) as pool:
        return list(pool.map(work, items))


def read_file(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


class Objects:
    def __init__(self, store: Store) -> None:
        self._store = store

    def identify(self, chunks: Iterable[bytes]) -> Blob:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            digest.update(chunk)
            size += len(chunk)
        return Blob(hash=digest.hexdigest(), size=size)

    def add(self, blob: Blob, chunks: Iterable[bytes], origin: str) -> int:
        """Store content unless it is there already, and return the bytes sent."""
        if self._is_stored(blob):
            return 0
        changed = DataError(f"{origin} changed while it was read", "Check that node's disk.")
        self._store.put_stream(_key(blob), _checked(chunks, blob, changed), blob.size)
        return blob.size

    def add_document(self, document: Document) -> Blob:
        body = document.encode()
        blob = self.identify([body])
        self.add(blob, [body], type(document).__name__)
        return blob

    def read(self, blob: Blob) -> Iterator[bytes]:
        """Yield the content. It is proven right only once the iteration ends without an error."""
        damaged = DataError(f"{self._url(blob)} does not match its hash", _DAMAGE_HINT)
        try:
            yield from _checked(self._store.stream(_key(blob)), blob, damaged)
        except MissingObjectError:
            raise self._missing(blob) from None

    def read_document(self, kind: type[D], blob: Blob) -> D:
        return decode(kind, b"".join(self.read(blob)), self._url(blob))

    def check(self, blob: Blob, *, deep: bool) -> None:
        """Raise `DataError` unless the object has its size or, with `deep`, its every byte."""
        if deep:
            for _ in self.read(blob):
                pass
        elif not self._is_stored(blob):
            raise self._missing(blob)

    def _is_stored(self, blob: Blob) -> bool:
        size = self._store.size(_key(blob))
        if size not in (None, blob.size):
            raise DataError(f"{self._url(blob)} has {size} bytes, not {blob.size}", _DAMAGE_HINT)
        return size is not None

    def _missing(self, blob: Blob) -> DataError:
        return DataError(f"{self._url(blob)} is missing", "Use another backup, or take a new one.")

    def _url(self, blob: Blob) -> str:
        return self._store.url(_key(blob))


def _key(blob: Blob) -> str:
    return f"objects/{blob.hash[:2]}/{blob.hash}"


def _checked(chunks: Iterable[bytes], blob: Blob, mismatch: DataError) -> Iterator[bytes]:
    """Pass chunks on, holding the last one back until the whole is known to be right."""
    digest, held = hashlib.sha256(), b""
    for chunk in chunks:
        if held:
            yield held
        digest.update(chunk)
        held = chunk
    if digest.hexdigest() != blob.hash:
        raise mismatch
    yield held
