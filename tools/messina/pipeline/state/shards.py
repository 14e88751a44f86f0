"""A table's shards. A partition's is given by the end of its token, so a scan feeds them all."""

from collections import Counter
from collections.abc import Iterable

from messina.clients.postgres.connection import Connection
from messina.model.row_keys import TOKEN_BYTES

COUNT = 16
_OF_A_ROW = f"""CASE WHEN length(row_key) >= {TOKEN_BYTES}
    THEN get_byte(row_key, {TOKEN_BYTES - 1}) % {COUNT} ELSE 0 END"""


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
