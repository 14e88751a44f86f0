"""PostgreSQL's advisory locks. They belong to a session, so they die with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any

import psycopg

from messina.clients.postgres.connection import Connection, value


class Key(Enum):
    """How a lock's name and number become what PostgreSQL locks."""

    HASH = "hashtextextended($1, $2)"
    SHORT_HASH = "hashtext($1) + $2::bigint"
    PAIR = "hashtext($1), $2::integer"  # which pg_locks shows as classid and objid


@dataclass(frozen=True)
class AdvisoryLock:
    """Processes of two releases meet during an upgrade, so a lock's key must not change."""

    db: Connection
    name: str
    number: int = 0
    key: Key = Key.HASH
    shared: bool = False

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
        """By this session, which a pooler can make untrue. It does not serve a `PAIR`."""
        held = f"""SELECT true FROM pg_locks
            WHERE locktype = 'advisory' AND pid = pg_backend_pid() AND objsubid = 1
                AND classid::bigint << 32 | objid::bigint = {self.key.value}"""
        return bool(value(self.db, held, self.name, self.number))

    def _call(self, function: str) -> Any:
        call = f"{function}{'_shared' if self.shared else ''}({self.key.value})"
        return value(self.db, f"SELECT {call}", self.name, self.number)


def name_holder(db: Connection, relations: Sequence[str]) -> str | None:
    """The session that most likely keeps a writer from these tables, or from one of their rows."""
    found = db.execute(
        """SELECT pid, usename, application_name, relation::regclass::text
        FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation IN (SELECT to_regclass(name) FROM unnest($1::text[]) AS name)
            AND datname = current_database() AND pid <> pg_backend_pid()
            AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')
        ORDER BY starts_with(mode, 'Row'), usename = current_user, granted DESC, xact_start
        LIMIT 1""",
        [list(relations)],
    ).fetchone()
    if found is None:
        return None
    pid, user, program, relation = found
    return f"session {pid} of {user}{f' ({program})' if program else ''} has locked {relation}"
