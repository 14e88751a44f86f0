"""Erasing from a table in ScyllaDB: the live one, or one that a restore has just filled."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.mutations import Mutations
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.rows import PAGE_ROWS, token_values
from messina.clients.scylla.schema import read_columns, read_table
from messina.clients.scylla.writer import Writer
from messina.model.erasure import Register
from messina.model.names import TableName, quote
from messina.model.table import Table

Cells = tuple[bytes, ...]
_IN_FLIGHT = 32


def present(session: RawSession, table: Table, keys: Sequence[Cells]) -> set[Cells]:
    found: set[Cells] = set()
    names = [quote(column.name) for column in table.primary_key]
    for length in set(map(len, keys)):
        where = " AND ".join(f"{name} = ?" for name in names[:length])
        query = session.prepare(f"SELECT {names[0]} FROM {table.name.cql} WHERE {where} LIMIT 1", 1)
        some = [key for key in keys if len(key) == length]
        read = zip(some, query.each(some, _IN_FLIGHT), strict=True)
        found.update(key for key, rows in read if list(rows))
    return found


def delete(cql: Cql, table: Table, keys: Mapping[Cells, int]) -> None:
    """What was written to each through its time."""
    mutations = Mutations(table)
    with Writer(cql) as writer:
        for key, through in keys.items():
            writer.add(mutations.delete(key, through))


def apply(cql: Cql, name: TableName, register: Register) -> None:
    """The table must have CDC off: it would refuse old timestamps."""
    if not register.by_token:
        return
    table = read_table(cql, name)
    key, partition = (
        ", ".join(quote(column.name) for column in columns)
        for columns in (table.primary_key, table.partition_key)
    )
    statement = f"SELECT {key} FROM {name.cql} WHERE token({partition}) = ?"
    tokens = (token_values(token, token)[:1] for token in register.by_token)
    rows = (
        # A partition that has only static cells shows null clustering columns.
        [cell or b"" for cell in takewhile(lambda cell: cell is not None, row)]
        for found in RawSession(cql).prepare(statement, PAGE_ROWS).each(tokens, _IN_FLIGHT)
        for row in found
    )
    delete(cql, table, register.find(table, rows))


def empty_column(cql: Cql, name: TableName, column: str) -> None:
    """A column that is added again has none of its earlier values."""
    for stored in read_columns(cql, name):
        if stored.name == column:
            static = " STATIC" if stored.kind == "static" else ""
            cql.execute(f"ALTER TABLE {name.cql} DROP {quote(column)}")
            cql.execute(f"ALTER TABLE {name.cql} ADD {quote(column)} {stored.type}{static}")
