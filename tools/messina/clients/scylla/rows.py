"""Reading a source table by token range or by key, with each cell's write time and TTL."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from messina.clients.scylla.raw import RawQuery, RawRow, RawSession
from messina.model.names import quote
from messina.model.row_keys import row_key_of
from messina.model.table import Column, RowShape

PAGE_ROWS = 5000
_KEYS_IN_FLIGHT = 64

WireKey = Sequence[Any]
"""A key's wire values, in the order of its columns."""


def range_statement(
    shape: RowShape, timed: Sequence[Column] = (), *, narrowed: bool = False
) -> str:
    """Takes `token_values`, and if `narrowed`, two bounds on the first clustering column."""
    token = f"token({', '.join(quote(c.name) for c in shape.table.partition_key)})"
    rest = " PER PARTITION LIMIT 1" if shape.static else ""
    if narrowed:
        first = quote(shape.table.clustering[0].name)
        rest = f" AND {first} >= ? AND {first} < ? ALLOW FILTERING"
    # A scan reads each row once, and would push the application's rows out of the cache.
    return f"{_select(shape, timed)} WHERE {token} >= ? AND {token} <= ?{rest} BYPASS CACHE"


def token_values(first_token: int, last_token: int) -> list[bytes]:
    return [token.to_bytes(8, "big", signed=True) for token in (first_token, last_token)]


def _select(shape: RowShape, timed: Sequence[Column]) -> str:
    selected = [quote(column.name) for column in shape.columns]
    selected += [f"{f}({quote(c.name)})" for c in timed for f in ("WRITETIME", "TTL")]
    return f"SELECT {', '.join(selected)} FROM {shape.table.name.cql}"


class SourceRows:
    """One kind of row of one table.

    A raw row is the key, then the cells; `with_times` adds the write time and the TTL of each
    column in `timed`. ScyllaDB tells neither for a non-frozen collection.
    """

    def __init__(self, session: RawSession, shape: RowShape, *, with_times: bool) -> None:
        self.shape = shape
        self.columns = shape.columns
        self.timed: list[Column] = [
            c for c in shape.cells + shape.hidden if with_times and not c.type.multi_cell
        ]
        self._session = session
        self._queries: dict[str, RawQuery] = {}

    def with_times(self) -> "SourceRows":
        return SourceRows(self._session, self.shape, with_times=True)

    def write_times(self, row: RawRow) -> list[int]:
        return [int.from_bytes(at, "big", signed=True) for at in row[len(self.columns) :: 2] if at]

    def scan(self, first_token: int, last_token: int) -> Iterator[list[RawRow]]:
        query = self._query(range_statement(self.shape, self.timed))
        for page in query.pages(token_values(first_token, last_token)):
            yield [row for row in page if self.shape.shows(row)]

    def under(self, prefix: Sequence[bytes]) -> Iterator[RawRow]:
        """Yield the rows whose key begins with `prefix`."""
        for page in self._by_key(len(prefix)).pages(prefix):
            yield from filter(self.shape.shows, page)

    def fetch(self, keys: Iterable[WireKey]) -> Iterator[RawRow | None]:
        """Yield each key's row, or None where there is none."""
        return self.fetch_encoded(map(self.encode_key, keys))

    def fetch_encoded(self, keys: Iterable[Sequence[bytes | None]]) -> Iterator[RawRow | None]:
        for rows in self._by_key(len(self.shape.key)).each(keys, _KEYS_IN_FLIGHT):
            yield next(filter(self.shape.shows, list(rows)), None)

    def _by_key(self, length: int) -> RawQuery:
        where = " AND ".join(f"{quote(column.name)} = ?" for column in self.shape.key[:length])
        limit = " LIMIT 1" if length == len(self.shape.key) else ""
        return self._query(f"{_select(self.shape, self.timed)} WHERE {where}{limit}")

    def _query(self, statement: str) -> RawQuery:
        if statement not in self._queries:
            self._queries[statement] = self._session.prepare(statement, PAGE_ROWS)
        return self._queries[statement]

    def encode_key(self, key: WireKey) -> RawRow:
        """A key is never null: such a wire value stands for one of no bytes."""
        return tuple(
            b"" if value is None else column.codec.encode(value)
            for column, value in zip(self.shape.key, key, strict=True)
        )

    def row_key(self, row: RawRow) -> bytes:
        return row_key_of(self.shape.table, row[: len(self.shape.key)])

    def wire_values(self, row: RawRow) -> list[Any]:
        """The key and the cells."""
        return [column.codec.read(cell) for column, cell in zip(self.columns, row, strict=False)]
