"""Table definitions, read from `system_schema`."""

import struct
from collections.abc import Iterator
from typing import Any
from uuid import UUID

from messina.clients.scylla.cql import Cql
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import UserTypes, parse_type

_OF_TABLE = "WHERE keyspace_name = %s AND table_name = %s"
_MAP_EXTENSIONS = ("cdc", "tombstone_gc", "per_partition_rate_limit")
_COLUMN_ORDER = {Kind.PARTITION_KEY: 0, Kind.CLUSTERING: 1, Kind.STATIC: 2, Kind.REGULAR: 2}


class NoSuchTableError(MessinaError):
    """The source has no table of that name."""


def read_schema_version(cql: Cql) -> UUID:
    """An id that changes with every change to any table."""
    version: UUID = cql.read_system("SELECT schema_version FROM system.local WHERE key = 'local'")[
        0
    ][0]
    return version


def read_relation_names(cql: Cql) -> set[TableName]:
    """Of every table and view."""
    rows = cql.read_system("SELECT keyspace_name, table_name FROM system_schema.tables")
    rows += cql.read_system("SELECT keyspace_name, view_name FROM system_schema.views")
    return {TableName(*row) for row in rows}


def read_table(cql: Cql, name: TableName) -> Table:
    key = (name.keyspace, name.table)
    found = cql.read_system(f"SELECT id, flags FROM system_schema.tables {_OF_TABLE}", key)
    rows = cql.read_system(
        "SELECT kind, position, column_name, type, clustering_order"
        f" FROM system_schema.columns {_OF_TABLE}",
        key,
    )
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
    user_types = read_user_types(cql, name.keyspace)
    # ScyllaDB keeps microseconds in this timestamp, which toUnixTimestamp finds out of range.
    drops = dict(
        cql.read_system(
            "SELECT column_name, blobAsBigint(timestampAsBlob(dropped_time))"
            f" FROM system_schema.dropped_columns {_OF_TABLE}",
            key,
        )
    )
    rows.sort(key=lambda row: (_COLUMN_ORDER[Kind(row[0])], row[1], row[2]))
    columns = tuple(
        Column(
            column,
            parse_type(spelling, user_types),
            Kind(kind),
            order.lower() == "desc",
            drops.get(column, 0),
        )
        for kind, _, column, spelling, order in rows
    )
    return Table(name, table_id, columns, is_compact=is_compact)


def _as_selected(rows: list[Any], *, is_dense: bool) -> list[Any]:
    """`system_schema` lists a COMPACT STORAGE table's columns as they are stored.

    One of keys alone has a column of no type. One without a clustering key has a made-up
    key and value, and its real columns are static.
    """
    if is_dense:
        return [row for row in rows if row[3] != "empty"]
    kinds = {"partition_key": "partition_key", "static": "regular"}
    return [(kinds[kind], *rest) for kind, *rest in rows if kind in kinds]


def read_default_ttl(cql: Cql, name: TableName) -> int:
    query = f"SELECT default_time_to_live FROM system_schema.tables {_OF_TABLE}"
    return int(cql.read_system(query, (name.keyspace, name.table))[0][0] or 0)


def read_user_types(cql: Cql, keyspace: str) -> UserTypes:
    query = "SELECT type_name, field_names, field_types FROM system_schema.types"
    rows = cql.read_system(f"{query} WHERE keyspace_name = %s", (keyspace,))
    return {name: list(zip(fields, types, strict=True)) for name, fields, types in rows}


def read_type_spellings(cql: Cql, name: TableName) -> dict[str, str]:
    """By column, of a table or a view."""
    query = f"SELECT column_name, type FROM system_schema.columns {_OF_TABLE}"
    return dict(cql.read_system(query, (name.keyspace, name.table)))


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
