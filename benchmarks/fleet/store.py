"""A store in an SQLite file, which counts the requests that a bucket would have served."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from threading import RLock
from typing import Any

from messina.clients.s3.store import (
    CHUNK_BYTES,
    DEFAULT_PUT,
    Content,
    ListedObject,
    MissingObjectError,
    PutOptions,
    Versioned,
)

_PAGE = 1000
"""The most keys that S3 lists, or deletes, in one request."""
_LAST = "\U0010ffff"
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS object (key TEXT PRIMARY KEY, body BLOB);
"""


@dataclass(frozen=True)
class CountingStore:
    """It takes the same memory whatever it holds. Threads may share it, and processes in turn."""

    database: sqlite3.Connection
    prefix: str = ""
    requests: Counter[str] = field(default_factory=Counter)
    """By GET, PUT, LIST and DELETE."""
    traffic: Counter[str] = field(default_factory=Counter)
    """The bytes of the GETs and the PUTs."""
    turn: RLock = field(default_factory=RLock)

    @classmethod
    def open(cls, path: Path) -> "CountingStore":
        database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        database.executescript(_SCHEMA)
        return cls(database)

    def fill(self, bodies: Iterable[tuple[str, bytes]]) -> None:
        """Store each under its key, quickly and uncounted."""
        rows = ((self.prefix + key, body) for key, body in bodies)
        with self.turn, self.database:
            self.database.execute("BEGIN")
            self.database.executemany("REPLACE INTO object VALUES (?, ?)", rows)

    def url(self, key: str) -> str:
        return f"counted://{self.prefix}{key}"

    def within(self, folder: str) -> "CountingStore":
        return replace(self, prefix=f"{self.prefix}{folder}/")

    def put(self, key: str, content: Content, put_options: PutOptions = DEFAULT_PUT) -> None:
        self.fill([(key, b"".join(content.source()))])
        self._count("PUT", content.size)

    def put_if(
        self, key: str, body: bytes, version: str | None, put_options: PutOptions = DEFAULT_PUT
    ) -> str | None:
        with self.turn:
            self._count("PUT", len(body))
            found = self._body(key)
            if (None if found is None else _version(found)) != version:
                return None
            self.fill([(key, body)])
        return _version(body)

    def get(self, key: str) -> Versioned | None:
        body = self._body(key)
        self._count("GET", len(body or b""))
        return None if body is None else Versioned(body, _version(body))

    def stream(self, key: str) -> Iterator[bytes]:
        body = self._body(key)
        self._count("GET", len(body or b""))
        if body is None:
            raise MissingObjectError(f"{self.url(key)} is missing")
        for start in range(0, len(body), CHUNK_BYTES):
            yield body[start : start + CHUNK_BYTES]

    def entries(self, folder: str) -> Iterator[ListedObject]:
        return self.entries_beginning(f"{folder}/")

    def entries_beginning(self, prefix: str) -> Iterator[ListedObject]:
        first = below = self.prefix + prefix
        while True:
            self._count("LIST")
            page = self._from(first, below, _PAGE + 1)
            yield from (ListedObject(key[len(self.prefix) :], size) for key, size in page[:_PAGE])
            if len(page) <= _PAGE:
                return
            first = page[_PAGE][0]

    def folders(self, folder: str) -> list[str]:
        first = below = f"{self.prefix}{folder}/"
        names = []
        while found := self._from(first, below, 1):
            name, slash, _ = found[0][0].removeprefix(below).partition("/")
            names += [name] if slash else []
            first = f"{below}{name}/{_LAST}" if slash else f"{below}{name}\x01"
        for _ in range(0, len(names) or 1, _PAGE):
            self._count("LIST")
        return sorted(names)

    def delete(self, key: str) -> None:
        self.delete_many([key])

    def delete_many(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _PAGE):
            self._count("DELETE")
            rows = ((self.prefix + key,) for key in keys[start : start + _PAGE])
            with self.turn, self.database:
                self.database.execute("BEGIN")
                self.database.executemany("DELETE FROM object WHERE key = ?", rows)

    def tidy(self) -> int:
        return 0

    def extend_lock(self, key: str, until: datetime) -> None:
        self._count("PUT")

    def thaw(self, key: str) -> bool:
        self._count("GET")
        return True

    def check_room(self, size: int) -> None:
        """A bucket does not tell."""

    def _body(self, key: str) -> bytes | None:
        found = self._rows("SELECT body FROM object WHERE key = ?", self.prefix + key)
        return found[0][0] if found else None

    def _from(self, key: str, below: str, most: int) -> list[tuple[str, int]]:
        query = "SELECT key, length(body) FROM object WHERE key >= ? AND key < ? ORDER BY 1 LIMIT ?"
        return self._rows(query, key, below + _LAST, most)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self.turn:
            return self.database.execute(query, values).fetchall()

    def _count(self, kind: str, size: int = 0) -> None:
        with self.turn:
            self.requests[kind] += 1
            self.traffic[kind] += size


def _version(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()
