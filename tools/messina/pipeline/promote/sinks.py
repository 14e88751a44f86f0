"""Restarting a table's failed or stuck connector tasks, which Connect never does by itself."""

import time
from functools import cached_property

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import names, records
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.connect import Connect
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import TableName
from messina.pipeline.promote import unreadable

_LOOK_SECONDS = 30.0
_ABSENCES = 3  # a task that is starting, or whose broker is, has joined long before


class Healer:
    def __init__(self, settings: Settings, connect: Connect) -> None:
        self._settings, self._connect = settings, connect
        self._looks: dict[TableName, tuple[float, int]] = {}

    def turn(self, table: TableName) -> bool:
        """Restart what needs it, and raise the cause unless that is dealt with."""
        self._heal_sink(table)
        if self._settings.table(table).capture == "connector":
            source = self._connect.status(names.source(table))
            if source and source.failures:
                self._connect.restart_failed(names.source(table))
                raise MessinaError(f"The connector failed and was restarted: {source.failures[0]}")
        return False

    def _heal_sink(self, table: TableName) -> None:
        name = names.sink(table)
        status = self._connect.status(name)
        if status is None:
            raise MessinaError(f"Connect has no connector {name}", "Run site.yml --tags tables.")
        if status.running and not self._is_stuck(table):
            return
        self._looks.pop(table, None)
        if status.running:
            self._connect.restart(name)
            raise MessinaError(
                "The sink stopped reading its topic and was restarted",
                "If that happens again, restart the registry.",
            )
        if status.failures:
            dealt_with = unreadable.set_aside(self._settings, table)
            self._connect.restart_failed(name)
            if not dealt_with:
                raise MessinaError(f"The sink failed and was restarted: {status.failures[0]}")

    def _is_stuck(self, table: TableName) -> bool:
        """A task that hangs stays RUNNING, but leaves its group after max.poll.interval.ms."""
        due, absences = self._looks.setdefault(table, (time.monotonic() + _LOOK_SECONDS, 0))
        if time.monotonic() > due:
            absences = absences + 1 if self._is_absent(table) else 0
            self._looks[table] = time.monotonic() + _LOOK_SECONDS, absences
        return absences >= _ABSENCES

    def _is_absent(self, table: TableName) -> bool:
        group = names.of(self._settings.kafka).sink_group(table)
        try:
            return not records.has_members(self._admin, group)
        except UnavailableError:  # no fault of the sink's, and capture reports it
            return False

    @cached_property
    def _admin(self) -> AdminClient:
        return connect_admin(need(self._settings.kafka, "kafka"))
