"""Asking every service at once, and keeping what each said or why it did not."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from messina.backup.unfinished import UnfinishedRestore
from messina.clients.kafka.registry import Registry
from messina.config.nodes import takes_backups
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.health.readings import backups, host, replicas
from messina.health.readings.backups import Backups
from messina.health.readings.poller import Poller
from messina.health.readings.replicas import Replicas
from messina.health.readings.stream import Connectors, Stream, StreamReader, read_connectors
from messina.model.names import TableName
from messina.model.patterns import Patterns, parse_patterns
from messina.pipeline.commands import find_stopped

T = TypeVar("T")
PATIENCE_SECONDS = 15
SERVICES = {
    "postgres": "PostgreSQL",
    "kafka": "Kafka",
    "registry": "The Schema Registry",
    "connect": "Kafka Connect",
    "backup": "The backup repository",
}
"""By their sections of the configuration."""
PIPELINE = ("postgres", "kafka", "registry", "connect")
EVERYTHING = (*SERVICES, "exporters", "restores")
_SECONDS_FOR_EXTRAS = 5


@dataclass(frozen=True)
class Status:
    """A part is None if it was not asked for, is not set up, or is among the failures."""

    replicas: Replicas | None
    stream: Stream | None
    connectors: Connectors | None
    backups: Backups | None
    failures: dict[str, MessinaError | None]
    """For each service that was asked."""
    hosts: dict[str, host.Host | MessinaError] = field(default_factory=dict)
    restores: list[UnfinishedRestore] = field(default_factory=list)
    unprotected: list[TableName] = field(default_factory=list)
    """The tables that no backup holds. It has unlisted ones only if ScyllaDB answered.

    Of those that are left out on purpose, it has the ones whose events are archived.
    """


def choose(settings: Settings, spelling: str | None) -> tuple[Sequence[TableSettings], Patterns]:
    """The listed tables that a command line chooses, and what chooses among the stopped ones."""
    listed = () if find_stopped(settings, spelling) else settings.select_tables(spelling)
    return listed, parse_patterns(spelling) if spelling else Patterns()


class StatusReader:
    def __init__(
        self,
        settings: Settings,
        tables: Sequence[TableSettings],
        sections: Sequence[str],
        stopped: Patterns | None = None,
    ) -> None:
        self.settings = settings
        reads: dict[str, Callable[[], Any]] = {}
        if settings.postgres:
            reads["postgres"] = partial(replicas.read, settings, [t.name for t in tables], stopped)
        if settings.kafka:
            reads["kafka"] = StreamReader(settings.kafka, tables).read
        if settings.registry:
            reads["registry"] = partial(ask_registry, settings)
        if settings.connect:
            reads["connect"] = partial(read_connectors, settings.connect, tables)
        if settings.backup:
            read = backups.read if takes_backups(settings) else backups.ask_store
            reads["backup"] = partial(read, settings)
        self._services = {
            s: Poller(SERVICES[s], read) for s, read in reads.items() if s in sections
        }
        self._tables = [table.name for table in tables]
        self._archived = [table.name for table in tables if table.is_archived]
        self._restores = self._source = None
        if settings.backup and "restores" in sections:
            self._restores = Poller("restores", partial(backups.read_unfinished, settings))
        if settings.scylla and takes_backups(settings) and "backup" in self._services:
            self._source = Poller("ScyllaDB", partial(backups.read_source_tables, settings.scylla))
        self._hosts = []
        if (exporters := settings.exporters) and "exporters" in sections:
            self._hosts = [Poller(n, partial(host.fetch, exporters, n)) for n in exporters.urls]

    def ask(self) -> None:
        for source in (*self._services.values(), *self._hosts, self._restores, self._source):
            if source:
                source.ask()

    def status(self, deadline: float) -> Status:
        answers = {name: source.answer(deadline) for name, source in self._services.items()}
        failures = {n: a if isinstance(a, MessinaError) else None for n, a in answers.items()}
        given: dict[str, Any] = {n: a for n, a in answers.items() if not failures[n]}
        restores, unprotected = self._unfinished_restores(deadline, failures), []
        if found := given.get("backup"):
            tables = dict.fromkeys([*self._tables, *_if_answered(self._source, deadline)])
            omitted = left_out(found)
            unprotected = [
                name
                for name in tables
                if (
                    name in self._archived
                    if name.dotted in omitted
                    else name.dotted not in found.held
                )
            ]
        return Status(
            replicas=given.get("postgres"),
            stream=given.get("kafka"),
            connectors=given.get("connect"),
            backups=given.get("backup"),
            failures=failures,
            hosts={source.name: source.answer(deadline) for source in self._hosts},
            restores=restores,
            unprotected=unprotected,
        )

    def _unfinished_restores(
        self, deadline: float, failures: dict[str, MessinaError | None]
    ) -> list[UnfinishedRestore]:
        if "backup" not in self._services:
            named = set(map(str, self._tables))
            return [r for r in _if_answered(self._restores, deadline) if r.table in named]
        found = self._restores.answer(deadline) if self._restores else []
        if isinstance(found, MessinaError):
            failures["backup"] = failures["backup"] or found
            return []
        return found

    def last_known(self, section: str) -> tuple[Any, float] | None:
        """The service's last good answer, and its age in seconds."""
        source = self._services.get(section)
        if source is None or (known := source.last_good) is None:
            return None
        return known[1], time.monotonic() - known[0]

    def read(self) -> Status:
        self.ask()
        return self.status(time.monotonic() + PATIENCE_SECONDS)


def left_out(found: Backups) -> list[str]:
    """The tables that the cluster's newest backup was not to hold."""
    return list((found.newest or {}).get("left_out", ()))


def _if_answered(source: Poller[list[T]] | None, deadline: float) -> list[T]:
    """For what only adds to the picture, so that its silence is no failure."""
    found = source.answer(min(deadline, time.monotonic() + _SECONDS_FOR_EXTRAS)) if source else []
    return [] if isinstance(found, MessinaError) else found


def ask_registry(settings: Settings) -> None:
    """With a question that takes it to its database."""
    with Registry(need(settings.registry, "registry")) as registry:
        registry.latest("messina-health-check")
