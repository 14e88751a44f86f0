"""Staging one page of a scan."""

from collections.abc import Iterator
from typing import cast

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.pages import Page
from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.pipeline.compare.cells import unframe
from messina.pipeline.scan import kernel
from messina.pipeline.scan.observation import Reading, present
from messina.pipeline.state import observations

_LONGEST_COMPILED = 2**22  # any longer page is a few huge values, of which C would need copies


def stage(db: Connection, source: SourceRows, page: Page, reading: Reading) -> list[bytes]:
    """Return the keys of its rows."""
    shape, width = source.shape, len(source.columns) + 2 * len(source.timed)
    row_keys: list[bytes] = []
    rest = _rows(page, width)
    if 0 < len(page.data) <= _LONGEST_COMPILED and kernel.can_stage(shape):
        columns, copied, row_keys, declined = kernel.stage(shape, page, reading)
        observations.write_copied(db, shape.table, columns, copied)
        rest = (cast(RawRow, unframe(page.data, width, at)[0]) for at in declined)
    if rows := {source.row_key(row): row for row in rest if shape.shows(row)}:
        events = (e for key, row in rows.items() for e in present(source, row, key, reading))
        observations.write(db, shape.table, reading.origin, events)
    return [*row_keys, *rows]


def _rows(page: Page, width: int) -> Iterator[RawRow]:
    at = 0
    for _ in range(page.rows):
        row, at = unframe(page.data, width, at)
        yield cast(RawRow, row)
