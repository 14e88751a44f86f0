"""PostgreSQL's advisory locks. They belong to a session, so they die with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from typing import Any

import psycopg

from messina.clients.postgres.connection import Connection, value

_SESSION = "format('session %s of %s%s', pid, usename, ' (' || nullif(application_name, '') || ')')"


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
            WHERE {self._is_it} AND pid = pg_backend_pid()"""
        return bool(value(self.db, held, self.name, self.number))

    def name_holder(self) -> str | None:
        """The session that has been at work with it for longest."""
        holder = f"""SELECT {_SESSION} FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE {self._is_it} AND granted AND datname = current_database()
            ORDER BY xact_start LIMIT 1"""
        found: str | None = value(self.db, holder, self.name, self.number)
        return found

    @property
    def _is_it(self) -> str:
        key = f"classid::bigint << 32 | objid::bigint = {self.key.value}"
        return f"locktype = 'advisory' AND objsubid = 1 AND {key}"

    def _call(self, function: str) -> Any:
        call = f"{function}{'_shared' if self.shared else ''}({self.key.value})"
        return value(self.db, f"SELECT {call}", self.name, self.number)


def name_holder(db: Connection, relations: Sequence[str]) -> str | None:
    """The session that most likely keeps a writer from these tables, or from one of their rows."""
    found: str | None = value(
        db,
        f"""SELECT {_SESSION} || ' has locked ' || relation::regclass
        FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE relation IN (SELECT to_regclass(name) FROM unnest($1::text[]) AS name)
            AND datname = current_database() AND pid <> pg_backend_pid()
            AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')
        ORDER BY starts_with(mode, 'Row'), usename = current_user, granted DESC, xact_start
        LIMIT 1""",
        list(relations),
    )
    return found
