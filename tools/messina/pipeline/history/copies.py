"""Where an erased key still is outside PostgreSQL's tables, and until when."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from messina.clients.kafka import names, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.scylla.cdc import log_ttl, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.key_text import Key
from messina.model.names import quote
from messina.pipeline.state.catalog import Entry

_CONNECT_SECONDS = 10
_DAY = 24 * 3600
_IF_DAILY = "if a backup is taken each day, and none is pinned"
_NEVER = "never expires by itself"


@dataclass(frozen=True)
class Copy:
    place: str
    expires_at: datetime | None
    note: str = ""
    """Says why there is no time, or what the time depends on."""


def find(settings: Settings, entry: Entry, key: Key) -> list[Copy]:
    """A service that is away gives no time, and does not undo the erasure."""
    found: list[Copy] = []
    for place, copies in (
        ("ScyllaDB", _in_scylla(settings, entry, key)),
        ("Kafka", _in_kafka(settings, entry)),
    ):
        try:
            found.extend(copies)
        except MessinaError as error:
            found.append(Copy(place, None, f"unknown: {error.cause}"))
    return [*found, *_in_backups(settings)]


def _in_scylla(settings: Settings, entry: Entry, key: Key) -> Iterator[Copy]:
    name = entry.table.name
    with Cql(need(settings.scylla, "scylla")) as cql:
        where = " AND ".join(f"{quote(column.name)} = ?" for column in key)
        first = quote(next(iter(key)).name)
        query = RawSession(cql).prepare(f"SELECT {first} FROM {name.cql} WHERE {where} LIMIT 1", 1)
        if any(query.pages(list(key.values()))):
            hint = "still has it: delete it there and erase again, or a repair brings it back"
            yield Copy(f"the source table {name}", None, hint)
        seconds = log_ttl(read_cdc_options(cql, name) or {})
    if not settings.table(name).is_compared:
        yield _expiring(f"the CDC log {name.cdc_log}", seconds or None)


def _in_kafka(settings: Settings, entry: Entry) -> Iterator[Copy]:
    admin = connect_admin(need(settings.kafka, "kafka"), _CONNECT_SECONDS)
    named, table = names.of(settings.kafka), entry.table.name
    own = [named.topic(table, version) for version in range(1, entry.topic_version + 1)]
    for topic in (*own, named.source_topic(table), *named.dead_letters):
        if topics.describe(admin, topic):
            yield _expiring(f"the Kafka topic {topic}", topics.longest_life(admin, topic))


def _in_backups(settings: Settings) -> Iterator[Copy]:
    if backup := settings.backup:
        yield _expiring("snapshots on the ScyllaDB nodes", backup.local_retention)
        tiers = backup.keep_daily, 7 * backup.keep_weekly, 31 * backup.keep_monthly
        # The first backup of the next period must have been taken, too.
        kept = max(backup.keep_all, _DAY * max(*tiers, backup.keep_at_least)) + _DAY
        for store in filter(None, (backup, settings.backup_copy)):
            place = f"the backups and archived events in {store.repository}"
            yield _expiring(place, max(kept, store.lock_duration or 0) + _DAY, _IF_DAILY)
        if months := backup.archive_months:
            yield _expiring("the monthly archives", (months + 1) * 31 * _DAY, _IF_DAILY)
    else:
        yield Copy("ScyllaDB's backups", None, "unknown: this host has no `backup` section")
    yield Copy("PostgreSQL's dead rows, WAL and backups", None, "go with VACUUM and your retention")


def _expiring(place: str, seconds: float | None, note: str = "") -> Copy:
    if seconds is None:
        return Copy(place, None, _NEVER)
    return Copy(place, clock.as_datetime(clock.ago(-seconds)).replace(microsecond=0), note)
