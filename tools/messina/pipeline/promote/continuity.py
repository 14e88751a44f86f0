"""Noticing that the recorded offsets claim events that never arrived.

PostgreSQL may have gone back in time, a topic may not be the one it was, or Kafka may have deleted
events before the sink had read them.
"""

import logging
import time
from contextlib import nullcontext
from functools import cached_property

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import names, records, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.state import catalog, gaps, loads, offsets, run_lock

_STOP_SECONDS = 45
# Far less than it takes to delete a topic, make it again and have capture publish to it.
_TOPIC_IDS_SECONDS = 2.0

_log = logging.getLogger(__name__)


class Continuity:
    """Belongs to one connection, since the database cannot go back under an open one."""

    def __init__(self, settings: Settings, db: Connection) -> None:
        self._settings, self._db = settings, db
        self._names = names.of(settings.kafka)
        self._checked: set[TableName] = set()
        self._topic_ids: dict[str, str | None] = {}
        self._topic_ids_due = 0.0

    @cached_property
    def admin(self) -> AdminClient:
        return connect_admin(need(self._settings.kafka, "kafka"))

    def rewind_sink_if_needed(self, name: TableName) -> None:
        """Call before promoting. A restart looks like a restore, and costs only duplicates."""
        if name in self._checked:
            return
        db = self._db
        with run_lock.run(db, name, nullcontext()):
            if offsets.may_have_gone_back(db, name):
                entry = catalog.read(db, name)
                if not loads.is_compared(db, name):
                    self.require_same_topic(name, entry.topic_version)
                    topic = self._names.topic(name, entry.topic_version)
                    self._rewind(entry.table, topic, offsets.read(db, name).seen)
                offsets.vouch(db, name)
        self._checked.add(name)

    def require_same_topic(self, name: TableName, version: int) -> None:
        """Call before moving the watermark."""
        topic = self._names.topic(name, version)
        known = offsets.read(self._db, name).topic_id
        is_due = time.monotonic() > self._topic_ids_due
        if is_due or known is None or self._topic_ids.get(topic) != known:
            self._topic_ids = topics.identify_all(self.admin, {topic, *self._topic_ids})
            self._topic_ids_due = time.monotonic() + _TOPIC_IDS_SECONDS
        found = self._topic_ids[topic]
        if known is None and found:
            offsets.adopt_topic(self._db, name, version, found)
        elif known != found:
            raise MessinaError(
                f"The topic {topic} was deleted, with any events that the sink had not read",
                "Run messina.stack.recovery.stream.",
            )

    def _rewind(self, table: Table, topic: str, seen: dict[str, int]) -> None:
        ends = topics.committed_ends(self.admin, topic)
        starts = {partition: seen.get(str(partition), -1) + 1 for partition in ends}
        # A transaction's marker follows the last event.
        if all(end <= starts[partition] + 1 for partition, end in ends.items()):
            return
        _log.warning("PostgreSQL was restarted or restored. Rewinding the sink of %s.", table.name)
        sink = names.sink(table.name)
        with Connect(need(self._settings.connect, "connect")) as connect:
            connect.stop(sink)
            self._move_once_stopped(self._names.sink_group(table.name), topic, starts)
            offsets.disown_staged(self._db, table, seen)
            connect.resume(sink)

    def _move_once_stopped(self, group: str, topic: str, starts: dict[int, int]) -> None:
        for _ in attempts(_STOP_SECONDS, interval=0.5):
            if not records.has_members(self.admin, group):
                return records.move_group(self.admin, group, topic, starts)
        raise UnavailableError(f"The sink of {topic} did not stop", "Check Kafka Connect.")


def make_up_for_deleted_events(
    db: Connection, admin: AdminClient, names: Names, name: TableName, topic_version: int
) -> None:
    """Call before moving a watermark that has been still for a while.

    The sink skips what is gone without a word, and its later offsets would hide the hole.
    """
    topic = names.topic(name, topic_version)
    last_deleted = {str(p): first - 1 for p, first in topics.first_offsets(admin, topic).items()}
    with run_lock.run(db, name, db.transaction()):
        if (entry := catalog.read(db, name)).topic_version != topic_version:
            return
        reached = offsets.read(db, name).at_watermark
        # A transaction's marker follows the last event promoted, and may go without loss.
        if all(last <= reached.get(partition, -1) + 1 for partition, last in last_deleted.items()):
            return
        _log.error(
            "Topic retention passed: Kafka deleted events of %s that may not have been promoted."
            " The table will be read again; its history may lack those changes.",
            name,
        )
        cause = "Kafka deleted events that the sink had not read"
        gaps.record(db, name, entry.complete_until, clock.now(), cause)
        offsets.skip_through(db, name, last_deleted)
