"""The service that archives each replicated table's events, about every minute.

It needs neither PostgreSQL nor ScyllaDB, so it goes on through the loss of either.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event as Flag

from messina.backup.cluster.lock import read_lock
from messina.backup.copying import copy_events
from messina.backup.events.archiver import Archiver
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, HeadMovedError
from messina.backup.repository.repository import Repository
from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.config.settings import Settings, need
from messina.core import log_context
from messina.core.errors import MessinaError
from messina.model.names import TableName

_LOOK_SECONDS = 1.0

_log = logging.getLogger(__name__)


def serve(settings: Settings, stop: Flag) -> None:
    interval = need(settings.backup, "backup").event_interval
    checkpoints = LatestCheckpoints(need(settings.kafka, "kafka"))
    need(settings.registry, "registry")
    tables = [table.name.dotted for table in settings.tables if table.is_archived]
    repository = copy = None
    while not stop.is_set():
        began = time.monotonic()
        with _logged("Archiving events"):
            if tables:
                repository = repository or Repository.open(settings)
                archived = _archive(settings, repository, checkpoints, tables, stop, interval / 2)
                if settings.backup_copy and not stop.is_set():
                    copy = copy or Repository.open(settings, copy=True)
                    copy.keyring.share_key_of(repository.keyring)
                    for table in archived:
                        with _logged(f"Copying the events of {table}"):
                            copy_events(repository, copy, table)
        while not stop.wait(_LOOK_SECONDS) and time.monotonic() < began + interval:
            if repository and (wanted := _wanted(repository, tables)):
                with _logged("Archiving events for a restore"):
                    _archive(settings, repository, checkpoints, wanted, stop, 0)


def _wanted(repository: Repository, tables: list[str]) -> list[str]:
    with suppress(MessinaError):  # the next round complains
        if run := read_lock(repository).live:
            return [table for table in tables if table in run.events_wanted]
    return []


def _archive(
    settings: Settings,
    repository: Repository,
    checkpoints: LatestCheckpoints,
    tables: list[str],
    stop: Flag,
    fresh_seconds: float,
) -> list[str]:
    """Return the tables that this process archived. Another host may have had its turn."""
    fresh = timedelta(seconds=fresh_seconds)
    kafka = need(settings.kafka, "kafka")
    admin, archived = connect_admin(kafka), []
    latest = checkpoints.all()
    with KeptRegistry(need(settings.registry, "registry"), kafka) as registry:
        for table in tables:
            with (
                log_context.about(TableName(*table.split("."))),
                _logged(f"Archiving the events of {table}"),
            ):
                index = EventIndex.read(repository, table)
                if not (index.head.archived_at and now() - index.head.archived_at < fresh):
                    Archiver(settings, admin, registry, index).catch_up(latest, stop.is_set)
                    archived.append(table)
            if stop.is_set():
                break
    return archived


@contextmanager
def _logged(doing: str) -> Iterator[None]:
    """The next round tries again."""
    try:
        yield
    except HeadMovedError:
        pass
    except MessinaError as error:
        _log.error("%s: %s", doing, error)
