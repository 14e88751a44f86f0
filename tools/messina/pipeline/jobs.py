"""The services' work on each table, as jobs whose problems `status` and `wait` can show."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event as Flag

from messina.clients.postgres.connection import connect
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.services import PostgresSettings
from messina.config.settings import need
from messina.core.errors import MessinaError
from messina.core.service import Job, Turns, take_turns
from messina.model.names import TableName
from messina.pipeline.state import problems

_IDLE_TURNS_A_SECOND, _LONGEST_IDLE_SECONDS = 25, 4
# Far longer than a failing job takes to report again.
_ABANDONED_SECONDS = 300

_log = logging.getLogger(__name__)


def table_job(name: str, postgres: PostgresSettings, table: TableName) -> Job:
    return Job(name, table, _StoredProblem(postgres, table, name))


def idle_pause(shortest: float, tables: int) -> float:
    """Longer among many tables, where looking for work would otherwise take a core."""
    return max(shortest, min(tables / _IDLE_TURNS_A_SECOND, _LONGEST_IDLE_SECONDS))


def serve_tables(
    name: str,
    live: LiveSettings,
    turn: Callable[[TableSettings], bool],
    idle_seconds: float,
    stop: Flag,
    only: Callable[[TableSettings], bool] = lambda _: True,
) -> None:
    """Call `turn` for each table, round and round. It returns whether more work is waiting."""
    postgres = need(live.current.postgres, "postgres")

    def take_turn(table: TableSettings) -> float:
        return 0 if turn(table) else idle_pause(idle_seconds, len(turns()))

    def jobs_of(table: TableSettings) -> Turns:
        if not only(table):
            return {}
        return {table_job(name, postgres, table.name): partial(take_turn, table)}

    turns = live.for_each_table(jobs_of)
    take_turns(turns, stop)


@dataclass
class _StoredProblem:
    """A job's slices and hosts share one. Each clears its own report, or one that nobody renews."""

    postgres: PostgresSettings
    table: TableName
    job: str
    may_be_stored: bool = True  # an earlier process may have left one
    _looked_at: float = field(default_factory=time.monotonic, init=False)
    _seen: str | None = field(default=None, init=False)

    def report(self, message: str) -> None:
        self.may_be_stored = True
        with suppress(MessinaError), connect(self.postgres) as db:
            problems.report(db, self.table, self.job, message)

    def clear(self) -> None:
        if self.may_be_stored:
            with suppress(MessinaError), connect(self.postgres) as db:
                problems.clear(db, self.table, self.job)
                self.may_be_stored = False
                _log.info("%s of %s is running", self.job, self.table)
        elif time.monotonic() > self._looked_at + _ABANDONED_SECONDS:
            self._looked_at = time.monotonic()
            with suppress(MessinaError), connect(self.postgres) as db:
                self._seen = problems.clear_if_not_renewed(db, self.table, self.job, self._seen)
