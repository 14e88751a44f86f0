"""The peer of `reconcile`: fetch every page of a table, look into none, and print the count.

It is a program of its own, so that both pay for starting and connecting.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from messina.config.settings import load, need
from messina.model.names import TableName
from messina.model.row_keys import split_ring
from messina.scan.source import PAGE_ROWS, range_statement, token_values
from messina.scylla.cql import Cql
from messina.scylla.pages import PageSession
from messina.scylla.schema import read_table

_RANGES, _IN_FLIGHT = 32, 4


def main(config: str, table: str) -> None:
    def count(span: tuple[int, int]) -> int:
        page = query.page(token_values(*span), None)
        rows = page.rows
        while page.cursor:
            page = query.page(token_values(*span), page.cursor)
            rows += page.rows
        return rows

    with Cql(need(load(Path(config)).scylla, "scylla")) as cql:
        shape = read_table(cql, TableName.parse(table)).shape(static=False)
        query = PageSession(cql, "QUORUM").prepare(range_statement(shape), PAGE_ROWS)
        with ThreadPoolExecutor(_IN_FLIGHT) as threads:
            print(sum(threads.map(count, split_ring(_RANGES))))


if __name__ == "__main__":
    main(*sys.argv[1:])
