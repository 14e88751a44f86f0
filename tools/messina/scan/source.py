"""Reading a source table by token range or by key, with each cell's write time and TTL."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from messina.model.names import quote
from messina.model.row_keys import clustering_suffix, partition_prefix
from messina.model.table import Column, RowShape
from messina.scylla.raw import RawRow, RawSession

PAGE_ROWS = 5000
_KEYS_IN_FLIGHT = 64

WireKey = Sequence[Any]
"""A key's wire values, in the order of its columns."""


class SourceRows:
    """One kind of row of one table.

    A raw row is the key, then the cells; `with_times` adds the write time and the TTL of each
    column in `timed`. ScyllaDB tells neither for a non-frozen collection.
    """

    def __init__(
        self, session: RawSession, shape: RowShape, *, with_times: bool, page_rows: int = PAGE_ROWS
    ) -> None:
        self.shape = shape
        self.columns = shape.key + shape.cells
        self.timed: list[Column] = [
            c for c in shape.cells + shape.hidden if with_times and not c.type.multi_cell
        ]
        selected = [quote(column.name) for column in self.columns]
        selected += [f"{f}({quote(c.name)})" for c in self.timed for f in ("WRITETIME", "TTL")]
        select = f"SELECT {', '.join(selected)} FROM {shape.table.name.cql} WHERE"
        token = f"token({', '.join(quote(c.name) for c in shape.table.partition_key)})"
        one_each = " PER PARTITION LIMIT 1" if shape.static else ""
        # A scan reads each row once, and would push the application's rows out of the cache.
        self._by_range = session.prepare(
            f"{select} {token} >= ? AND {token} <= ?{one_each} BYPASS CACHE", page_rows
        )
        by_key = " AND ".join(f"{quote(column.name)} = ?" for column in shape.key)
        self._by_key = session.prepare(f"{select} {by_key} LIMIT 1", page_rows)

    def scan(self, first_token: int, last_token: int) -> Iterator[list[RawRow]]:
        bounds = [token.to_bytes(8, "big", signed=True) for token in (first_token, last_token)]
        for page in self._by_range.pages(bounds):
            yield [row for row in page if self._exists(row)]

    def fetch(self, keys: Iterable[WireKey]) -> Iterator[RawRow | None]:
        """Yield each key's row, or None where there is none."""
        for rows in self._by_key.each(map(self.encode_key, keys), _KEYS_IN_FLIGHT):
            yield next(filter(self._exists, list(rows)), None)

    def encode_key(self, key: WireKey) -> RawRow:
        """A key is never null: such a wire value stands for one of no bytes."""
        return tuple(
            b"" if value is None else column.codec.encode(value)
            for column, value in zip(self.shape.key, key, strict=True)
        )

    def row_key(self, row: RawRow) -> bytes:
        table = self.shape.table
        cut = len(table.partition_key)
        return partition_prefix(row[:cut]) + clustering_suffix(
            table, row[cut : len(self.shape.key)]
        )

    def wire_values(self, row: RawRow) -> list[Any]:
        """The key and the cells."""
        return [column.codec.read(cell) for column, cell in zip(self.columns, row, strict=False)]

    def _exists(self, row: RawRow) -> bool:
        """A partition with static cells alone shows as a row without a clustering key."""
        key = len(self.shape.key)
        if self.shape.static:
            return any(cell is not None for cell in row[key : len(self.columns)])
        return row[key - 1] is not None
