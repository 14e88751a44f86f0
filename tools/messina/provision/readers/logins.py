"""The readers' logins, on a server that Messina runs. It takes a superuser."""

import hashlib
import hmac
import re
import unicodedata
from base64 import b64decode
from collections.abc import Sequence
from typing import Any, NamedTuple

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import identifier, literal
from messina.config.readers import Reader
from messina.core.errors import MessinaError
from messina.provision.change import Change

GROUP = "messina_readers"
"""Has no privileges. Its members are the roles that Messina made, and pg_hba.conf names it."""
_VERIFIER = re.compile(r"SCRAM-SHA-256\$(\d+):([^$]+)\$([^:]+):.+")
_LOCKED = {"login": False}


class _Role(NamedTuple):
    can_log_in: bool
    connections: int
    verifier: str | None


def ensure(db: Connection, readers: Sequence[Reader], *, check: bool) -> Change:
    """A role that leaves is locked and not dropped, since it may own tables."""
    ours, passwords = _members(db), {r.name: r.password for r in readers if r.password}
    for name in passwords.keys() - ours.keys():
        if value(db, "SELECT true FROM pg_roles WHERE rolname = $1", name):
            raise MessinaError(
                f"PostgreSQL has a role {name} that Messina did not make",
                "Give the reader another name. Or leave the reader's password out, and Messina"
                " will only give the existing role its grants.",
            )
    before: dict[str, Any] = {}
    after: dict[str, Any] = {}
    for name in ours.keys() - passwords.keys():
        if ours[name].can_log_in:
            before[name], after[name] = {"login": True}, _LOCKED
    for reader in (reader for reader in readers if reader.password):
        wanted = {"login": True, "connections": reader.connections, "password": "as declared"}
        if (found := _describe(ours.get(reader.name), reader)) != wanted:
            before[reader.name], after[reader.name] = found, wanted
    if after and not check:
        leaving = [name for name in after if name not in passwords]
        _apply(db, [r for r in readers if r.password and r.name in after], leaving, ours)
    return Change(before, after)


def _members(db: Connection) -> dict[str, _Role]:
    found = db.execute(
        """SELECT rolname, rolcanlogin, rolconnlimit, rolpassword FROM pg_authid
        WHERE oid IN (SELECT member FROM pg_auth_members WHERE roleid = to_regrole($1))""",
        [GROUP],
    )
    return {name: _Role(*state) for name, *state in found}


def _describe(role: _Role | None, reader: Reader) -> dict[str, Any]:
    if role is None:
        return {}
    password = "as declared" if _verifies(role.verifier, _password(reader)) else "another"
    return {"login": role.can_log_in, "connections": role.connections, "password": password}


def _password(reader: Reader) -> str:
    return reader.password.get_secret_value() if reader.password else ""


def _verifies(verifier: str | None, password: str) -> bool:
    """By RFC 5802. PostgreSQL normalises a password only where SASLprep allows all of it."""
    if not (parts := _VERIFIER.fullmatch(verifier or "")):
        return False
    for spelling in {password, unicodedata.normalize("NFKC", password)}:
        salted = hashlib.pbkdf2_hmac(
            "sha256", spelling.encode(), b64decode(parts[2]), int(parts[1])
        )
        client_key = hmac.digest(salted, b"Client Key", "sha256")
        if hashlib.sha256(client_key).digest() == b64decode(parts[3]):
            return True
    return False


def _apply(
    db: Connection, readers: Sequence[Reader], leaving: list[str], ours: dict[str, _Role]
) -> None:
    with db.transaction():
        if not value(db, "SELECT to_regrole($1)", GROUP):
            db.execute(f"CREATE ROLE {GROUP}")
        for reader in readers:
            role = identifier(reader.name)
            if reader.name not in ours:
                db.execute(f"CREATE ROLE {role} IN ROLE {GROUP}")
            # Hashed here, so that no log of statements can have the password.
            verifier = db.pgconn.encrypt_password(
                _password(reader).encode(), reader.name.encode(), b"scram-sha-256"
            )
            db.execute(
                f"ALTER ROLE {role} LOGIN CONNECTION LIMIT {reader.connections}"
                f" PASSWORD {literal(verifier.decode())}"
            )
        for name in leaving:
            db.execute(f"ALTER ROLE {identifier(name)} NOLOGIN PASSWORD NULL")
    ended = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = ANY ($1)"
    db.execute(ended, [leaving])
