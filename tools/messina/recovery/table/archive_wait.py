"""Having the archive take the last events now, and not at its next turn."""

from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Head
from messina.clients.scylla.cdc import after_every_write
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline import commands

_PATIENCE_SECONDS, _AUDIT_SECONDS = 60, 900


def usual_lag(settings: Settings) -> timedelta:
    """An archive that is further behind than this has stopped."""
    interval = need(settings.backup, "backup").event_interval
    return timedelta(seconds=2 * interval + settings.capture.confidence_window + _PATIENCE_SECONDS)


def await_events(
    leader: Leader, cluster: Cluster, names: Collection[TableName], until: int | None = None
) -> None:
    """Wait a while for every write so far, and for the audit to reach `until` or the present.

    The plan that follows tells how far they got.
    """
    settings, repository, live = cluster.settings, cluster.repository, read_catalog(cluster.cql)
    listed = {table.name for table in settings.tables if table.is_archived}
    if not (archived := [name for name in names if name in listed]):
        return
    logged = [name for name in archived if (t := live.tables.get(name.dotted)) and t.cdc]
    called, moment = now(), after_every_write(cluster.cql, logged)
    audited = _ask_for_audit(settings, logged, until or moment)

    def is_behind(name: TableName, head: Head) -> bool:
        if head.archived_at and called - head.archived_at > usual_lag(settings):
            return False
        if name not in logged:  # capture will get no further
            return head.archived_at is not None and head.archived_at < called
        return not head.spans or head.spans[-1].end <= moment

    def is_being_audited(name: TableName, head: Head) -> bool:
        is_running = bool(head.spans) and head.spans[-1].end > clock.ago(patience)
        return name in audited and is_running and head.audited.full < (until or moment)

    patience = settings.capture.confidence_window + _PATIENCE_SECONDS
    leader.lock.update(events_wanted=tuple(name.dotted for name in archived))
    for doing, is_awaited, seconds in (
        ("the archive to take the last changes", is_behind, patience),
        ("the audit to find any write that landed late", is_being_audited, _AUDIT_SECONDS),
    ):
        leader.tell(f"Waiting for {doing}")
        waiting = archived
        for _ in attempts(seconds, 0.5):
            heads = ((name, EventIndex.read(repository, name.dotted).head) for name in waiting)
            if not (waiting := [name for name, head in heads if is_awaited(name, head)]):
                break
    leader.lock.update(events_wanted=())


def _ask_for_audit(settings: Settings, names: list[TableName], until: int) -> list[TableName]:
    """Return those for which it was asked. An outage of PostgreSQL stops no restore."""
    with suppress(MessinaError):
        commands.ask_for_audit(settings, names, until)
        return names
    return []
