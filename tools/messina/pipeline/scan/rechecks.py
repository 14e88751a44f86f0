"""Asking the source about single rows, where the log cannot say."""

from collections.abc import Iterator, Sequence

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas
from messina.clients.scylla.raw import RawRow, RawSession
from messina.clients.scylla.rows import SourceRows, WireKey
from messina.model import clock
from messina.model.event import Event
from messina.model.names import TableName
from messina.model.table import RowShape
from messina.pipeline.scan import erased
from messina.pipeline.scan.observation import Reading, absent, present
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, event_log, loads, observations

_BATCH = 2000


def due_shapes(db: Connection, name: TableName, confidence: float) -> list[RowShape]:
    """The kinds of row that have a request to serve now."""
    entry = catalog.read(db, name)
    if entry.paused_at or entry.blocked:
        return []
    due = "SELECT EXISTS (SELECT FROM {} WHERE due < $1)"
    return [
        target.shape
        for target in layout.targets(entry.table)
        if value(db, due.format(target.rechecks), clock.ago(confidence))
    ]


def recheck_batch(db: Connection, session: RawSession, shape: RowShape, confidence: float) -> None:
    """A request is due once an observation would outrank the write that raised it.

    Where no log will bring a later write, or the renewal of a TTL, a row is what is seen now.
    """
    target, is_logged = layout.Target(shape), not loads.is_compared(db, shape.table.name)
    # A write that was taken at ONE may be on one replica alone, and an observation outranks it.
    source = SourceRows(session.at("ALL", or_else="QUORUM"), shape, with_times=is_logged)
    began = (session.cql.clock if is_logged else clock).now()
    reading = Reading(began, began - round((confidence if is_logged else 0) * clock.SECOND))
    with event_log.batch(db, shape.table.name, "recheck") as batch:
        requests = db.execute(
            f"""DELETE FROM {target.rechecks} WHERE id = ANY (ARRAY(
                SELECT id FROM {target.rechecks} WHERE due < $1
                ORDER BY id LIMIT {_BATCH} FOR UPDATE SKIP LOCKED
            )) RETURNING {commas(target.keys)}""",
            [reading.settled],
            binary=True,
        ).fetchall()
        keys = list({repr(key): key for key in requests}.values())  # repr tells 0.0 from -0.0
        batch.total.rows = len(keys)
        read = list(zip(keys, source.fetch(keys), strict=True))
        gone = erased.rows(db, source, {source.row_key(row): row for _, row in read if row})
        observations.write(db, shape.table, "repair", _observe(source, read, gone, reading))


def _observe(
    source: SourceRows,
    read: Sequence[tuple[WireKey, RawRow | None]],
    gone: set[bytes],
    reading: Reading,
) -> Iterator[Event]:
    for key, row in read:
        if row is None:
            yield absent(source, key, reading)
        elif (row_key := source.row_key(row)) not in gone:
            yield from present(source, row, row_key, reading)
