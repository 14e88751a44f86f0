"""One run at a time for each table, by a session's advisory lock.

The lock is on the connection that writes, so whatever ends that session also ends its transaction.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar

import psycopg

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import TableName

_KEY = "hashtextextended('promote ' || $1, 0)"
_T = TypeVar("_T")


class TableBusyError(UnavailableError):
    """Another session is promoting or altering the table."""


class TableLockLostError(MessinaError):
    pass


@contextmanager
def run(db: Connection, name: TableName, transaction: AbstractContextManager[_T]) -> Iterator[_T]:
    """Enter `transaction` with the lock, and let it commit only with the lock. Never waits."""
    if not value(db, f"SELECT pg_try_advisory_lock({_KEY})", name.dotted):
        raise TableBusyError(f"Another process is promoting {name}")
    try:
        with transaction as entered:
            yield entered
            _confirm(db, name)
    finally:
        with suppress(psycopg.Error):  # a session that is gone holds nothing
            db.execute(f"SELECT pg_advisory_unlock({_KEY})", [name.dotted])


def exclude_runs(db: Connection, name: TableName) -> None:
    """Wait for the present run. Until the transaction ends, others find the table busy."""
    db.execute(f"SELECT pg_advisory_xact_lock({_KEY})", [name.dotted])


def _confirm(db: Connection, name: TableName) -> None:
    held = f"""SELECT true FROM pg_locks
        WHERE locktype = 'advisory' AND pid = pg_backend_pid() AND objsubid = 1
            AND classid::bigint << 32 | objid::bigint = {_KEY}"""
    if not value(db, held, name.dotted):
        raise TableLockLostError(
            f"The run lost its lock on {name}, and committed nothing",
            "Connect to PostgreSQL itself, or through a pooler in session mode.",
        )
