"""Getting the pipeline going again after the loss of Kafka or PostgreSQL."""

from datetime import datetime

from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.clients.kafka import names, topics
from messina.clients.kafka.checkpoints import LatestCheckpoints
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.events import SlicePublisher
from messina.clients.kafka.groups import Groups
from messina.config.nodes import takes_backups
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import InconclusiveError
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.checkpoint import Checkpoint
from messina.model.names import TableName
from messina.pipeline import commands
from messina.pipeline.state import catalog, gaps, offsets
from messina.pipeline.state.catalog import ReplicatedTable
from messina.pipeline.state.migrate import database


def describe_watermarks(settings: Settings) -> list[str]:
    """It needs no Kafka, so it can be shown before that is rebuilt."""
    with database(settings) as db:
        entries = [catalog.find(db, t.name) for t in settings.tables if not t.is_compared]
    return [
        f"{entry.table.name} is complete until {_complete_until(entry)}"
        + (
            "."
            if _log_reaches(entry)
            else ", and its CDC log has expired: the table will be read again."
        )
        for entry in entries
        if entry
    ]


def restart_lost_topics(settings: Settings) -> list[str]:
    """Send capture back to the watermark. Call with capture, promote and Connect stopped."""
    kafka = need(settings.kafka, "kafka")
    admin, named, summary = connect_admin(kafka), names.of(kafka), []
    stored = LatestCheckpoints(kafka).all() if topics.identify(admin, named.checkpoints) else {}
    with database(settings) as db:
        offsets.require_recovered(db)
        for table in settings.tables:
            if table.is_compared or not (entry := catalog.find(db, table.name)):
                continue
            topic = named.topic(table.name, entry.topic_version)
            topic_id, position = topics.identify(admin, topic), offsets.read(db, table.name)
            ends = topics.committed_ends(admin, topic) if topic_id else {}
            known = [position.seen, *(at.offsets for at in _checkpoints_of(table, entry, stored))]
            went_back = any(last >= ends.get(int(p), 0) for at in known for p, last in at.items())
            if topic_id and position.topic_id in (None, topic_id) and not went_back:
                continue
            # Checkpoints that outlived the topic are ahead of what PostgreSQL has.
            for part in table.all_slices if stored else ():
                SlicePublisher(kafka, part).commit(entry.starting_checkpoint)
            if ends:
                Groups(kafka).move(named.sink_group(table.name), topic, ends)
            # Last, since it is what makes a rerun pass the table by.
            offsets.start_at(db, entry.table, {str(p): end - 1 for p, end in ends.items()})
            summary.append(f"Capture of {table.name} restarts from {_complete_until(entry)}.")
    return summary


def catch_up(settings: Settings, began: datetime, seconds: float) -> list[str]:
    """Wait for every table that can move, and say what a recovery since `began` left out."""
    moving = _moving(settings)
    held = [table.name for table in settings.tables if table.name not in moving]
    after = commands.wait(settings, moving, seconds)
    with database(settings) as db:
        found = gaps.open_since(db, began)
    return [
        f"{len(moving)} table(s) caught up, with {len(found)} gap(s) in history.",
        *(f"{gap}." for gap in found),
        *(f"{name} is paused or blocked, and catches up afterwards." for name in held),
        *(f"{t.table} has events set aside: see `messina dlq list`." for t in after if t.set_aside),
    ]


def await_archive(settings: Settings, seconds: float) -> list[str]:
    """Return once a backup that begins now can be replayed from."""
    logged = [name for name in _moving(settings) if settings.table(name).is_archived]
    if not (takes_backups(settings) and logged):
        return []
    repository, moment = Repository.open(settings), clock.now()

    def is_archiving(name: TableName) -> bool:
        head = EventIndex.read(repository, name.dotted).head
        lead = clock.now() - head.confidence_window
        return any(span.start < lead and span.end >= moment for span in head.spans)

    for _ in attempts(seconds, interval=2):
        if not (logged := [name for name in logged if not is_archiving(name)]):
            return ["Events are being archived again."]
    raise InconclusiveError(
        f"The replica is back, but the events of {logged[0]} are not being archived",
        "See `journalctl -u messina-archive`, and take a backup once events are being archived"
        " again.",
    )


def _moving(settings: Settings) -> list[TableName]:
    tables = [table.name for table in settings.tables]
    found = zip(tables, commands.status(settings, tables), strict=True)
    return [name for name, status in found if not (status.paused_at or status.blocked)]


def _checkpoints_of(
    table: TableSettings, entry: ReplicatedTable, stored: dict[str, Checkpoint]
) -> list[Checkpoint]:
    found = (stored.get(str(part)) for part in table.all_slices)
    return [at for at in found if at and at.topic_version == entry.topic_version]


def _complete_until(entry: ReplicatedTable) -> str:
    return clock.as_datetime(entry.complete_until).isoformat(timespec="seconds")


def _log_reaches(entry: ReplicatedTable) -> bool:
    return not entry.log_ttl or entry.complete_until > clock.ago(entry.log_ttl)
