"""Numbering each piece of work, and recording its steps in `cdc_metadata.event_log`."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import psycopg
from psycopg.types.json import Jsonb

from messina.clients.postgres.connection import Connection, reason, value
from messina.core import log_context
from messina.core.errors import MessinaError
from messina.model.names import TableName

_log = logging.getLogger(__name__)


@dataclass
class TimedStep:
    rows: int = 0
    seconds: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    """Never a row's values: erasure does not look here."""


class Batch:
    def __init__(self, job: str, batch_id: int) -> None:
        self.id = batch_id
        self.steps: defaultdict[str, TimedStep] = defaultdict(TimedStep)
        self.total = self.steps[job]

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """A step that is entered again adds up."""
        step, began = self.steps[name], time.perf_counter()
        try:
            yield
        finally:
            step.seconds += time.perf_counter() - began


@contextmanager
def batch(db: Connection, table: TableName, job: str) -> Iterator[Batch]:
    """A transaction that commits with its record. One that fails leaves a row which says so."""
    work = Batch(job, batch_id := value(db, "SELECT nextval('cdc_metadata.batch_ids')"))
    with log_context.about(table, batch_id):
        try:
            with db.transaction():
                with work.timing(job):
                    yield work
                _write(db, batch_id, table, work.steps)
        except (MessinaError, psycopg.Error) as error:
            why = error.cause if isinstance(error, MessinaError) else reason(error)
            _log.error("%s of %s: batch %d was rolled back: %s", job, table, batch_id, why)
            failure = TimedStep(0, work.total.seconds, {"failed": type(error).__name__})
            with suppress(psycopg.Error):
                _write(db, batch_id, table, {job: failure})
            raise


def _write(db: Connection, batch_id: int, table: TableName, steps: dict[str, TimedStep]) -> None:
    db.execute(
        """INSERT INTO cdc_metadata.event_log (batch_id, table_name, step, rows, seconds, details)
        SELECT $1, $2, key, rows, seconds, nullif(details, '{}')
        FROM jsonb_each($3),
            jsonb_to_record(value) AS (rows bigint, seconds real, details jsonb)""",
        [batch_id, table.dotted, Jsonb({name: asdict(step) for name, step in steps.items()})],
    )
