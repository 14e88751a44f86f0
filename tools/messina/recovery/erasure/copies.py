"""Where erased data still is, and when each such copy expires."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from messina.backup.repository import restores
from messina.backup.repository.repository import Repository
from messina.clients.kafka import names, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.scylla.cdc import log_ttl, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_relation_names
from messina.config.nodes import is_cql_only
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.state.catalog import ReplicatedTable
from messina.recovery.data_directory import SET_ASIDE_DAYS

_CONNECT_SECONDS = 10
_DAY = 24 * 3600
_IF_DAILY = "if a backup is taken each day, and none is pinned"
_NEVER = "never expires by itself"


@dataclass(frozen=True)
class RemainingCopy:
    place: str
    expires_at: datetime | None
    note: str = ""
    """Says why there is no time, or what the time depends on."""


def find(
    settings: Settings,
    cql: Cql | None,
    tables: Sequence[TableName],
    entries: Sequence[ReplicatedTable],
) -> list[RemainingCopy]:
    """A service that is away gives no time, and does not undo the erasure."""
    found: list[RemainingCopy] = []
    for place, copies in (
        ("ScyllaDB", _in_scylla(settings, cql, tables) if cql else ()),
        ("Kafka", _in_kafka(settings, entries) if entries else ()),
    ):
        try:
            found.extend(copies)
        except MessinaError as error:
            found.append(RemainingCopy(place, None, f"unknown: {error.cause}"))
    found += _in_backups(settings)
    if entries:
        found.append(RemainingCopy("PostgreSQL's WAL and backups", None, "go with their retention"))
    return [*found, _expiring("files that a recovery has set aside", (SET_ASIDE_DAYS + 1) * _DAY)]


def _in_scylla(
    settings: Settings, cql: Cql, tables: Sequence[TableName]
) -> Iterator[RemainingCopy]:
    existing = read_relation_names(cql)
    past = restores.read_all(Repository.open(settings)) if settings.backup else []
    for name in tables:
        if name in existing:
            yield RemainingCopy(f"the SSTables of {name}", None, "go when they are compacted")
            if (cdc := read_cdc_options(cql, name)) and name.cdc_log in existing:
                yield _expiring(f"the CDC log {name.cdc_log}", log_ttl(cdc) or None)
        restored = {record.target for record in past if record.source == name.dotted}
        for copy in sorted(existing - set(tables), key=str):
            if copy.dotted in restored:
                note = f"was restored from {name}: erase it there too, or drop it"
                yield RemainingCopy(f"the table {copy}", None, note)


def _in_kafka(settings: Settings, entries: Sequence[ReplicatedTable]) -> Iterator[RemainingCopy]:
    admin = connect_admin(need(settings.kafka, "kafka"), _CONNECT_SECONDS)
    named, own = names.of(settings.kafka), list[str]()
    for entry in entries:
        table = entry.table.name
        own += [named.topic(table, version) for version in range(1, entry.topic_version + 1)]
        own.append(named.source_topic(table))
    for topic in (*own, *named.dead_letters):
        if topics.describe(admin, topic):
            yield _expiring(f"the Kafka topic {topic}", topics.longest_life(admin, topic))


def _in_backups(settings: Settings) -> Iterator[RemainingCopy]:
    if is_cql_only(settings):
        yield RemainingCopy("ScyllaDB's backups", None, "unknown: ask whoever runs the cluster")
    elif backup := settings.backup:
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
        yield RemainingCopy(
            "ScyllaDB's backups", None, "unknown: this host has no `backup` section"
        )


def _expiring(place: str, seconds: float | None, note: str = "") -> RemainingCopy:
    if seconds is None:
        return RemainingCopy(place, None, _NEVER)
    return RemainingCopy(place, clock.as_datetime(clock.ago(-seconds)).replace(microsecond=0), note)
