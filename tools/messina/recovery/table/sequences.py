"""The numbers that are missing from each partition's sequence."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import Any, TypedDict

from messina.clients.scylla.raw import RawSession
from messina.model.names import quote
from messina.model.table import Table

_MOST_LISTED = 100
_WHOLE_NUMBERS = ("tinyint", "smallint", "int", "bigint", "varint")


MissingNumbers = TypedDict("MissingNumbers", {"key": dict[str, Any], "from": int, "through": int})


@dataclass(frozen=True)
class SequenceGaps:
    column: str
    count: int
    listed: list[MissingNumbers]
    """The first few."""


def find_gaps(session: RawSession, table: Table, column: str) -> SequenceGaps:
    gaps = _gaps(session, table, column)
    listed = list(islice(gaps, _MOST_LISTED))
    return SequenceGaps(column, len(listed) + sum(1 for _ in gaps), listed)


def can_have_gaps(table: Table, column: str) -> bool:
    others = table.columns[len(table.partition_key) :]
    return any(c.name == column and c.type.kind in _WHOLE_NUMBERS for c in others)


def _gaps(session: RawSession, table: Table, column: str) -> Iterator[MissingNumbers]:
    """Clustering columns that come before the sequence each have a sequence of their own."""
    names = [c.name for c in table.primary_key]
    group = table.primary_key[: names.index(column)] if column in names else table.partition_key
    selected = ", ".join(map(quote, [*(c.name for c in group), column]))
    query = session.prepare(f"SELECT {selected} FROM {table.name.cql} BYPASS CACHE", 5000)
    rows = (row for page in query.pages(()) for row in page)
    for key, own in groupby(rows, key=lambda row: row[:-1]):
        numbers = sorted(int.from_bytes(row[-1], "big", signed=True) for row in own if row[-1])
        for before, after in pairwise(numbers):
            if after - before > 1:
                values = {c.name: c.codec.read(cell) for c, cell in zip(group, key, strict=True)}
                spelt = {
                    n: f"0x{v.hex()}" if isinstance(v, bytes) else v for n, v in values.items()
                }
                yield {"key": spelt, "from": before + 1, "through": after - 1}
