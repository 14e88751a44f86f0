"""One run at a time on each table or shard. The locks are the session's, so they die with it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from messina.errors import MessinaError
from messina.postgres.connection import Connection, value
from messina.reconcile.copy import Copy
from messina.reconcile.scope import Scope
from messina.waiting import attempts

_KEY = "hashtextextended($1, 0)"
_DYING_SECONDS = 2.0
"""PostgreSQL takes a moment to notice that a client was killed."""


@contextmanager
def only(job: str, copy: Copy, scope: Scope) -> Iterator[None]:
    """Shards of a table run beside each other, and beside nothing else."""
    whole = f"{job} {copy.name.dotted} {copy.target}"
    wanted = {whole: "_shared", f"{whole} {scope.shard_name}": ""}
    # A killed client's statement would otherwise keep its locks until it ends.
    with suppress(psycopg.errors.InvalidParameterValue):  # not every server's system can tell
        copy.db.execute("SET client_connection_check_interval = '1s'")
    with ExitStack() as held:
        for name, mode in (wanted if scope.shard_name else {whole: ""}).items():
            if not _take(copy.db, name, mode):
                raise MessinaError(
                    f"Another {job} of {copy.name} is running{_holder(copy.db, name)}",
                    "Wait for it to end, or stop it; the next run goes on from where it was.",
                )
            held.callback(_release, copy.db, name, mode)
        yield


def _take(db: Connection, name: str, mode: str) -> bool:
    take = f"SELECT pg_try_advisory_lock{mode}({_KEY})"
    return any(value(db, take, name) for _ in attempts(_DYING_SECONDS))


def _release(db: Connection, name: str, mode: str) -> None:
    with suppress(psycopg.Error):  # a session that is gone holds nothing
        db.execute(f"SELECT pg_advisory_unlock{mode}({_KEY})", [name])


def _holder(db: Connection, name: str) -> str:
    found = value(
        db,
        f"""SELECT coalesce(holder, 'the PostgreSQL backend ' || pid)
        FROM pg_locks LEFT JOIN cdc_metadata.reconciliation_checkpoints
            ON backend_pid = pid AND status = 'running'
        WHERE locktype = 'advisory' AND objsubid = 1 AND pid <> pg_backend_pid()
            AND classid::bigint << 32 | objid::bigint = {_KEY}""",
        name,
    )
    return f", in {found}" if found else ""
