"""Copying a service's warnings and errors to `cdc_metadata.diagnostic_log`."""

import logging
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from threading import Event as Flag
from threading import Thread

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.core import log_context
from messina.core.errors import MessinaError

_HELD_RECORDS = 2000
_LONGEST_MESSAGE = 8000
_WRITE_SECONDS, _STOP_SECONDS = 1.0, 5.0
_COPY = """COPY cdc_metadata.diagnostic_log
    (logged_at, level, host, logger, table_name, batch_id, message) FROM STDIN"""


class _Handler(logging.Handler):
    """Never makes its caller wait. While PostgreSQL is away, it holds the newest records."""

    def __init__(self, postgres: PostgresSettings) -> None:
        super().__init__(logging.WARNING)
        self._postgres = postgres
        self._held: deque[tuple[object, ...]] = deque(maxlen=_HELD_RECORDS)

    def emit(self, record: logging.LogRecord) -> None:
        table, batch_id = log_context.current()
        message = self.format(record)[:_LONGEST_MESSAGE].replace("\0", "")
        self._held.append(
            (
                datetime.fromtimestamp(record.created, timezone.utc),
                record.levelname,
                socket.gethostname(),
                record.name,
                table and table.dotted,
                batch_id,
                message.encode(errors="replace").decode(),
            )
        )

    def write_until(self, stop: Flag) -> None:
        while not stop.wait(_WRITE_SECONDS):
            self._write()
        self._write()

    def _write(self) -> None:
        if not self._held:
            return
        # Logging this failure would only feed it.
        with suppress(MessinaError), connect(self._postgres) as db:
            rows = self._held.copy()
            with db.cursor().copy(_COPY) as copy:
                for row in rows:
                    copy.write_row(row)
            for row in rows:
                if self._held and self._held[0] is row:
                    self._held.popleft()


@contextmanager
def recording(postgres: PostgresSettings) -> Iterator[None]:
    handler, logger, stop = _Handler(postgres), logging.getLogger("messina"), Flag()
    writer = Thread(target=handler.write_until, args=(stop,), daemon=True)
    writer.start()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        stop.set()
        writer.join(_STOP_SECONDS)
