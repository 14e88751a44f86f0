"""Millions of keys in a few megabytes of memory. It must fit beside ScyllaDB, which takes the rest.

SQLite keeps them in a file without a name, which goes with the process however that ends. The file
is made only once memory is outgrown, in $TMPDIR or else /var/tmp, since /tmp is often memory.
"""

import hashlib
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Mapping
from threading import Lock
from typing import Any

from messina.backup.repository.transfers import batched
from messina.core.errors import MessinaError

_ROWS = 10_000
_SCHEMA = """
PRAGMA temp_store = FILE;
PRAGMA journal_mode = OFF;
CREATE TABLE entry (key TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID;
"""


class DiskDict(Mapping[str, int]):
    """In the order of its keys. Any thread may use it, and change it during an iteration."""

    def __init__(self, entries: Iterable[tuple[str, int]] = ()) -> None:
        self._turn = Lock()
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(_SCHEMA)
        self.update(entries)

    def update(self, entries: Iterable[tuple[str, int]]) -> None:
        for batch in batched(entries, _ROWS):
            self._run("REPLACE INTO entry VALUES (?, ?)", sorted(batch), many=True)

    def add(self, keys: Iterable[str]) -> None:
        """For use as a set."""
        for batch in batched(zip(keys), _ROWS):
            self._run("INSERT OR IGNORE INTO entry VALUES (?, 0)", sorted(batch), many=True)

    def discard(self, keys: Iterable[str]) -> None:
        for batch in batched(zip(keys), _ROWS):
            self._run("DELETE FROM entry WHERE key = ?", batch, many=True)

    def __getitem__(self, key: str) -> int:
        if rows := self._run("SELECT value FROM entry WHERE key = ?", [key]):
            return int(rows[0][0])
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        last, query = "", "SELECT key FROM entry WHERE key > ? ORDER BY key LIMIT ?"
        while rows := self._run(query, [last, _ROWS]):
            yield from (key for (key,) in rows)
            (last,) = rows[-1]

    def __len__(self) -> int:
        return int(self._run("SELECT count(*) FROM entry", [])[0][0])

    def _run(self, statement: str, values: list[Any], *, many: bool = False) -> list[Any]:
        execute = self._database.executemany if many else self._database.execute
        try:
            with self._turn:
                return execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            raise MessinaError(
                f"Cannot keep the repository's keys in a temporary file: {error}",
                "Make room in /var/tmp, or set TMPDIR to a disk that has some.",
            ) from error


def shortened(key: str) -> str:
    """Stands for an object's key in a quarter of the room, and sorts much as the key does."""
    return key.rpartition("/")[2][:4] + hashlib.blake2b(key.encode(), digest_size=12).hexdigest()
