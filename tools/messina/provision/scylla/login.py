"""A ScyllaDB role that can log in."""

from collections.abc import Sequence
from typing import Any

from messina.clients.scylla.cql import Cql
from messina.config.fields import Secret
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.provision.change import Change

_ALL_KEYSPACES = "<all keyspaces>"
_CACHE_SECONDS = 30


def ensure(
    admin: ScyllaSettings, name: str, password: str, permissions: Sequence[str], *, check: bool
) -> Change:
    """Let `name` log in with `password` and hold `permissions` on all keyspaces. Revoke none."""
    if not password:
        raise MessinaError(f"The password of {name} is empty", "Run `messina secrets init`.")
    with Cql(admin) as cql:
        before: dict[str, Any] = {}
        if name in (row[0] for row in cql.execute("LIST ROLES")):
            before = {"logs_in": logs_in(admin, name, password), "permissions": _held(cql, name)}
        held = before.get("permissions", [])
        missing = sorted(set(permissions) - set(held))
        if not check:
            if not before.get("logs_in"):
                verb = "ALTER" if before else "CREATE"
                cql.execute(f"{verb} ROLE %s WITH PASSWORD = %s AND LOGIN = true", [name, password])
            for permission in missing:
                cql.execute(f"GRANT {permission} ON ALL KEYSPACES TO %s", [name])
    return Change(before, {"logs_in": True, "permissions": sorted(held + missing)})


def change_own_password(admin: ScyllaSettings, previous: Sequence[str], *, check: bool) -> Change:
    """Give `admin` its password, if it still has one of `previous`."""
    name, wanted = admin.user or "", admin.password.reveal() if admin.password else ""
    try:
        works = next((p for p in (wanted, *previous) if logs_in(admin, name, p)), wanted)
    except UnavailableError:
        works = wanted  # This run may be what starts the nodes, and they then say what is wrong.
    if works != wanted and not check:
        with Cql(admin.model_copy(update={"password": Secret.model_validate(works)})) as cql:
            cql.execute("ALTER ROLE %s WITH PASSWORD = %s", [name, wanted])
        if not any(logs_in(admin, name, wanted) for _ in attempts(_CACHE_SECONDS, 1)):
            raise UnavailableError(f"{name} cannot log in with its new password", "Run this again.")
    return Change({"password_is_new": works == wanted}, {"password_is_new": True})


def _held(cql: Cql, name: str) -> list[str]:
    rows = cql.execute("LIST ALL PERMISSIONS OF %s NORECURSIVE", [name])
    return sorted(permission for *_, resource, permission in rows if resource == _ALL_KEYSPACES)


def logs_in(admin: ScyllaSettings, name: str, password: str) -> bool:
    """Try the password, since where and how its hash is kept differs between releases."""
    login = {"user": name, "password": Secret.model_validate(password)}
    try:
        with Cql(admin.model_copy(update=login)):
            return True
    except UnavailableError:
        raise
    except MessinaError:
        return False
