"""Read the live cluster's catalog."""

from collections import defaultdict
from typing import Any

from messina.backup.cluster.statements import read_statements
from messina.backup.repository.catalog import Catalog, Column, Node, Statement, Table, TableRef
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.keyspaces import read_tablet_keyspaces
from messina.clients.scylla.release import read_release
from messina.clients.scylla.schema import read_extensions
from messina.core.errors import MessinaError
from messina.model.names import TableName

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


def check_cluster_name(cql: Cql, configured: str) -> None:
    """The name keeps clusters apart in a bucket, and is what a restore is confirmed with."""
    [(actual,)] = cql.read_system("SELECT cluster_name FROM system.local WHERE key = 'local'")
    if actual != configured:
        raise MessinaError(
            f"The configuration is for the cluster {configured!r}, but ScyllaDB is {actual!r}",
            "Correct scylla.hosts, or cluster_name (messina_cluster_name in the inventory).",
        )


def read_catalog(cql: Cql, *, with_passwords: bool = False) -> Catalog:
    release = read_release(cql)
    statements = read_statements(cql, release, with_passwords=with_passwords)
    replication = {
        keyspace: dict(options)
        for keyspace, options in cql.read_system(
            "SELECT keyspace_name, replication FROM system_schema.keyspaces"
        )
        if keyspace not in _SYSTEM_KEYSPACES
    }
    tables: dict[str, Table] = {}
    skipped: list[str] = []
    for keyspace in replication:
        ids = dict(_rows(cql, keyspace, "tables", "table_name, id"))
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
        tablet_keyspaces=tuple(read_tablet_keyspaces(cql)),
    )


def _rows(cql: Cql, keyspace: str, source: str, columns: str, table: str = "") -> list[Any]:
    query = f"SELECT {columns} FROM system_schema.{source} WHERE keyspace_name = %s"
    if table:
        return cql.read_system(f"{query} AND table_name = %s", [keyspace, table])
    return cql.read_system(query, [keyspace])


def _derived(
    cql: Cql, keyspace: str, statements: tuple[Statement, ...]
) -> dict[str, list[Statement]]:
    """The views and indexes of each table."""
    indexes = dict(_rows(cql, keyspace, "indexes", "index_name, table_name"))
    views = dict(_rows(cql, keyspace, "views", "view_name, base_table_name"))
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


def _table(cql: Cql, ref: TableRef, derived: list[Statement]) -> Table:
    fields = "column_name, type, kind, position, clustering_order"
    columns = _rows(cql, ref.keyspace, "columns", fields, ref.table)
    dropped = _rows(cql, ref.keyspace, "dropped_columns", "column_name", ref.table)
    extensions = read_extensions(cql, ref.name)
    cdc = extensions.get("cdc", {})
    return Table(
        ref=ref,
        columns={
            name: Column(type=cql_type, kind=kind, position=position, order=order.lower())
            for name, cql_type, kind, position, order in columns
        },
        dropped_columns=tuple(name for (name,) in dropped),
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
