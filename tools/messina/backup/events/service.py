"""The service that archives each replicated table's events, about every minute.

It only watches ScyllaDB's schema, and needs no PostgreSQL, so it outlasts the loss of either.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event as Flag
from threading import Thread

from messina.backup.cluster.lock import read_lock
from messina.backup.copying import copy_events
from messina.backup.events.archiver import Archiver
from messina.backup.events.own_heads import OwnHeads
from messina.backup.events.schema_watch import SchemaWatch
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, HeadMovedError
from messina.backup.repository.repository import Repository
from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.config.live import LiveSettings
from messina.config.nodes import is_cql_only
from messina.config.settings import Settings, need
from messina.core import log_context
from messina.core.errors import MessinaError
from messina.core.service import Job, Turn, take_turns
from messina.model.names import TableName

_LOOK_SECONDS, _LONGEST_IDLE_SECONDS = 1.0, 5

_log = logging.getLogger(__name__)


def serve(live: LiveSettings, stop: Flag) -> None:
    if is_cql_only(live.current):  # no backup could be replayed from, and no prune would ever run
        stop.wait()
        return
    service = _Service(live, stop)
    turns: dict[Job, Turn] = {
        Job("archiving events", retry_seconds=service.interval): service.archive_all,
        Job("archiving events for a restore", retry_seconds=_LOOK_SECONDS): service.archive_wanted,
    }
    while not service.tables:
        if stop.wait(_LOOK_SECONDS):
            return
    watching = need(live.current.scylla, "scylla"), stop
    Thread(target=service.schemas.watch, args=watching, daemon=True).start()
    take_turns(turns, stop)


def _archived(settings: Settings) -> list[TableName]:
    return [table.name for table in settings.tables if table.is_archived]


class _Service:
    def __init__(self, live: LiveSettings, stop: Flag) -> None:
        settings = live.current
        self.interval = need(settings.backup, "backup").event_interval
        self.schemas = SchemaWatch(live.derive(_archived))
        self._settings, self._live, self._stop = settings, live, stop
        self._kafka = need(settings.kafka, "kafka")
        self._registry = need(settings.registry, "registry")
        self._checkpoints = LatestCheckpoints(self._kafka)
        self._repository: Repository | None = None
        self._copy: Repository | None = None
        self._heads = OwnHeads()
        self._look_at_runs_from = 0.0

    @property
    def tables(self) -> list[str]:
        return [name.dotted for name in _archived(self._live.current)]

    def archive_all(self) -> float:
        began = time.monotonic()
        repository = self._repository = self._repository or Repository.open(self._settings)
        archived = self._archive(repository, self.tables, timedelta(seconds=self.interval / 2))
        if self._settings.backup_copy and not self._stop.is_set():
            self._copy = self._copy or Repository.open(self._settings, copy=True)
            self._copy.keyring.share_key_of(repository.keyring)
            for table in archived:
                with _logged(f"Copying the events of {table}"):
                    copy_events(repository, self._copy, table)
        return max(began + self.interval - time.monotonic(), _LOOK_SECONDS)

    def archive_wanted(self) -> float:
        """A restore names in its run the tables whose last events it waits for.

        A change of schema is stored at once too, since only this process knows of it.
        """
        if self._repository:
            wanted = {*self._wanted(self._repository), *self.schemas.take_changed()}
            if wanted:
                self._archive(self._repository, sorted(wanted), timedelta(0))
        return _LOOK_SECONDS

    def _wanted(self, repository: Repository) -> list[str]:
        """With many tables a round takes seconds anyway, so between runs it looks less often."""
        if time.monotonic() < self._look_at_runs_from:
            return []
        with suppress(MessinaError):  # the next round complains
            if run := read_lock(repository).live:
                return [table for table in self.tables if table in run.events_wanted]
        self._look_at_runs_from = time.monotonic() + idle_pause(len(self.tables))
        return []

    def _archive(self, repository: Repository, tables: list[str], fresh: timedelta) -> list[str]:
        """Return the tables that this process archived. Another host may have had its turn."""
        admin, archived = connect_admin(self._kafka), []
        latest, settings = self._checkpoints.all(), self._live.current
        listed = {name.dotted for name in _archived(settings)}
        with KeptRegistry(self._registry, self._kafka) as registry:

            def catch_up(index: EventIndex) -> bool:
                if index.head.archived_at and now() - index.head.archived_at < fresh:
                    return False
                name = TableName(*index.table.split("."))
                archiver = Archiver(settings, admin, registry, index)
                archiver.note_schemas(seen := self.schemas.seen(name))
                archiver.catch_up(latest, self._stop.is_set)
                self.schemas.forget(name, len(seen))
                return True

            for table in filter(listed.__contains__, tables):
                name = TableName(*table.split("."))
                with log_context.about(name), _logged(f"Archiving the events of {table}"):
                    if self._heads.advance(repository, table, catch_up):
                        archived.append(table)
                if self._stop.is_set():
                    break
        return archived


def idle_pause(tables: int) -> float:
    return min(max(tables / 25, _LOOK_SECONDS), _LONGEST_IDLE_SECONDS)


@contextmanager
def _logged(doing: str) -> Iterator[None]:
    """One table's failure must not hold up the others. The next round tries again."""
    try:
        yield
    except HeadMovedError:
        pass
    except MessinaError as error:
        _log.error("%s: %s", doing, error)
