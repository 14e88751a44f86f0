"""Having the archive take the last events now, and not at its next turn."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from messina.backup.cluster.leader import Leader
from messina.backup.repository.catalog import CatalogTable
from messina.backup.repository.documents import now
from messina.backup.repository.event_index import EventIndex, Head
from messina.config.settings import Settings, need
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.names import TableName

_PATIENCE_SECONDS = 60


def usual_lag(settings: Settings) -> timedelta:
    """An archive that is further behind than this has stopped."""
    interval = need(settings.backup, "backup").event_interval
    return timedelta(seconds=2 * interval + settings.capture.confidence_window + _PATIENCE_SECONDS)


def await_events(
    leader: Leader,
    settings: Settings,
    names: Collection[TableName],
    live: Mapping[str, CatalogTable],
) -> None:
    """Wait a while for every write so far. The plan that follows tells how far the archive got."""
    moment, repository = now(), leader.lock.repository
    logged = {table.name.dotted for table in settings.tables if table.is_archived}

    def is_awaited(table: str, head: Head) -> bool:
        if head.archived_at and moment - head.archived_at > usual_lag(settings):
            return False
        if table not in live or not live[table].cdc:  # capture will get no further
            return head.archived_at is not None and head.archived_at < moment
        return not head.spans or head.spans[-1].end <= clock.from_datetime(moment)

    if not (waiting := [name.dotted for name in names if name.dotted in logged]):
        return
    leader.tell("Waiting for the archive to take the last changes")
    leader.lock.update(events_wanted=tuple(waiting))
    for _ in attempts(settings.capture.confidence_window + _PATIENCE_SECONDS, 0.5):
        waiting = [t for t in waiting if is_awaited(t, EventIndex.read(repository, t).head)]
        if not waiting:
            break
    leader.lock.update(events_wanted=())
