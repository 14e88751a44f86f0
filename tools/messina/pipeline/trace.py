"""Following one event from the CDC log through its topic into history."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from messina.clients.kafka import names, records, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.framing import EventDecoder
from messina.clients.kafka.registry import Registry
from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cdc import Generations
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.settings import Settings, need
from messina.core.errors import DataError, InconclusiveError, MessinaError
from messina.core.waiting import Throttle
from messina.model import clock
from messina.model.dead_letter import DeadLetter
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline import evolution
from messina.pipeline.capture.log_reader import LogReader
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog
from messina.pipeline.state.migrate import database

_CLOCK_SKEW = 60 * clock.SECOND
_VERSIONS_SHOWN = 20


@dataclass
class _EventLocation:
    table: TableName
    at: int
    """The event's timestamp."""
    origin: str
    staged: bool = False
    promoted: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)
    versions: int = 0
    letters: list[DeadLetter] = field(default_factory=list)


def _locate(db: Connection, table: Table, event_id: str) -> _EventLocation | None:
    """No index serves this, since every write would pay for it."""
    name, targets = table.name, layout.targets(table)
    its = "WHERE correlation_id = $1::text::uuid"
    places = [
        f"SELECT commit_timestamp, origin, true FROM {layout.stage_table(table)}"
        " WHERE correlation_id = $1::text",
        f"SELECT ts, 'stream', false FROM {layout.deletes_table(name)} {its}",
        *(f"SELECT ts, origin, false FROM {target.journal} {its}" for target in targets),
    ]
    found = db.execute(" UNION ".join(places), [event_id]).fetchall()
    versions = [
        version
        for target in targets
        for version in db.execute(
            f"""SELECT (extract(epoch FROM _valid_from) * 1000000)::bigint, _origin,
                count(*) OVER (), to_json("$version")
            FROM {target.history} AS "$version" WHERE _correlation_id = $1::text::uuid
            LIMIT {_VERSIONS_SHOWN}""",
            [event_id],
        )
    ]
    letters = quarantine.of_event(db, name, event_id)
    lettered = [
        (e["commit_timestamp"], e.get("origin", "stream")) for d in letters if (e := d.event)
    ]
    if not (known := [*found, *versions, *lettered]):
        return None
    at, origin = known[0][:2]
    return _EventLocation(
        name,
        at,
        origin,
        staged=any(staged for *_, staged in found),
        promoted=bool(versions) or not all(staged for *_, staged in found),
        history=[version[3] for version in versions],
        versions=max((version[2] for version in versions), default=0),
        letters=letters,
    )


@dataclass
class Trace:
    correlation_id: str
    table: str
    written_at: datetime
    origin: str
    log: dict[str, Any] | None = None
    topic: dict[str, Any] | None = None
    staged: bool = False
    promoted: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)
    """The first of the versions that it began."""
    versions: int = 0
    dead_letters: list[dict[str, Any]] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)


def trace(settings: Settings, spelling: str, tables: Sequence[TableName], timeout: float) -> Trace:
    try:
        event_id = str(UUID(spelling.strip()))
    except ValueError:
        raise MessinaError(
            f"{spelling!r} is not a correlation id", "Give a UUID, as in _correlation_id."
        ) from None
    deadline = time.monotonic() + timeout
    with database(settings) as db:
        entries = {name: catalog.read(db, name) for name in tables}
        looked = (_locate(db, entry.table, event_id) for entry in entries.values())
        seen, record = next(filter(None, looked), None), None
    if seen is None:
        seen, record = _search_topics(settings, entries, event_id, deadline)
    found = Trace(event_id, str(seen.table), clock.as_datetime(seen.at), seen.origin, topic=record)
    found.staged, found.history, found.versions = seen.staged, seen.history, seen.versions
    found.dead_letters = [
        {"id": d.id, "resolution": d.resolution} | d.describe() for d in seen.letters
    ]
    entry = entries[seen.table]
    settled = entry.complete_until > seen.at and all(d.resolution for d in seen.letters)
    found.promoted = seen.promoted or (settled and not seen.staged and not seen.letters)
    if seen.origin == "stream":
        try:
            found.topic = record or _in_topics(settings, entry, event_id, seen.at, deadline)
        except MessinaError as error:
            found.unreachable.append(f"topic: {error}")
        try:
            found.log = _in_log(settings, entry, seen, event_id)
        except MessinaError as error:
            found.unreachable.append(f"log: {error}")
    return found


def _search_topics(
    settings: Settings,
    entries: dict[TableName, catalog.ReplicatedTable],
    event_id: str,
    deadline: float,
) -> tuple[_EventLocation, dict[str, Any]]:
    """What the sink has yet to stage comes first: it is short, and the likeliest."""
    for whole in (False, True):
        for name, entry in entries.items():
            since = 0 if whole else entry.complete_until
            if record := _in_topics(settings, entry, event_id, since, deadline):
                return _EventLocation(name, record["commit_timestamp"], "stream"), record
    raise DataError(
        f"Neither PostgreSQL nor the topics have an event {event_id}",
        "Check the id. An event that changed nothing is forgotten with the topic's retention.",
    )


def _in_topics(
    settings: Settings, entry: catalog.ReplicatedTable, event_id: str, since: int, deadline: float
) -> dict[str, Any] | None:
    kafka = need(settings.kafka, "kafka")
    admin = connect_admin(kafka)
    with Registry(need(settings.registry, "registry")) as registry:
        for version in range(entry.topic_version, 0, -1):
            topic = names.of(kafka).topic(entry.table.name, version)
            starts = topics.offsets_since(admin, topic, (since - _CLOCK_SKEW) // 1000)
            for record in _until(deadline, topic, records.read(kafka, topic, starts)):
                # The id is an event's first field, so most records need no decoding.
                if event_id.encode() in (record.value() or b"")[:64]:
                    event = EventDecoder(registry, topic).decode(record.value())
                    shown = ("operation", "scope", "primary_key", "commit_timestamp", "captured_at")
                    where = {"topic": topic, "partition": record.partition()}
                    return where | {"offset": record.offset()} | {f: event[f] for f in shown}
    return None


def _until(deadline: float, topic: str, found: Iterator[Any]) -> Iterator[Any]:
    for record in found:
        if time.monotonic() > deadline:
            raise InconclusiveError(
                f"Time ran out while searching {topic}", "Name the table, or raise --timeout."
            )
        yield record


def _in_log(
    settings: Settings, entry: catalog.ReplicatedTable, seen: _EventLocation, event_id: str
) -> dict[str, Any] | None:
    with Cql(need(settings.scylla, "scylla")) as cql:
        table = evolution.read_source(cql, entry)
        reader = LogReader(RawSession(cql), table, Throttle(settings.capture.max_reads_per_second))
        streams = Generations(cql, seen.table).with_stragglers(seen.at).streams
        for stream, written, _, events in reader.writes(streams, seen.at, seen.at + 1):
            if any(event["correlation_id"] == event_id for event in events):
                where = {"table": str(seen.table.cdc_log), "stream_id": f"0x{stream.hex()}"}
                return where | {"time": str(UUID(bytes=written))}
    return None
