"""Guessing a table's size from a few short reads."""

from dataclasses import dataclass
from itertools import chain, islice

from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.rows import token_values
from messina.model.names import quote
from messina.model.row_keys import split_ring
from messina.model.table import Table

_RANGES, _ROWS_PER_RANGE = 32, 300
# PostgreSQL has each row in the replica, the history and the journal, with their indexes.
_COPIES, _OVERHEAD_BYTES = 3, 700
PROMOTED_PER_SECOND = 10_000
"""About what two cores manage."""


@dataclass(frozen=True)
class Estimate:
    rows: int
    row_bytes: float
    is_rough: bool
    """Its partitions are so wide that a sample meets few of them."""

    @property
    def postgres_bytes(self) -> float:
        return self.rows * (_COPIES * self.row_bytes + _OVERHEAD_BYTES)


def estimate(session: RawSession, table: Table) -> Estimate:
    """Tokens are spread evenly, so how far a sample gets into its range gives the rest."""
    token = f"token({', '.join(quote(column.name) for column in table.partition_key)})"
    columns = ", ".join(quote(column.name) for column in table.columns)
    query = session.prepare(
        f"SELECT {token}, {columns} FROM {table.name.cql} WHERE {token} >= ? AND {token} <= ?"
        f" LIMIT {_ROWS_PER_RANGE}",
        _ROWS_PER_RANGE,
    )
    rows = content = covered = 0
    is_rough = False
    for first, last in split_ring(_RANGES):
        bounds = token_values(first, last)
        tokens = []
        for own, *cells in islice(chain.from_iterable(query.pages(bounds)), _ROWS_PER_RANGE):
            tokens.append(int.from_bytes(own or b"", "big", signed=True))
            content += sum(len(cell) for cell in cells if cell)
        is_cut = len(tokens) == _ROWS_PER_RANGE
        is_rough |= is_cut and len(set(tokens)) < 10
        rows += len(tokens)
        covered += (tokens[-1] if is_cut else last) - first + 1
    return Estimate(round(rows * 2**64 / covered), content / max(rows, 1), is_rough)
