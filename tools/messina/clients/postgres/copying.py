"""A query's rows in COPY's binary form, unparsed: twice as fast as by psycopg's own iterator."""

import selectors
from collections.abc import Iterator

import psycopg
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus

from messina.clients.postgres.connection import Connection

_HEADER_BYTES, _TRAILER_BYTES = 19, 2
_BATCH_BYTES = 2**18
_SILENCE_SECONDS = 1800


def batches(db: Connection, query: str) -> Iterator[bytes]:
    """Each is whole rows. `db` is of no further use unless all are taken."""
    link = db.pgconn
    started = link.exec_(f"COPY ({query}) TO STDOUT BINARY".encode())
    if started.status != ExecStatus.COPY_OUT:
        raise error_from_result(started)
    batch, skip, take = bytearray(), _HEADER_BYTES, link.get_copy_data
    with selectors.DefaultSelector() as readable:
        readable.register(link.socket, selectors.EVENT_READ)
        while True:
            size, message = take(1)
            while size > _TRAILER_BYTES:
                batch += message
                size, message = take(1)
            if size < 0:
                break
            if len(batch) > _BATCH_BYTES:
                yield bytes(batch[skip:])
                batch, skip = bytearray(), 0
            if size == 0:
                _receive(db, readable)
    while result := link.get_result():
        if result.status != ExecStatus.COMMAND_OK:
            raise error_from_result(result)
    if len(batch) > skip + _TRAILER_BYTES:  # without rows, header and trailer come as one
        yield bytes(batch[skip:])


def _receive(db: Connection, readable: selectors.BaseSelector) -> None:
    if not readable.select(_SILENCE_SECONDS):
        raise psycopg.OperationalError("it fell silent in the middle of a table")
    db.pgconn.consume_input()
