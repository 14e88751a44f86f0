"""The peer of `reconcile` and `first_load`: fetch every row of a table, and print the count.

It is a program of its own, so that both sides pay for starting and connecting.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from benchmarks.programs import Run, measure
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.pages import PageSession
from messina.clients.scylla.rows import PAGE_ROWS, range_statement, token_values
from messina.clients.scylla.schema import read_table
from messina.config.settings import load, need
from messina.core.errors import DataError
from messina.model.names import TableName
from messina.model.row_keys import split_ring

_RANGES, _IN_FLIGHT = 32, 4


def run(config: Path, name: TableName, how: Literal["unparsed", "decoded"], rows: int) -> Run:
    done = measure(sys.executable, "-m", __name__, config, name, how)
    if int(done.output) != rows:
        raise DataError(f"The bare scan did not find {rows:,} rows")
    return done


def _unparsed(cql: Cql, statement: str) -> Callable[[tuple[int, int]], int]:
    def count(span: tuple[int, int]) -> int:
        page = query.page(token_values(*span), None)
        rows = page.rows
        while page.cursor:
            page = query.page(token_values(*span), page.cursor)
            rows += page.rows
        return rows

    query = PageSession(cql, "QUORUM").prepare(statement, PAGE_ROWS)
    return count


def _decoded(cql: Cql, statement: str) -> Callable[[tuple[int, int]], int]:
    def count(span: tuple[int, int]) -> int:
        result = cql.session.execute(prepared, span)
        rows = len(result.current_rows)
        while result.has_more_pages:
            result.fetch_next_page()
            rows += len(result.current_rows)
        return rows

    prepared = cql.session.prepare(statement)
    prepared.fetch_size = PAGE_ROWS
    return count


def _main(config: str, table: str, how: str) -> None:
    with Cql(need(load(Path(config)).scylla, "scylla")) as cql:
        shape = read_table(cql, TableName.parse(table)).shape(static=False)
        count = {"unparsed": _unparsed, "decoded": _decoded}[how](cql, range_statement(shape))
        with ThreadPoolExecutor(_IN_FLIGHT) as threads:
            print(sum(threads.map(count, split_ring(_RANGES))))


if __name__ == "__main__":
    _main(*sys.argv[1:])
