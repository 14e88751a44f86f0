"""Partitions noted at backup time, so that a restore can tell that its load took effect.

ScyllaDB reports success for a load that loaded nothing, and an empty table can be right.
"""

from collections.abc import Iterable

from messina.backup.repository.catalog import CatalogTable
from messina.clients.scylla.cql import Cql
from messina.model.names import quote
from messina.model.scalars import SCALARS

_PROBES = 16
_RING = range(-(2**63), 2**63, 2**64 // _PROBES)


def sample(cql: Cql, table: CatalogTable) -> set[int]:
    """Return tokens from all around the ring, of partitions with a cell that never expires."""
    cells = [
        quote(name)
        for name, column in table.columns.items()
        if not column.in_key and _has_one_cell(column.type)
    ]
    if not cells:
        return set()
    token = _token(table)
    ages = ", ".join(f"WRITETIME({cell}), TTL({cell})" for cell in cells)
    query = f"SELECT {token}, {ages} FROM {table.ref.name.cql} WHERE {token} >="
    return {
        found
        for found, *times in cql.execute_all(f"{query} {start} LIMIT 1" for start in _RING)
        if any(written and not ttl for written, ttl in zip(times[::2], times[1::2], strict=True))
    }


def absent(cql: Cql, table: CatalogTable, tokens: Iterable[int]) -> list[int]:
    """Return the tokens at which the table has no row."""
    query = f"SELECT {_token(table)} FROM {table.ref.name.cql} WHERE {_token(table)} ="
    return [token for token in tokens if not cql.execute(f"{query} {token:d} LIMIT 1")]


def _token(table: CatalogTable) -> str:
    return f"token({', '.join(map(quote, table.partition_key))})"


def _has_one_cell(cql_type: str) -> bool:
    return cql_type in SCALARS or cql_type.startswith("frozen<")
