"""Keeping a service's work going through outages, and saying what stops it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event as Flag

from messina.clients.postgres.connection import connect
from messina.config.services import PostgresSettings
from messina.core import log_context
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.pipeline.state import problems

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 1.0, 30.0

_log = logging.getLogger(__name__)


class Supervisor:
    """Retries one job, on one table or on none, backing off while it makes no progress."""

    def __init__(
        self, job: str, postgres: PostgresSettings, table: TableName | None = None
    ) -> None:
        self._job = job
        self._postgres = postgres
        self._table = table
        self._delay = FIRST_RETRY_SECONDS
        self._failing = True  # an earlier process may have left a problem on record

    def run(self, work: Callable[[], None], stop: Flag) -> None:
        """Call `work` until it returns, which it should when `stop` is set."""
        while not stop.is_set():
            try:
                with log_context.about(self._table):
                    work()
                return
            except Exception as error:
                stop.wait(self.failed(error))

    def failed(self, error: Exception) -> float:
        """Record a failure, and return the seconds to leave before the next try."""
        delay, self._delay = self._delay, min(self._delay * 2, LONGEST_RETRY_SECONDS)
        expected = isinstance(error, MessinaError)
        message = str(error) if expected else f"Unexpected failure: {error!r}."
        subject = f"{self._job} of {self._table}" if self._table else self._job
        with log_context.about(self._table):
            _log.error("%s: %s Retrying in %g s.", subject, message, delay, exc_info=not expected)
        self._failing = True
        if self._table:
            with suppress(MessinaError), connect(self._postgres) as db:
                problems.report(db, self._table, self._job, message)
        return delay

    def progressed(self) -> None:
        self._delay = FIRST_RETRY_SECONDS
        if self._failing and self._table:
            with suppress(MessinaError), connect(self._postgres) as db:
                problems.clear(db, self._table, self._job)
                self._failing = False
                _log.info("%s of %s is running", self._job, self._table)
