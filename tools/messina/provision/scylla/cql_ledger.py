"""The record, kept in the cluster, of which statements of which CQL files have been applied."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.keyspaces import create_own_keyspace
from messina.clients.scylla.schema import read_columns
from messina.model.hash_key import HashKey
from messina.model.names import TableName

LEDGER = TableName("messina_provision", "statements_v2")
FIRST_LEDGER = TableName("messina_provision", "statements_v1")
ANY_FOLDER = "*/"
"""Before the name of a file of the first release, which did not keep its folder."""
_FIRST, _KEYED = "first:", "keyed:"


@dataclass(frozen=True)
class Entry:
    """One run of one statement."""

    id: uuid.UUID
    digest: str
    file: str | None
    """An id that the entries of one file share. None, once it was taken out of its file."""
    paths: tuple[str, ...]
    """Where that file has been seen, the newest place first."""
    applied_at: datetime | None = None
    """None if it was begun, and nobody knows what came of it."""

    @property
    def is_of_first_release(self) -> bool:
        return self.digest.startswith((_FIRST, _KEYED))

    def keyed(self, key: str | None) -> "Entry":
        """The first release's digests may be of a password, which could be guessed from them."""
        if not (key and self.digest.startswith(_FIRST)):
            return self
        return replace(self, digest=first_digests(self.digest.removeprefix(_FIRST), key)[-1])

    def needs_another_key(self, key: str | None) -> bool:
        return self.digest.startswith(_KEYED) and not (key and self.digest.startswith(_mark(key)))


def first_digests(digest: str, key: str | None) -> list[str]:
    """How an entry may spell a digest that the first release made."""
    return [_FIRST + digest, *([_mark(key) + _hashed(key, digest)] if key else [])]


def _mark(key: str) -> str:
    return f"{_KEYED}{_hashed(key, '')[:8]}:"


def _hashed(key: str, text: str) -> str:
    return HashKey(key).hash(text.encode())


def forgetting(entries: Iterable[Entry]) -> str:
    """The CQL after which their statements count as new."""
    return f"DELETE FROM {LEDGER} WHERE id IN ({', '.join(str(e.id) for e in entries)});"


class Ledger:
    def __init__(self, cql: Cql) -> None:
        self._cql = cql
        self._stored: dict[uuid.UUID, Entry] = {}
        self._first_columns: set[str] = set()

    def read(self) -> list[Entry]:
        """Oldest first, with those of the first release that are still to be moved."""
        if read_columns(self._cql, LEDGER):
            query = f"SELECT id, digest, file, paths, applied_at FROM {LEDGER}"
            self._stored = {
                id_: Entry(id_, digest, file, tuple(paths or ()), _in_utc(applied_at))
                for id_, digest, file, paths, applied_at in self._cql.execute(query)
            }
        self._first_columns = {column.name for column in read_columns(self._cql, FIRST_LEDGER)}
        entries = {entry.id: entry for entry in self._read_first()} | self._stored
        return sorted(entries.values(), key=lambda e: (not e.applied_at, e.applied_at, e.id))

    def differs_from(self, entries: Sequence[Entry]) -> bool:
        return "digest" in self._first_columns or any(self._stored.get(e.id) != e for e in entries)

    def store(self, entries: Sequence[Entry]) -> None:
        """Make it hold these. It can be repeated after a crash."""
        if not self._stored:
            # Every release can restore into vnodes.
            create_own_keyspace(self._cql, LEDGER.keyspace, ["vnodes", "tablets"])
            self._cql.execute(
                f"CREATE TABLE IF NOT EXISTS {LEDGER} (id uuid PRIMARY KEY, digest text,"
                " file text, paths frozen<list<text>>, applied_at timestamp)"
            )
        for entry in entries:
            if self._stored.get(entry.id) != entry:
                self.save(entry)
        if "digest" in self._first_columns:
            # Deleted rows would stay in its SSTables, and so in each new backup.
            self._cql.execute(f"DROP TABLE {FIRST_LEDGER}")
        if "moved" not in self._first_columns:
            # The first release fails on this. With no table there, it would apply every file again.
            self._cql.execute(f"CREATE TABLE IF NOT EXISTS {FIRST_LEDGER} (moved int PRIMARY KEY)")

    def save(self, entry: Entry) -> None:
        self._cql.execute(
            f"INSERT INTO {LEDGER} (id, digest, file, paths, applied_at)"
            " VALUES (%s, %s, %s, %s, %s)",
            [entry.id, entry.digest, entry.file, [*entry.paths], entry.applied_at],
        )

    def forget(self, entry: Entry) -> None:
        self._cql.execute(forgetting([entry]))

    def _read_first(self) -> list[Entry]:
        if "digest" not in self._first_columns:
            return []
        rows = self._cql.execute(f"SELECT file, digest, applied_at FROM {FIRST_LEDGER}")
        entries, alike = [], Counter[str]()
        for file, digest, applied_at in rows:
            # The same id if a restore brings the table back, with nothing of the digest in it.
            alike[name := json.dumps([file, str(applied_at)])] += 1
            id_, path = uuid.uuid5(uuid.NAMESPACE_OID, f"{name}{alike[name]}"), ANY_FOLDER + file
            entries.append(Entry(id_, _FIRST + digest, path, (path,), _in_utc(applied_at)))
        return entries


def _in_utc(moment: datetime | None) -> datetime | None:
    """The driver leaves the zone out."""
    return moment and moment.replace(tzinfo=timezone.utc)
