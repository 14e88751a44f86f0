"""The one reader of `system_schema`."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from uuid import UUID

from messina.clients.scylla.cql import Cql
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import UserTypes, parse_type

SCHEMA_VERSION = "SELECT schema_version FROM system.local WHERE key = 'local'"
_OF_TABLE = "WHERE keyspace_name = %s AND table_name = %s"
_MAP_EXTENSIONS = ("cdc", "tombstone_gc", "per_partition_rate_limit")
_OF_A_TABLE = {"tables": "id", "columns": "type", "dropped_columns": "type"}
_TIMED = {**_OF_A_TABLE, "views": "id", "types": "field_names"}
"""For each table of `system_schema`, a column that every change to a row writes."""
_COLUMN_ORDER = {Kind.PARTITION_KEY: 0, Kind.CLUSTERING: 1, Kind.STATIC: 2, Kind.REGULAR: 2}


class NoSuchTableError(MessinaError):
    """The source has no table of that name."""


class StoredColumn(NamedTuple):
    name: str
    type: str
    kind: str
    position: int
    order: str


class StoredView(NamedTuple):
    name: TableName
    base: TableName
    where: str
    has_every_column: bool


class StoredIndex(NamedTuple):
    name: TableName
    base: TableName
    options: dict[str, str]


def read_schema_version(cql: Cql) -> UUID:
    """An id that changes with every change to any table."""
    version: UUID = cql.read_system(SCHEMA_VERSION)[0][0]
    return version


def read_relation_names(cql: Cql) -> set[TableName]:
    """Of every table and view."""
    rows = cql.read_system("SELECT keyspace_name, table_name FROM system_schema.tables")
    rows += cql.read_system("SELECT keyspace_name, view_name FROM system_schema.views")
    return {TableName(*row) for row in rows}


def read_replication(cql: Cql) -> dict[str, dict[str, str]]:
    """By keyspace."""
    rows = cql.read_system("SELECT keyspace_name, replication FROM system_schema.keyspaces")
    return {keyspace: dict(options) for keyspace, options in rows}


def read_tablet_keyspaces(cql: Cql) -> list[str]:
    query = "SELECT keyspace_name, initial_tablets FROM system_schema.scylla_keyspaces"
    return sorted(keyspace for keyspace, initial in cql.read_system(query) if initial is not None)


def read_table_ids(cql: Cql, keyspace: str) -> dict[str, UUID]:
    return dict(_of_keyspace(cql, "SELECT table_name, id FROM system_schema.tables", keyspace))


def read_views(cql: Cql, keyspace: str | None = None) -> list[StoredView]:
    """These include the views behind indexes."""
    columns = "keyspace_name, view_name, base_table_name, where_clause, include_all_columns"
    rows = _of_keyspace(cql, f"SELECT {columns} FROM system_schema.views", keyspace)
    return [
        StoredView(TableName(within, view), TableName(within, base), where, has_all)
        for within, view, base, where, has_all in rows
    ]


def read_indexes(cql: Cql, keyspace: str | None = None) -> list[StoredIndex]:
    query = "SELECT keyspace_name, index_name, table_name, options FROM system_schema.indexes"
    return [
        StoredIndex(TableName(within, index), TableName(within, base), options)
        for within, index, base, options in _of_keyspace(cql, query, keyspace)
    ]


def _of_keyspace(cql: Cql, query: str, keyspace: str | None) -> list[Any]:
    if keyspace is None:
        return cql.read_system(query)
    return cql.read_system(f"{query} WHERE keyspace_name = %s", (keyspace,))


def read_columns(cql: Cql, name: TableName) -> list[StoredColumn]:
    """Of a table or a view."""
    query = "SELECT column_name, type, kind, position, clustering_order FROM system_schema.columns"
    rows = cql.read_system(f"{query} {_OF_TABLE}", (name.keyspace, name.table))
    return [
        StoredColumn(column, spelling, kind, position, order.lower())
        for column, spelling, kind, position, order in rows
    ]


def read_drop_times(cql: Cql, name: TableName) -> dict[str, int]:
    """When each column that was ever dropped last was."""
    # ScyllaDB keeps microseconds in this timestamp, which toUnixTimestamp finds out of range.
    query = "SELECT column_name, blobAsBigint(timestampAsBlob(dropped_time))"
    query += f" FROM system_schema.dropped_columns {_OF_TABLE}"
    return dict(cql.read_system(query, (name.keyspace, name.table)))


def read_write_times(
    cql: Cql, name: TableName, views: Iterable[TableName], types: Iterable[str]
) -> list[int]:
    """When the parts of a table's definition were last written, in order."""
    parts = [
        *((kept_in, "table_name", name.table) for kept_in in _OF_A_TABLE),
        *(("views", "view_name", view.table) for view in views),
        *(("types", "type_name", user_type) for user_type in types),
    ]
    queries = (
        (
            f"SELECT WRITETIME({_TIMED[kept_in]}) FROM system_schema.{kept_in}"
            f" WHERE keyspace_name = %s AND {key} = %s",
            (name.keyspace, value),
        )
        for kept_in, key, value in parts
    )
    return sorted({at for query in queries for (at,) in cql.read_system(*query) if at})


def read_table(cql: Cql, name: TableName) -> Table:
    key = (name.keyspace, name.table)
    found = cql.read_system(f"SELECT id, flags FROM system_schema.tables {_OF_TABLE}", key)
    rows = read_columns(cql, name)
    if not found and rows:
        raise MessinaError(f"{name} is a materialized view", "Name its base table instead.")
    if not found or not rows:
        raise NoSuchTableError(
            f"ScyllaDB has no table {name}",
            "Check the spelling (quote a mixed-case name), create the table, or restore it.",
        )
    table_id, flags = found[0][0], found[0][1] or ()
    if is_compact := "dense" in flags or "compound" not in flags:
        rows = _as_selected(rows, is_dense="dense" in flags)
    user_types, drops = read_user_types(cql, name.keyspace), read_drop_times(cql, name)
    rows.sort(key=lambda row: (_COLUMN_ORDER[Kind(row.kind)], row.position, row.name))
    columns = tuple(
        Column(
            row.name,
            parse_type(row.type, user_types),
            Kind(row.kind),
            row.order == "desc",
            drops.get(row.name, 0),
        )
        for row in rows
    )
    return Table(name, table_id, columns, is_compact=is_compact)


def _as_selected(rows: list[StoredColumn], *, is_dense: bool) -> list[StoredColumn]:
    """`system_schema` lists a COMPACT STORAGE table's columns as they are stored.

    One of keys alone has a column of no type. One without a clustering key has a made-up
    key and value, and its real columns are static.
    """
    if is_dense:
        return [row for row in rows if row.type != "empty"]
    kinds = {"partition_key": "partition_key", "static": "regular"}
    return [row._replace(kind=kinds[row.kind]) for row in rows if row.kind in kinds]


def read_default_ttl(cql: Cql, name: TableName) -> int:
    query = f"SELECT default_time_to_live FROM system_schema.tables {_OF_TABLE}"
    rows = cql.read_system(query, (name.keyspace, name.table))
    return int(rows[0][0] or 0) if rows else 0


def read_user_types(cql: Cql, keyspace: str) -> UserTypes:
    query = "SELECT type_name, field_names, field_types FROM system_schema.types"
    rows = _of_keyspace(cql, query, keyspace)
    return {name: list(zip(fields, types, strict=True)) for name, fields, types in rows}


def read_extensions(cql: Cql, name: TableName) -> dict[str, dict[str, str]]:
    """Those of the table's options that ScyllaDB keeps as extensions, and Messina sets."""
    rows = cql.read_system(
        f"SELECT extensions FROM system_schema.tables {_OF_TABLE}", (name.keyspace, name.table)
    )
    stored = (rows[0][0] if rows else None) or {}
    return {key: _decode_map(stored[key]) for key in _MAP_EXTENSIONS if key in stored}


def _decode_map(blob: bytes) -> dict[str, str]:
    """A count, then each key and value after its length, all little-endian."""

    def texts() -> Iterator[str]:
        at = 4
        while at < len(blob):
            (size,) = struct.unpack_from("<i", blob, at)
            yield blob[at + 4 : at + 4 + size].decode()
            at += 4 + size

    keys_and_values = texts()
    return dict(zip(keys_and_values, keys_and_values, strict=True))
