"""Keeping a scan from bringing an erased row back, as after a restore by other means."""

from collections.abc import Mapping

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.raw import RawRow
from messina.clients.scylla.rows import SourceRows
from messina.pipeline.state import erasures


def rows(db: Connection, source: SourceRows, found: Mapping[bytes, RawRow]) -> set[bytes]:
    """The row keys of those that were erased, and have no cell that was written since."""
    through = erasures.erased_through(db, source.shape.table.name, list(found))
    if not through:
        return set()
    timed = source.with_times()
    read = timed.fetch_encoded(found[row_key][: len(source.shape.key)] for row_key in through)
    return {
        row_key
        for (row_key, erased), row in zip(through.items(), read, strict=True)
        if all(at <= erased for at in timed.write_times(row or ()))
    }
