"""Knowing, through every change of a table, how to read its log and where its events go."""

import time
from uuid import UUID

from messina.clients.kafka import names
from messina.clients.kafka.framing import EventEncoder
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.clients.kafka.registry import IncompatibleSchemaError
from messina.clients.postgres.connection import connect
from messina.clients.scylla.cdc import Generations, log_ttl, logs_everything, read_cdc_options
from messina.clients.scylla.schema import read_schema_version
from messina.config.settings import need
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline import evolution
from messina.pipeline.capture.log_reader import LogReader
from messina.pipeline.capture.shared import Shared
from messina.pipeline.evolution import SchemaEvolutionError
from messina.pipeline.schema.limits import NotReplicableError
from messina.pipeline.state import backfills, catalog, control, migrate, offsets

REFUSALS = (SchemaEvolutionError, NotReplicableError, IncompatibleSchemaError)
_RETRY_REFUSAL_SECONDS = 5.0


class LogIncompleteError(MessinaError):
    """The table takes writes that its log does not show in full."""


class Follower:
    """Its public attributes hold from one `refresh` to the next."""

    table: Table
    reader: LogReader
    generations: Generations
    log_ttl: int
    route: EventEncoder | MessinaError
    """How to encode the table's events, or why they must go to the dead letters."""
    _entry: catalog.ReplicatedTable
    _incarnation: str

    def __init__(self, shared: Shared, name: TableName) -> None:
        self._shared = shared
        self._name = name
        self._session = shared.source.session()
        self._schema_version: UUID | None = None
        self._retry_at = 0.0

    @property
    def topic_version(self) -> int:
        return self._entry.topic_version

    @property
    def topic(self) -> str:
        return names.of(self._shared.kafka).topic(self._name, self.topic_version)

    def refresh(self) -> None:
        cql = self._session.cql
        version, first = read_schema_version(cql), self._schema_version is None
        reroute = first or self._route_is_stale()
        if version == self._schema_version and not reroute:
            return
        changed = first or evolution.read_source(cql, self._entry) != self.table
        if changed or reroute:
            before = None if first else self.table
            self._route()
            changed = self.table != before
        self._read_options()
        if changed:
            self.reader = LogReader(self._session, self.table, self._shared.throttle)
            self.generations = Generations(cql, self._name)
        self._schema_version = version

    def _route_is_stale(self) -> bool:
        if isinstance(self.route, MessinaError):
            return time.monotonic() > self._retry_at
        told = self._shared.control_of(self._name)
        # A PostgreSQL that went back in time may lack a column, and the registry a schema.
        return told.topic_version > self.topic_version or told.incarnation != self._incarnation

    def _route(self) -> None:
        with migrate.database(self._shared.settings) as db:
            self._incarnation = offsets.incarnation(db)
            entry = self._entry = catalog.read(db, self._name)
            try:
                # The stage first: the sink fails on a field that has no column.
                self.table = evolution.follow(db, self._session.cql, self._name)
                self._entry = catalog.read(db, self._name)  # it may have been migrated meanwhile
                settings = need(self._shared.settings.registry, "registry")
                with KeptRegistry(settings, self._shared.kafka) as registry:
                    self.route = EventEncoder(registry, self.topic, self.table)
            except REFUSALS as refusal:
                self.table, self.route = evolution.read_source(self._session.cql, entry), refusal
                self._retry_at = time.monotonic() + _RETRY_REFUSAL_SECONDS
            if entry.blocked and isinstance(self.route, EventEncoder):
                control.unblock(db, self._name)
            self._shared.read_controls(db)  # following may have found a truncation

    def _read_options(self) -> None:
        options = read_cdc_options(self._session.cql, self._name) or {}
        if not logs_everything(options):
            with connect(self._shared.postgres) as db:
                backfills.request_resync(db, self._name, "CDC was off")
            raise LogIncompleteError(
                f"CDC is off on {self._name}, or logs keys only",
                "Unless a restore is running, site.yml --tags tables switches it on; the table is"
                " then read again.",
            )
        self.log_ttl = log_ttl(options)
