"""A table's shards: equal parts of the token ring, so that a partition is in exactly one."""

from collections import Counter
from collections.abc import Iterable

from messina.clients.postgres.connection import Connection

COUNT = 16
ALL = range(COUNT)
_OF_A_ROW = f"coalesce(get_byte(nullif(row_key, ''), 0) / {256 // COUNT}, 0)"


def count_work(db: Connection, rows: str, batch: int, *values: object) -> Counter[int]:
    """How many of a query's `row_key`s each shard has, as far as would fill a batch for each."""
    found = db.execute(
        f"SELECT {_OF_A_ROW}, count(*) FROM ({rows} LIMIT {batch * COUNT}) AS work GROUP BY 1",
        values,
        prepare=False,
    )
    return Counter(dict(found.fetchall()))


def among(shards: Iterable[int]) -> str:
    """SQL that is true of a `row_key` in one of these."""
    return f"{_OF_A_ROW} = ANY (ARRAY{sorted(shards)}::integer[])"
