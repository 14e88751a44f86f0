"""Quoting, for the statements that are written per table."""

from collections.abc import Iterable

from psycopg import sql

from messina.model.names import TableName

MAX_NAME_BYTES = 63


def identifier(*names: str) -> str:
    return sql.Identifier(*names).as_string()


def relation(name: TableName) -> str:
    return identifier(name.keyspace, name.table)


def literal(text: str) -> str:
    return sql.Literal(text).as_string()


def commas(items: Iterable[str]) -> str:
    return ", ".join(items)


def tid_array(rows: Iterable[str]) -> str:
    """The text of a `tid[]` parameter, from each row's `ctid`."""
    return "{" + ",".join(f'"{row}"' for row in rows) + "}"
