"""The PostgreSQL connection."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict

from messina.config.services import PostgresSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model.hash_key import HashKey

Connection = psycopg.Connection[tuple[Any, ...]]

# The user's DSN wins over these. A peer that vanishes is noticed within about a minute.
_DEFAULTS = {
    "application_name": "messina",
    "client_encoding": "UTF8",
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SESSION = """
    SET statement_timeout = '30min';
    SET lock_timeout = '2min';
    SET idle_in_transaction_session_timeout = '5min';
    SET tcp_keepalives_idle = 20;
    SET tcp_keepalives_interval = 10;
    SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '1min';
    SET timezone = 'UTC';
    SET client_min_messages = warning;
    SET jit = off;
    SET work_mem = '64MB';
    -- A server, database or login may have other defaults, which would change values or their text.
    SET client_encoding = 'UTF8';
    SET extra_float_digits = 1;
    SET datestyle = 'ISO, MDY';
    SET intervalstyle = postgres;
    SET bytea_output = hex;
    SET standard_conforming_strings = on;
    -- What is read after waiting for a lock must include what its holder wrote.
    SET default_transaction_isolation = 'read committed';
    -- Kafka's offsets move on once a commit returns.
    SELECT set_config('synchronous_commit', 'local', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_LONGEST = "7d"
PATIENCE = f"SET LOCAL statement_timeout = '{_LONGEST}'"
"""For a transaction that rewrites or indexes a table, and would otherwise fail at every try."""
_ON_THIS_MACHINE = re.compile(r"|[/@].*|localhost|127(\.\d+){3}|::1")
_BEYOND_A_LIMIT = "54"
_MAY_PASS = {
    "25006": "If the server is a standby, name the primary in postgres.dsn.",
    "25P03": "This process stood still for too long. Try again.",
    "25P04": "Raise transaction_timeout for this login.",
    "40": "The statement conflicted with another session. Try again.",
    "53": "Check the disk and the memory of PostgreSQL's host.",
    "55P03": "Look in pg_stat_activity for the session that holds the lock.",
    "57014": "Look in pg_stat_activity for what slows the statement.",
}

_hash_secrets: WeakKeyDictionary[Connection, str] = WeakKeyDictionary()


@contextmanager
def connect(settings: PostgresSettings) -> Iterator[Connection]:
    """Connect in autocommit mode, and word any failure inside the block as one of ours.

    Statements mark their parameters `$1`, `$2`, so a `%` in somebody's name is only text.
    """
    try:
        options: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(settings.dsn)}
    except psycopg.ProgrammingError:
        # The library's message quotes the DSN, which may hold a password.
        raise MessinaError(
            "postgres.dsn is not a connection string", "Write postgresql://USER@HOST/DATABASE."
        ) from None
    if _may_fall_back_to_plain_text(options):
        options["sslmode"] = "require"
    if settings.password is not None:
        options["password"] = settings.password.reveal()
    key = HashKey(secret := settings.hash_key.reveal() if settings.hash_key else "")
    try:
        with psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **options) as db:
            db.execute(_SESSION)
            db.execute("SELECT set_config('messina.hash_key', $1, false)", [key.derived.hex()])
            _hash_secrets[db] = secret
            yield db
    except psycopg.Error as error:
        raise translated(error) from error


def hash_secret(db: Connection) -> str:
    """`postgres.hash_key` itself, of which the session has only a hash."""
    return _hash_secrets[db]


def _may_fall_back_to_plain_text(options: dict[str, Any]) -> bool:
    """libpq would, on its way to another machine, unless the user has chosen a mode somewhere."""

    def given(key: str) -> str:
        return str(options.get(key) or os.environ.get(f"PG{key.upper()}", ""))

    if given("sslmode") or given("service") or given("sslrootcert") == "system":
        return False
    hosts = (given("hostaddr") or given("host")).split(",")
    return not all(_ON_THIS_MACHINE.fullmatch(host) for host in hosts)


def translated(error: psycopg.Error) -> MessinaError:
    """By its code, since psycopg's classes put a full disk and a lost connection together."""
    code, why = error.sqlstate or "", reason(error)
    for prefix, hint in _MAY_PASS.items():
        if code.startswith(prefix):
            return UnavailableError(f"PostgreSQL gave up on a statement: {why}", hint)
    if code.startswith(_BEYOND_A_LIMIT):
        return MessinaError(
            f"PostgreSQL refused a statement: {why}", "Leave that table or column out."
        )
    if not isinstance(error, psycopg.OperationalError):
        return MessinaError(
            f"PostgreSQL refused a statement: {why}",
            "If a table or a grant was changed by hand, undo that.",
        )
    # libpq gives no code for a failure to connect.
    if "does not support SSL" in str(error):
        return MessinaError(
            f"PostgreSQL has no TLS: {why}",
            "Switch `ssl` on in postgresql.conf. To log in over plain text, give sslmode=disable.",
        )
    if re.search("authentication failed|pg_hba|no password|does not exist", str(error)):
        return MessinaError(
            f"PostgreSQL refused the login: {why}", "Check the `postgres` settings."
        )
    return UnavailableError(
        f"PostgreSQL did not answer: {why}",
        "Check that PostgreSQL is running, and check the address and login under `postgres`.",
    )


def reason(error: psycopg.Error) -> str:
    """The message without its detail, which can quote a row's values."""
    ours_to_say = r"\tIs the server running.*"
    return error.diag.message_primary or " ".join(re.sub(ours_to_say, "", str(error)).split())


def value(db: Connection, statement: str, *parameters: object) -> Any:
    """The first column of the first row, or None if there is no row."""
    row = db.execute(statement, parameters).fetchone()
    return row[0] if row else None


@contextmanager
def patiently(db: Connection) -> Iterator[None]:
    """As PATIENCE, for work outside a transaction, which may also outwait any query."""
    limits = "SELECT current_setting('statement_timeout'), current_setting('lock_timeout')"
    change = (
        "SELECT set_config('statement_timeout', $1, false), set_config('lock_timeout', $2, false)"
    )
    usual = db.execute(limits).fetchone()
    db.execute(change, [_LONGEST, _LONGEST])
    try:
        yield
    finally:
        if not db.closed:
            db.execute(change, usual)


class Reconnecting:
    """A long-lived connection that is closed by any error in its use, and opened again later."""

    def __init__(self, settings: PostgresSettings) -> None:
        self._settings = settings
        self._open: tuple[ExitStack, Connection] | None = None

    @contextmanager
    def use(self) -> Iterator[Connection]:
        if self._open is None:
            stack = ExitStack()
            self._open = stack, stack.enter_context(connect(self._settings))
        (stack, db), self._open = self._open, None
        with stack:
            yield db
            self._open = stack.pop_all(), db

    def close(self) -> None:
        if self._open:
            (stack, _), self._open = self._open, None
            stack.close()
