"""What the repository needs from a place that keeps objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from messina.errors import MessinaError

CHUNK_BYTES = 1 << 20


class MissingObjectError(MessinaError):
    """The store answered, and has nothing under that key."""


@dataclass(frozen=True)
class Versioned:
    """A small object, and the token with which `put_if` can replace exactly this content."""

    body: bytes
    version: str


class Store(Protocol):
    """Keys are relative paths. A reader sees an object whole or not at all."""

    def url(self, key: str) -> str:
        """Where a person would look for the object."""

    def put(self, key: str, body: bytes) -> None: ...

    def put_if(self, key: str, body: bytes, version: str | None) -> str | None:
        """Write only over `version`, or with None only if the key is free.

        Returns the new version, or None if somebody else wrote first.
        """

    def put_stream(self, key: str, chunks: Iterable[bytes], size: int) -> None:
        """Write a large object in bounded memory. If `chunks` raises, nothing is left."""

    def get(self, key: str) -> Versioned | None: ...

    def stream(self, key: str) -> Iterator[bytes]:
        """Read a large object in bounded memory, or raise `MissingObjectError`."""

    def size(self, key: str) -> int | None: ...

    def keys(self, folder: str) -> Iterator[str]:
        """Yield every key below `folder`, in order."""

    def delete(self, key: str) -> None:
        """Remove an object, if it is there."""
