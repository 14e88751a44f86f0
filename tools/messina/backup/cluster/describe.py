"""Read the live cluster's catalog."""

import json
import re
from collections import defaultdict
from collections.abc import Collection

from messina.backup.cluster.roles import describe_roles
from messina.backup.repository.catalog import (
    Catalog,
    CatalogColumn,
    CatalogTable,
    Definition,
    Node,
    Statement,
    TableRef,
    definition_among,
)
from messina.clients.scylla import schema
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.release import read_release
from messina.core.errors import MessinaError
from messina.model.names import TableName, parse_identifier, quote

# Named one by one: a prefix match would silently leave out a user's `system_events`.
_SYSTEM_KEYSPACES = {
    "system",
    "system_auth",
    "system_auth_v2",
    "system_distributed",
    "system_distributed_everywhere",
    "system_replicated_keys",
    "system_schema",
    "system_traces",
}
_INDEX_NAME = re.compile(r'CREATE (?:CUSTOM )?INDEX ("[^"]+"|\w+) ON ')
_SELECTED = re.compile(r'(?<=\s)SELECT (?:"[^"]*"|[^"])+?(?=\s+FROM\s)')
# ScyllaDB's own column in a COMPACT STORAGE table of keys alone, which no statement may declare.
_EMPTY_COLUMN = re.compile(r"\n +value\d* empty,(?=\n)")


def check_cluster_name(cql: Cql, configured: str) -> None:
    """The name keeps clusters apart in a bucket, and is what a restore is confirmed with."""
    [(actual,)] = cql.read_system("SELECT cluster_name FROM system.local WHERE key = 'local'")
    if actual != configured:
        raise MessinaError(
            f"The configuration is for the cluster {configured!r}, but ScyllaDB is {actual!r}",
            "Correct scylla.hosts, or cluster_name (messina_cluster_name in the inventory).",
        )


def read_table_names(cql: Cql) -> list[TableName]:
    """Less ScyllaDB's own tables, and views, which include those behind indexes."""
    tables = schema.read_relation_names(cql) - {view.name for view in schema.read_views(cql)}
    return sorted(
        name
        for name in tables
        if name.keyspace not in _SYSTEM_KEYSPACES
        and not (name.is_cdc_log or name.table.endswith("$paxos"))
    )


def read_catalog(cql: Cql, *, with_passwords: bool = False, needs_roles: bool = True) -> Catalog:
    """On 6.2, only a superuser can read the roles."""
    release = read_release(cql)
    statements = _read_statements(cql, with_passwords=with_passwords and release.describes_roles)
    if needs_roles and not release.describes_roles:
        statements += tuple(describe_roles(cql, with_passwords=with_passwords))
    replication = {
        keyspace: options
        for keyspace, options in schema.read_replication(cql).items()
        if keyspace not in _SYSTEM_KEYSPACES
    }
    tables: dict[str, CatalogTable] = {}
    skipped: list[str] = []
    for keyspace in replication:
        ids = schema.read_table_ids(cql, keyspace)
        internal = {TableName(keyspace, name).cdc_log.table for name in ids}
        derived = _derived(cql, keyspace, statements)
        for name in sorted(ids):
            if name in internal or name.endswith("$paxos"):
                skipped.append(f"{keyspace}.{name}")
                continue
            ref = TableRef(keyspace=keyspace, table=name, id=ids[name])
            tables[ref.name.dotted] = _table(cql, ref, derived[name])
            skipped += [f"{keyspace}.{statement.name}" for statement in derived[name]]
    return Catalog(
        statements=statements,
        replication=replication,
        tables=tables,
        skipped=tuple(skipped),
        nodes=_nodes(cql),
        scylla_version=str(release),
        tablet_keyspaces=tuple(schema.read_tablet_keyspaces(cql)),
    )


def read_definitions(cql: Cql, names: Collection[TableName]) -> dict[TableName, Definition]:
    """Of those that exist. Unlike `read_catalog`, it needs no superuser."""
    statements, found = _read_statements(cql, with_passwords=False), {}
    for keyspace in {name.keyspace for name in names}:
        derived = _derived(cql, keyspace, statements)
        for table, table_id in schema.read_table_ids(cql, keyspace).items():
            if (ref := TableRef(keyspace=keyspace, table=table, id=table_id)).name in names:
                found[ref.name] = definition_among(statements, _table(cql, ref, derived[table]))
    return found


def _derived(
    cql: Cql, keyspace: str, statements: tuple[Statement, ...]
) -> dict[str, list[Statement]]:
    """The views and indexes of each table."""
    indexes = {found.name.table: found.base.table for found in schema.read_indexes(cql, keyspace)}
    views = {found.name.table: found.base.table for found in schema.read_views(cql, keyspace)}
    for index in indexes:
        views.pop(f"{index}_index", None)
    derived = defaultdict(list)
    for statement in statements:
        bases = {"index": indexes, "view": views}.get(statement.type, {})
        if statement.keyspace == keyspace and statement.name in bases:
            derived[bases.pop(statement.name)].append(statement)
    if undescribed := [*indexes, *views]:
        raise MessinaError(
            f"DESCRIBE SCHEMA lacks {keyspace}.{undescribed[0]}",
            "Run this again once the schema has stopped changing.",
        )
    return derived


def _table(cql: Cql, ref: TableRef, derived: list[Statement]) -> CatalogTable:
    extensions = schema.read_extensions(cql, ref.name)
    cdc = extensions.get("cdc", {})
    return CatalogTable(
        ref=ref,
        columns={
            found.name: CatalogColumn(
                type=found.type, kind=found.kind, position=found.position, order=found.order
            )
            for found in schema.read_columns(cql, ref.name)
        },
        dropped_columns=tuple(schema.read_drop_times(cql, ref.name)),
        cdc=cdc if cdc.get("enabled", "").lower() in ("true", "1") else None,
        tombstone_gc=extensions.get("tombstone_gc"),
        rate_limit=extensions.get("per_partition_rate_limit") or None,
        derived=tuple(derived),
    )


def _nodes(cql: Cql) -> dict[str, Node]:
    metadata = cql.cluster.metadata
    tokens = defaultdict(list)
    for token, host in metadata.token_map.token_to_host_owner.items():
        tokens[host.host_id].append(token.value)
    return {
        str(host.host_id): Node(
            address=host.address,
            datacenter=host.datacenter,
            rack=host.rack,
            tokens=tuple(sorted(tokens[host.host_id])),
        )
        for host in metadata.all_hosts()
    }


def _read_statements(cql: Cql, *, with_passwords: bool) -> tuple[Statement, ...]:
    """What DESCRIBE prints, corrected where it would not make the same schema again."""
    query = "DESCRIBE SCHEMA WITH INTERNALS"
    if with_passwords:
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

    return tuple(row.model_copy(update={"cql": corrected(row)}) for row in described)


def _statement(keyspace: str | None, kind: str, name: str, text: str) -> Statement:
    # Most releases name an index's row after the view behind it.
    if kind == "index" and (index := _INDEX_NAME.match(text)):
        name = index[1]
    return Statement(keyspace=_stored(keyspace) or None, type=kind, name=_stored(name), cql=text)


def _stored(name: str | None) -> str:
    return parse_identifier(name) if name and name.startswith('"') else name or ""


def _views_of_every_column(cql: Cql) -> set[TableName]:
    """6.2 spells their `*` as today's columns, and a view made so would gain no others."""
    return {view.name for view in schema.read_views(cql) if view.has_every_column}


def _local_indexes(cql: Cql) -> dict[TableName, str]:
    """6.2 leaves the quotes off their columns' names."""
    found = {}
    for index, table, options in schema.read_indexes(cql):
        if "class_name" not in options and options.get("target", "").startswith("{"):
            target = json.loads(options["target"])
            key, column = (", ".join(map(quote, target[part])) for part in ("pk", "ck"))
            on = f"{table.cql} (({key}), {column})"
            found[index] = f"CREATE INDEX {quote(index.table)} ON {on};"
    return found
