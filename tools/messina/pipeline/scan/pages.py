"""Staging one page of a scan."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import cast

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.pages import Page
from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.model.table import Kind
from messina.pipeline.compare.cells import unframe
from messina.pipeline.scan import erased
from messina.pipeline.scan.observation import Reading, present
from messina.pipeline.state import observations


def stage(db: Connection, source: SourceRows, page: Page, reading: Reading) -> list[bytes]:
    """Return the keys of its rows."""
    shape = source.shape
    read = list(_rows(page, len(source.columns) + 2 * len(source.timed)))
    phantoms = _phantoms(source, read)
    rows = {source.row_key(row): row for row in read if row not in phantoms and shape.shows(row)}
    if rows:
        gone = erased.rows(db, source, rows)
        kept = ((key, row) for key, row in rows.items() if key not in gone)
        events = (event for key, row in kept for event in present(source, row, key, reading))
        observations.write(db, shape.table, reading.origin, events)
    return list(rows)


def _phantoms(source: SourceRows, rows: Sequence[RawRow]) -> set[RawRow]:
    """The rows of a page that do not exist.

    When a query selects WRITETIME, ScyllaDB shows a partition that has only static cells with the
    clustering key of the row before it. Only a read by key tells that from a row with no values.
    """
    shape, table = source.shape, source.shape.table
    if shape.static or all(c.kind is not Kind.STATIC for c in (*table.columns, *table.excluded)):
        return set()
    cut, end = len(table.partition_key), len(shape.key)
    doubtful = [
        row
        for before, row in pairwise(rows)
        if row[:cut] != before[:cut] and shape.shows(row) and set(row[end:]) <= {None}
    ]
    found = source.fetch_encoded(row[:end] for row in doubtful)
    return {row for row, again in zip(doubtful, found, strict=True) if again is None}


def _rows(page: Page, width: int) -> Iterator[RawRow]:
    at = 0
    for _ in range(page.rows):
        row, at = unframe(page.data, width, at)
        yield tuple(cast(RawRow, row))
