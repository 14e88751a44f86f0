"""PostgreSQL's advisory locks. They belong to a session, so they die with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg

from messina.clients.postgres.connection import Connection, value


@dataclass(frozen=True)
class AdvisoryLock:
    """Processes of two releases meet during an upgrade, so a lock's name must not change."""

    db: Connection
    name: str
    number: int = 0
    is_listable: bool = False
    """Whether `pg_locks` shows the number as `objid`, and `hashtext(name)` as `classid`."""

    def try_take(self) -> bool:
        return bool(self._call("pg_try_advisory_lock"))

    def take(self) -> None:
        self._call("pg_advisory_lock")

    def take_for_transaction(self) -> None:
        self._call("pg_advisory_xact_lock")

    def release(self) -> None:
        self._call("pg_advisory_unlock")

    @contextmanager
    def released_afterwards(self) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(psycopg.Error):  # a session that is gone holds nothing
                self.release()

    def is_held(self) -> bool:
        """By this session. A pooler that shares sessions can make that untrue."""
        assert not self.is_listable
        held = """SELECT true FROM pg_locks
            WHERE locktype = 'advisory' AND pid = pg_backend_pid() AND objsubid = 1
                AND classid::bigint << 32 | objid::bigint = hashtextextended($1, $2)"""
        return bool(value(self.db, held, self.name, self.number))

    def _call(self, function: str) -> Any:
        key = "hashtext($1), $2::integer" if self.is_listable else "hashtextextended($1, $2)"
        return value(self.db, f"SELECT {function}({key})", self.name, self.number)
