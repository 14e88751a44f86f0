"""What the repository needs from a place that keeps objects."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from messina.core.errors import MessinaError

CHUNK_BYTES = 1 << 20

Source = Callable[[], Iterable[bytes]]
"""Gives the same bytes at each call, so that a request can be sent again."""


class MissingObjectError(MessinaError):
    """The store answered, and has nothing under that key."""


@dataclass(frozen=True)
class Versioned:
    """A small object, and the token with which `put_if` can replace exactly this content."""

    body: bytes
    version: str


class ListedObject(NamedTuple):
    key: str
    size: int


@dataclass(frozen=True)
class Content:
    size: int
    sha256: bytes
    source: Source

    @classmethod
    def of(cls, body: bytes) -> "Content":
        return cls(len(body), hashlib.sha256(body).digest(), lambda: [body])


@dataclass(frozen=True)
class PutOptions:
    """What only a bucket offers. The settings refuse both for a directory."""

    locked_until: datetime | None = None
    storage_class: str | None = None


DEFAULT_PUT = PutOptions()


class Store(Protocol):
    """Keys are relative paths. A reader sees an object whole or not at all."""

    def url(self, key: str) -> str:
        """Where a person would look for the object."""

    def within(self, folder: str) -> "Store":
        """A store that sees only that folder."""

    def put(self, key: str, content: Content, put_options: PutOptions = DEFAULT_PUT) -> None:
        """Write in bounded memory. If the content's source raises, nothing is left."""

    def put_if(
        self, key: str, body: bytes, version: str | None, put_options: PutOptions = DEFAULT_PUT
    ) -> str | None:
        """Write only over `version`, or with None only if the key is free.

        Returns the new version, or None if somebody else wrote first.
        """

    def get(self, key: str) -> Versioned | None: ...

    def stream(self, key: str) -> Iterator[bytes]:
        """Read a large object in bounded memory, or raise `MissingObjectError`."""

    def entries(self, folder: str) -> Iterator[ListedObject]:
        """Yield everything below `folder`, in order."""

    def entries_beginning(self, prefix: str) -> Iterator[ListedObject]:
        """Yield everything whose key begins with `prefix`. Stores differ in how `/` sorts."""

    def folders(self, folder: str) -> list[str]:
        """The names of the folders directly below `folder`, in order."""

    def delete(self, key: str) -> None:
        """Remove an object, if it is there."""

    def delete_many(self, keys: Sequence[str]) -> None:
        """The same for each, in as few requests as can be. Raise unless all have gone."""

    def tidy(self) -> int:
        """Free what no key shows any more, and return how many versions a lock still holds."""

    def extend_lock(self, key: str, until: datetime) -> None:
        """See that the object is locked at least that long."""

    def thaw(self, key: str) -> bool:
        """Say whether the object can be read. If it is cold, begin or renew its thaw, once."""

    def check_room(self, size: int) -> None:
        """Raise if that many bytes are known not to fit."""
