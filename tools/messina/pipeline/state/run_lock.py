"""One writer at a time for each shard of a table, by a session's advisory locks.

A run has either the whole table, or a share in it and some of its shards. The locks are on the
connection that writes, so whatever ends that session also ends its transaction.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TypeVar

from psycopg.errors import LockNotAvailable

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.locks import AdvisoryLock
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import TableName

_T = TypeVar("_T")


class TableBusyError(UnavailableError):
    """Another session is promoting or altering the table."""

    def __init__(self, name: TableName) -> None:
        super().__init__(f"Another process is promoting {name}")


class TableLockLostError(MessinaError):
    pass


@contextmanager
def run(db: Connection, name: TableName, transaction: AbstractContextManager[_T]) -> Iterator[_T]:
    """Enter `transaction` with the whole table. It waits only for the batches of shards."""
    if not (lock := _lock(db, name)).try_take():
        _outwait_shards(db, name)
    with lock.released_afterwards(), transaction as entered:
        yield entered
        _require_held(lock, name)


@contextmanager
def run_on_shards(
    db: Connection,
    name: TableName,
    work: Mapping[int, int],
    batch: int,
    transaction: AbstractContextManager[_T],
) -> Iterator[tuple[_T, list[int]]]:
    """Enter `transaction` with as many free shards as have a `batch` of `work`. Never waits.

    So one writer takes all of a quiet table, and a backlog is shared among all who ask.
    """
    with ExitStack() as held:
        held.enter_context((share := _take_share(db, name)).released_afterwards())
        shards: list[int] = []
        for shard in random.sample(list(work), len(work)):
            fits = not shards or work[shard] <= batch
            if fits and (lock := _lock(db, name, shard)).try_take():
                held.enter_context(lock.released_afterwards())
                shards.append(shard)
                batch -= work[shard]
        if work and not shards:
            raise TableBusyError(name)
        with transaction as entered:
            yield entered, shards
            _require_held(share, name)


def exclude_runs(db: Connection, name: TableName) -> None:
    """Wait for the present runs. Until the transaction ends, others find the table busy."""
    _lock(db, name).take_for_transaction()


def name_holder(db: Connection, name: TableName) -> str | None:
    return _lock(db, name).name_holder()


def _outwait_shards(db: Connection, name: TableName) -> None:
    """While this waits, no other run can begin."""
    _take_share(db, name).release()
    try:
        with db.transaction():
            db.execute("SET LOCAL lock_timeout = '1min'")
            _lock(db, name).take()
    except LockNotAvailable as error:
        raise TableBusyError(name) from error


def _take_share(db: Connection, name: TableName) -> AdvisoryLock:
    if not (share := _lock(db, name, shared=True)).try_take():
        raise TableBusyError(name)
    return share


def _require_held(lock: AdvisoryLock, name: TableName) -> None:
    if not lock.is_held():
        raise TableLockLostError(
            f"The run lost its lock on {name}, and committed nothing",
            "Connect to PostgreSQL itself, or through a pooler in session mode.",
        )


def _lock(
    db: Connection, name: TableName, shard: int | None = None, *, shared: bool = False
) -> AdvisoryLock:
    number = 0 if shard is None else 1 + shard
    return AdvisoryLock(db, f"promote {name.dotted}", number, shared=shared)
