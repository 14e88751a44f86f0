"""Knowing, through every change of a table, how to read its log and where its events go."""

import logging
import time
from uuid import UUID

from messina.clients.kafka import names
from messina.clients.kafka.framing import EventEncoder
from messina.clients.kafka.kept_registry import KeptRegistry
from messina.clients.kafka.registry import IncompatibleSchemaError
from messina.clients.postgres.connection import Connection, connect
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
from messina.pipeline.state import catalog, control, gaps, migrate, offsets

REFUSALS = (SchemaEvolutionError, NotReplicableError, IncompatibleSchemaError)
_RETRY_REFUSAL_SECONDS, _RETRY_READERS_SECONDS = 5.0, 15.0

_log = logging.getLogger(__name__)


class LogIncompleteError(MessinaError):
    """The table takes writes that its log does not show in full."""


class Follower:
    """Its public attributes hold from one `refresh` to the next."""

    table: Table
    reader: LogReader
    generations: Generations
    log_ttl: int = 0
    truncations: list[int]
    route: EventEncoder | MessinaError
    """How to encode the table's events, or why they must go to the dead letters."""
    _entry: catalog.ReplicatedTable
    _incarnation: str

    def __init__(self, shared: Shared, name: TableName) -> None:
        self._shared = shared
        self._name = name
        # When another datacenter is cut off, the audit makes up what the local one lacks.
        self.session = shared.source.session().at("QUORUM", or_else="LOCAL_QUORUM")
        self._schema_version: UUID | None = None
        self._retry_at: float | None = None

    @property
    def topic_version(self) -> int:
        return self._entry.topic_version

    @property
    def topic(self) -> str:
        return names.of(self._shared.kafka).topic(self._name, self.topic_version)

    def refresh(self) -> None:
        survey = self._shared.source.survey()  # first, since it chooses the node to ask
        self._follow_schema()
        self.truncations = survey.truncations(self.table.id)

    def _follow_schema(self) -> None:
        cql = self.session.cql
        version, first = read_schema_version(cql), self._schema_version is None
        reroute = first or self._route_is_stale()
        if version == self._schema_version and not reroute:
            return
        changed = first or evolution.read_source(cql, self._entry) != self.table
        if changed or reroute:
            before = None if first else self.table
            self._route()
            changed = self.table != before
        ttl_before = self.log_ttl
        self._read_options()
        if changed or self.log_ttl != ttl_before:
            self.reader = LogReader(self.session, self.table, self._shared.throttle, self.log_ttl)
            self.generations = Generations(cql, self._name)
        self._schema_version = version

    def _route_is_stale(self) -> bool:
        if self._retry_at is not None:
            return time.monotonic() > self._retry_at
        told = self._shared.control_of(self._name)
        # A PostgreSQL that went back in time may lack a column, and the registry a schema.
        return told.topic_version > self.topic_version or told.incarnation != self._incarnation

    def _route(self) -> None:
        with migrate.database(self._shared.settings) as db:
            self._incarnation = offsets.incarnation(db)
            entry = self._entry = catalog.read(db, self._name)
            try:
                self.table = self._follow_in_postgres(db)
                self._entry = catalog.read(db, self._name)  # it may have been migrated meanwhile
                settings = need(self._shared.settings.registry, "registry")
                with KeptRegistry(settings, self._shared.kafka) as registry:
                    self.route = EventEncoder(registry, self.topic, self.table)
            except REFUSALS as refusal:
                self.table, self.route = evolution.read_source(self.session.cql, entry), refusal
                self._retry_at = time.monotonic() + _RETRY_REFUSAL_SECONDS
            if entry.blocked and isinstance(self.route, EventEncoder):
                control.unblock(db, self._name)
            self._shared.read_controls(db)  # following may have found a truncation

    def _follow_in_postgres(self, db: Connection) -> Table:
        """Before any event has a new column, since the sink stops at a field that has none."""
        table, is_followed = evolution.follow_or_run_ahead(db, self.session.cql, self._name)
        self._retry_at = None if is_followed else time.monotonic() + _RETRY_READERS_SECONDS
        if not is_followed:
            _log.warning(
                "A long query keeps %s from being altered in PostgreSQL; pg_stat_activity shows"
                " the query. The replica waits for that query to end, while Kafka and the archive"
                " go on.",
                self._name,
            )
        return table

    def _read_options(self) -> None:
        options = read_cdc_options(self.session.cql, self._name) or {}
        if not logs_everything(options):
            with connect(self._shared.postgres) as db:
                gaps.record_unlogged(db, self._name, gaps.CDC_OFF)
            raise LogIncompleteError(
                f"CDC is off on {self._name}, or logs keys only",
                f"`messina doctor {self._name}` says whether a restore has yet to switch CDC on.",
            )
        self.log_ttl = log_ttl(options)
