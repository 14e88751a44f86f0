"""What all the slices in one capture process share."""

from collections.abc import Callable
from functools import cached_property
from threading import Event as Flag
from threading import Lock, Semaphore

from confluent_kafka.admin import AdminClient

from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import connect_admin
from messina.clients.postgres.connection import Connection, connect
from messina.clients.scylla.raw import SharedSource
from messina.config.settings import Settings, need
from messina.core.waiting import Throttle
from messina.model.names import TableName
from messina.pipeline.state import control, migrate
from messina.pipeline.state.control import TableControl
from messina.pipeline.state.row import NotRegisteredError

# Memory goes to pages and to the producers' buffers, so this bounds it for any number of tables.
_SLICES_AT_ONCE = 3
_AUDITS_AT_ONCE = 3
_CONTROL_SECONDS = 0.5


class Shared:
    def __init__(self, settings: Settings, source: SharedSource) -> None:
        self.settings = settings
        self.postgres = need(settings.postgres, "postgres")
        self.kafka = need(settings.kafka, "kafka")
        self.checkpoints = LatestCheckpoints(self.kafka)
        self.source = source
        self.throttle = Throttle(settings.capture.max_reads_per_second)
        self.turns = Semaphore(_SLICES_AT_ONCE)
        self.audit_turns = Semaphore(_AUDITS_AT_ONCE), Semaphore(_AUDITS_AT_ONCE)
        """For new tallies, and for old ones."""
        self._controls: dict[str, TableControl] = {}
        self._reading = Lock()

    @cached_property
    def admin(self) -> AdminClient:
        return connect_admin(self.kafka)

    def control_of(self, name: TableName) -> TableControl:
        """The last that were read: capture goes on while PostgreSQL is away."""
        if name.dotted not in self._controls:
            with migrate.database(self.settings) as db:
                self.read_controls(db)
        if found := self._controls.get(name.dotted):
            return found
        raise NotRegisteredError(name)

    def read_controls(self, db: Connection) -> None:
        with self._reading:
            self._controls = control.read_controls(db)

    def follow_controls(self, on_progress: Callable[[], None], stop: Flag) -> None:
        with connect(self.postgres) as db:
            while not stop.wait(_CONTROL_SECONDS):
                self.read_controls(db)
                on_progress()
