"""One run at a time on each table or shard. The locks are the session's, so they die with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from messina.clients.postgres.connection import value
from messina.clients.postgres.locks import AdvisoryLock, Key
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.scope import MOST_SHARDS, Scope

_DYING_SECONDS = 2.0
"""PostgreSQL takes a moment to notice that a client was killed."""


@contextmanager
def only(job: str, copy: Copy, scope: Scope) -> Iterator[None]:
    """The lock names the table, and the shard of how many. Shards of one count go together."""
    db, name = copy.db, f"{job} {copy.name.dotted} {copy.target}"
    index, count = scope.shard
    lock = AdvisoryLock(db, name, count * MOST_SHARDS + index - 1, Key.PAIR)
    # A killed client's statement would otherwise keep its locks until it ends.
    with suppress(psycopg.errors.InvalidParameterValue):  # not every server's system can tell
        db.execute("SET client_connection_check_interval = '1s'")
    for _ in attempts(_DYING_SECONDS):
        if not (rival := _take(lock)):
            break
    else:
        raise MessinaError(
            f"Another {job} of {copy.name} is running, in {rival}",
            "Wait for that run to end, or stop it. The next run continues from where that run"
            " stopped.",
        )
    with lock.released_afterwards():
        yield


def _take(lock: AdvisoryLock) -> str | None:
    """Return who has a lock that overlaps, or else take this one."""
    with lock.db.transaction():
        AdvisoryLock(lock.db, lock.name).take_for_transaction()
        rival: str | None = value(
            lock.db,
            f"""SELECT coalesce(holder, 'the PostgreSQL backend ' || pid)
            FROM pg_locks LEFT JOIN cdc_metadata.reconciliation_checkpoints
                ON backend_pid = pid AND status = 'running'
            WHERE locktype = 'advisory' AND objsubid = 2 AND classid = hashtext($1)::oid
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND (objid::bigint = $2 OR objid::bigint / {MOST_SHARDS} <> $2 / {MOST_SHARDS})""",
            lock.name,
            lock.number,
        )
        if not rival:
            lock.take()
    return rival
