"""One run at a time for each table, by a session's advisory lock.

The lock is on the connection that writes, so whatever ends that session also ends its transaction.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.locks import AdvisoryLock
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import TableName

_T = TypeVar("_T")


class TableBusyError(UnavailableError):
    """Another session is promoting or altering the table."""


class TableLockLostError(MessinaError):
    pass


@contextmanager
def run(db: Connection, name: TableName, transaction: AbstractContextManager[_T]) -> Iterator[_T]:
    """Enter `transaction` with the lock, and let it commit only with the lock. Never waits."""
    if not (lock := _lock(db, name)).try_take():
        raise TableBusyError(f"Another process is promoting {name}")
    with lock.released_afterwards(), transaction as entered:
        yield entered
        if not lock.is_held():
            raise TableLockLostError(
                f"The run lost its lock on {name}, and committed nothing",
                "Connect to PostgreSQL itself, or through a pooler in session mode.",
            )


def exclude_runs(db: Connection, name: TableName) -> None:
    """Wait for the present run. Until the transaction ends, others find the table busy."""
    _lock(db, name).take_for_transaction()


def _lock(db: Connection, name: TableName) -> AdvisoryLock:
    return AdvisoryLock(db, f"promote {name.dotted}")
