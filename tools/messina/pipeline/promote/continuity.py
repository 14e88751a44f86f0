"""Noticing that the recorded offsets claim events that never arrived.

PostgreSQL may have gone back in time, a topic may not be the one it was, or Kafka may have deleted
events before the sink had read them.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cached_property

from confluent_kafka.admin import AdminClient

from messina.clients.kafka import names, topics
from messina.clients.kafka.client import NotAuthorizedError, connect_admin
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.groups import Groups
from messina.clients.kafka.names import Names
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError, UnavailableError, playbook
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
    """One for all of a process's threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.names = names.of(settings.kafka)
        self._topic_ids: dict[str, str | None] = {}
        self._topic_ids_due = 0.0

    @cached_property
    def admin(self) -> AdminClient:
        return connect_admin(need(self._settings.kafka, "kafka"))

    def rewind_sink_if_needed(self, db: Connection, name: TableName) -> None:
        """Call before promoting on a new connection: the database cannot go back under an open one.

        A restart looks like a restore, and costs only duplicates.
        """
        if not offsets.may_have_gone_back(db, name):
            return
        with run_lock.run(db, name, nullcontext()):
            if offsets.may_have_gone_back(db, name):
                entry = catalog.read(db, name)
                if not loads.is_compared(db, name):
                    self.require_same_topic(db, name, entry.topic_version)
                    topic = self.names.topic(name, entry.topic_version)
                    self._rewind(db, entry.table, topic, offsets.read(db, name).seen)
                offsets.vouch(db, name)

    def require_same_topic(self, db: Connection, name: TableName, version: int) -> None:
        """Call before moving the watermark."""
        topic, ids = self.names.topic(name, version), self._topic_ids
        known = offsets.read(db, name).topic_id
        if time.monotonic() > self._topic_ids_due or known is None or ids.get(topic) != known:
            ids = self._topic_ids = self._identify(topic, others=ids)
            self._topic_ids_due = time.monotonic() + _TOPIC_IDS_SECONDS
        found = ids[topic]
        if known is None and found:
            offsets.adopt_topic(db, name, version, found)
        elif known != found:
            raise MessinaError(
                f"The topic {topic} was deleted, with any events that the sink had not read",
                f"Run {playbook('recovery.stream')}.",
            )

    def _identify(self, topic: str, others: Iterable[str]) -> dict[str, str | None]:
        """One request serves every table. One that was removed since has lost its ACLs."""
        try:
            return topics.identify_all(self.admin, {topic, *others})
        except NotAuthorizedError:
            return topics.identify_all(self.admin, {topic})

    def _rewind(self, db: Connection, table: Table, topic: str, seen: dict[str, int]) -> None:
        ends = topics.committed_ends(self.admin, topic)
        starts = {partition: seen.get(str(partition), -1) + 1 for partition in ends}
        # A transaction's marker follows the last event.
        if all(end <= starts[partition] + 1 for partition, end in ends.items()):
            return
        _log.warning("PostgreSQL was restarted or restored. Rewinding the sink of %s.", table.name)
        sink = names.sink(table.name)
        with Connect(need(self._settings.connect, "connect")) as connect:
            connect.stop(sink)
            self._move_once_stopped(self.names.sink_group(table.name), topic, starts)
            offsets.disown_staged(db, table, seen)
            connect.resume(sink)

    def _move_once_stopped(self, group: str, topic: str, starts: dict[int, int]) -> None:
        groups = Groups(need(self._settings.kafka, "kafka"))
        for _ in attempts(_STOP_SECONDS, interval=0.5):
            if not groups.has_members(group):
                return groups.move(group, topic, starts)
        raise UnavailableError(f"The sink of {topic} did not stop", "Check Kafka Connect.")


def make_up_for_deleted_events(
    db: Connection, admin: AdminClient, names: Names, name: TableName, topic_version: int
) -> None:
    """Call before moving a watermark that has been still for a while.

    The sink skips what is gone without a word, and its later offsets would hide the hole.
    """
    topic = names.topic(name, topic_version)
    last_deleted = {str(p): first - 1 for p, first in topics.first_offsets(admin, topic).items()}

    def is_whole() -> bool:
        reached = offsets.read(db, name).at_watermark
        # A transaction's marker follows the last event promoted, and may go without loss.
        return all(last <= reached.get(p, -1) + 1 for p, last in last_deleted.items())

    if is_whole():  # as nearly always, so the other writers are not stopped for it
        return
    with run_lock.run(db, name, db.transaction()):
        if (entry := catalog.read(db, name)).topic_version != topic_version or is_whole():
            return
        _log.error(
            "Topic retention passed: Kafka deleted events of %s that may not have been promoted."
            " The table will be read again; its history may lack those changes.",
            name,
        )
        cause = "Kafka deleted events that the sink had not read"
        gaps.record(db, name, entry.complete_until, clock.now(), cause)
        offsets.skip_through(db, name, last_deleted)
