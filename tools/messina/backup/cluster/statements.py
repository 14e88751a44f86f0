"""The schema as CQL: what DESCRIBE prints, corrected where it would not make the same again."""

import json
import re

from messina.backup.cluster.roles import describe_roles
from messina.backup.repository.catalog import Statement
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.release import Release
from messina.model.names import TableName, parse_identifier, quote

_INDEX_NAME = re.compile(r'CREATE (?:CUSTOM )?INDEX ("[^"]+"|\w+) ON ')
_SELECTED = re.compile(r'(?<=\s)SELECT (?:"[^"]*"|[^"])+?(?=\s+FROM\s)')
# ScyllaDB's own column in a COMPACT STORAGE table of keys alone, which no statement may declare.
_EMPTY_COLUMN = re.compile(r"\n +value\d* empty,(?=\n)")


def read_statements(cql: Cql, release: Release, *, with_passwords: bool) -> tuple[Statement, ...]:
    query = "DESCRIBE SCHEMA WITH INTERNALS"
    if with_passwords and release.describes_roles:
        query += " AND PASSWORDS"
    described = [_statement(*row) for row in cql.read_system(query)]
    whole_views, local_indexes = _views_of_every_column(cql), _local_indexes(cql)

    def corrected(row: Statement) -> str:
        name = TableName(row.keyspace or "", row.name)
        if row.type == "table":
            return _EMPTY_COLUMN.sub("", row.cql, count=1)
        if row.type == "view" and name in whole_views:
            return _SELECTED.sub("SELECT *", row.cql, count=1)
        if row.type == "index":
            return local_indexes.get(name, row.cql)
        return row.cql

    statements = [row.model_copy(update={"cql": corrected(row)}) for row in described]
    if not release.describes_roles:
        statements += describe_roles(cql, with_passwords=with_passwords)
    return tuple(statements)


def _statement(keyspace: str | None, kind: str, name: str, text: str) -> Statement:
    # Most releases name an index's row after the view behind it.
    if kind == "index" and (index := _INDEX_NAME.match(text)):
        name = index[1]
    return Statement(keyspace=_stored(keyspace) or None, type=kind, name=_stored(name), cql=text)


def _stored(name: str | None) -> str:
    return parse_identifier(name) if name and name.startswith('"') else name or ""


def _views_of_every_column(cql: Cql) -> set[TableName]:
    """6.2 spells their `*` as today's columns, and a view made so would gain no others."""
    query = "SELECT keyspace_name, view_name, include_all_columns FROM system_schema.views"
    return {TableName(*name) for *name, has_all in cql.read_system(query) if has_all}


def _local_indexes(cql: Cql) -> dict[TableName, str]:
    """6.2 leaves the quotes off their columns' names."""
    query = "SELECT keyspace_name, table_name, index_name, options FROM system_schema.indexes"
    found = {}
    for keyspace, table, index, options in cql.read_system(query):
        if "class_name" not in options and options.get("target", "").startswith("{"):
            target = json.loads(options["target"])
            key, column = (", ".join(map(quote, target[part])) for part in ("pk", "ck"))
            on = f"{TableName(keyspace, table).cql} (({key}), {column})"
            found[TableName(keyspace, index)] = f"CREATE INDEX {quote(index)} ON {on};"
    return found
