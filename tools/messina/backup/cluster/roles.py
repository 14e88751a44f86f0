"""Roles, grants and service levels as CQL, for a release whose DESCRIBE leaves them out."""

from collections.abc import Iterator
from typing import Any

from cassandra.cqltypes import lookup_casstype
from cassandra.encoder import cql_quote

from messina.backup.repository.catalog import Statement
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_relation_names
from messina.model.names import TableName, quote

_EVERY = {"data": "ALL KEYSPACES", "roles": "ALL ROLES", "functions": "ALL FUNCTIONS"}


def describe_roles(cql: Cql, *, with_passwords: bool) -> list[Statement]:
    """In the form and the order in which later releases describe them."""
    # A cluster that began before 6.0 keeps them in the old place until its owner moves them.
    has_moved = bool(cql.read_system("SELECT role FROM system.roles LIMIT 1")) or (
        TableName("system_auth", "roles") not in read_relation_names(cql)
    )
    auth = "system" if has_moved else "system_auth"
    levels = "system.service_levels_v2" if has_moved else "system_distributed.service_levels"

    def rows(columns: str, table: str) -> list[Any]:
        return sorted(cql.read_system(f"SELECT {columns} FROM {table}"), key=str)

    of_a_role = "role, can_login, is_superuser" + (", salted_hash" if with_passwords else "")
    return [
        *(_role(*row) for row in rows(of_a_role, f"{auth}.roles")),
        *(
            _row("grant_role", role, f"GRANT {quote(role)} TO {quote(member)}")
            for role, member in rows("role, member", f"{auth}.role_members")
        ),
        *(
            _row(
                "grant_permission", role, f"GRANT {permission} ON {_resource(on)} TO {quote(role)}"
            )
            for role, on, held in rows("role, resource, permissions", f"{auth}.role_permissions")
            for permission in sorted(held or ())
        ),
        *(_service_level(*row) for row in rows("service_level, timeout, workload_type", levels)),
        *_attachments(rows("role, name, value", f"{auth}.role_attributes")),
    ]


def _row(kind: str, name: str, text: str) -> Statement:
    return Statement(keyspace=None, type=kind, name=name, cql=f"{text};")


def _role(
    name: str, can_login: bool, is_superuser: bool, salted_hash: str | None = None
) -> Statement:
    options = [f"HASHED PASSWORD = {cql_quote(salted_hash)}"] if salted_hash else []
    for option, is_set in (("LOGIN", can_login), ("SUPERUSER", is_superuser)):
        options.append(f"{option} = {'true' if is_set else 'false'}")
    return _row("role", name, f"CREATE ROLE {quote(name)} WITH {' AND '.join(options)}")


def _resource(stored: str) -> str:
    """From a path such as `data/KEYSPACE/TABLE` or `functions/KEYSPACE/NAME[TYPE^TYPE]`."""
    kind, _, path = stored.partition("/")
    if not path:
        return _EVERY[kind]
    if kind == "roles":
        return f"ROLE {quote(path)}"
    keyspace, _, name = path.partition("/")
    if not name:
        return f"{'KEYSPACE' if kind == 'data' else 'ALL FUNCTIONS IN KEYSPACE'} {quote(keyspace)}"
    if kind == "data":
        return f"{quote(keyspace)}.{quote(name)}"
    function, _, arguments = name.removesuffix("]").rpartition("[")
    types = (lookup_casstype(t).cql_parameterized_type() for t in arguments.split("^") if t)
    return f"FUNCTION {quote(keyspace)}.{quote(function)}({', '.join(types)})"


def _service_level(name: str, timeout: Any, workload_type: str | None) -> Statement:
    options = [f"TIMEOUT = {timeout.nanoseconds // 10**6}ms"] if timeout else []
    if workload_type not in (None, "unspecified"):
        options.append(f"WORKLOAD_TYPE = {cql_quote(workload_type)}")
    clause = f" WITH {' AND '.join(options)}" if options else ""
    return _row("service_level", name, f"CREATE SERVICE LEVEL {quote(name)}{clause}")


def _attachments(attributes: list[Any]) -> Iterator[Statement]:
    for role, attribute, level in attributes:
        if attribute == "service_level":
            text = f"ATTACH SERVICE LEVEL {quote(level)} TO {quote(role)}"
            yield _row("service_level_attachment", level, text)
