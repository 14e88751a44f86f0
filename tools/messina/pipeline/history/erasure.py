"""Removing one key from every PostgreSQL table that Messina owns, and saying where else it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import psycopg

from messina.clients.kafka import names, topics
from messina.clients.kafka.client import connect_admin
from messina.clients.kafka.framing import partition_record_key
from messina.clients.postgres.connection import Connection, value
from messina.clients.scylla.cdc import log_ttl, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.key_text import Key, row_key_prefix
from messina.model.names import TableName, quote
from messina.model.row_keys import AFTER_ALL
from messina.model.table import Table
from messina.pipeline.history.key_filter import KeyFilter
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, erasures, event_log, history
from messina.pipeline.state.catalog import ReplicatedTable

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


def find_copies(settings: Settings, entry: ReplicatedTable, key: Key) -> list[RemainingCopy]:
    """A service that is away gives no time, and does not undo the erasure."""
    found: list[RemainingCopy] = []
    for place, copies in (
        ("ScyllaDB", _in_scylla(settings, entry, key)),
        ("Kafka", _in_kafka(settings, entry)),
    ):
        try:
            found.extend(copies)
        except MessinaError as error:
            found.append(RemainingCopy(place, None, f"unknown: {error.cause}"))
    return [*found, *_in_backups(settings)]


def _in_scylla(settings: Settings, entry: ReplicatedTable, key: Key) -> Iterator[RemainingCopy]:
    name = entry.table.name
    with Cql(need(settings.scylla, "scylla")) as cql:
        where = " AND ".join(f"{quote(column.name)} = ?" for column in key)
        first = quote(next(iter(key)).name)
        query = RawSession(cql).prepare(f"SELECT {first} FROM {name.cql} WHERE {where} LIMIT 1", 1)
        if any(query.pages(list(key.values()))):
            hint = "still has it: delete it there and erase again, or a repair brings it back"
            yield RemainingCopy(f"the source table {name}", None, hint)
        seconds = log_ttl(read_cdc_options(cql, name) or {})
    if not settings.table(name).is_compared:
        yield _expiring(f"the CDC log {name.cdc_log}", seconds or None)


def _in_kafka(settings: Settings, entry: ReplicatedTable) -> Iterator[RemainingCopy]:
    admin = connect_admin(need(settings.kafka, "kafka"), _CONNECT_SECONDS)
    named, table = names.of(settings.kafka), entry.table.name
    own = [named.topic(table, version) for version in range(1, entry.topic_version + 1)]
    for topic in (*own, named.source_topic(table), *named.dead_letters):
        if topics.describe(admin, topic):
            yield _expiring(f"the Kafka topic {topic}", topics.longest_life(admin, topic))


def _in_backups(settings: Settings) -> Iterator[RemainingCopy]:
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
        yield RemainingCopy(
            "ScyllaDB's backups", None, "unknown: this host has no `backup` section"
        )
    yield RemainingCopy(
        "PostgreSQL's dead rows, WAL and backups", None, "go with VACUUM and your retention"
    )


def _expiring(place: str, seconds: float | None, note: str = "") -> RemainingCopy:
    if seconds is None:
        return RemainingCopy(place, None, _NEVER)
    return RemainingCopy(place, clock.as_datetime(clock.ago(-seconds)).replace(microsecond=0), note)


@dataclass(frozen=True)
class Erased:
    rows: dict[str, int]
    """By the table that they were in."""
    not_searched: list[str]
    """Tables from before a change of primary key, which this key does not fit."""


def erase(db: Connection, name: TableName, key: Key) -> Erased:
    with event_log.batch(db, name, "erase") as batch:
        catalog.lock(db, name)
        entry = catalog.read(db, name)
        eraser = _Eraser(db, entry.table, key)
        eraser.record()
        for target in layout.targets(entry.table):
            if set(key) <= set(target.shape.key):
                eraser.erase_rows(target)
        eraser.erase_events()
        eraser.erase_audits()
        eraser.erase_messages()
        not_searched = [kept for kept in entry.kept_tables if not eraser.erase_kept(kept)]
        rows = dict(+eraser.removed)
        batch.total.rows, batch.total.details = sum(rows.values()), {"rows": rows}
        _renew_statistics(db, entry)
    return Erased(rows, not_searched)


def _renew_statistics(db: Connection, entry: catalog.ReplicatedTable) -> None:
    """The planner's statistics hold sample values."""
    tables = [*layout.shown_tables(entry.table), *entry.kept_tables]
    tables += [target.journal for target in layout.targets(entry.table)]
    for table in tables:
        if value(db, "SELECT to_regclass($1)", table):
            db.execute(f"ANALYZE {table}")


class _Eraser:
    def __init__(self, db: Connection, table: Table, key: Key) -> None:
        self.removed: Counter[str] = Counter()
        self._db = db
        self._table = table
        self._name = table.name.dotted
        self._filter = KeyFilter(key)
        self._prefix = row_key_prefix(table, key)
        self._span = [self._prefix, self._prefix + AFTER_ALL]

    def record(self) -> None:
        """Through now, or through the newest of its writes if a writer's clock ran ahead."""
        its = "WHERE row_key >= $1 AND row_key < $2"
        times = [f"SELECT commit_timestamp FROM {layout.stage_table(self._table)} {its}"]
        times += [
            f"SELECT ts FROM {target.journal} {its}" for target in layout.targets(self._table)
        ]
        times += [f"SELECT written_at FROM cdc_metadata.quarantine {its} AND table_name = $3"]
        newest = f"SELECT max(commit_timestamp) FROM ({' UNION ALL '.join(times)}) AS times"
        through = max(value(self._db, newest, *self._span, self._name) or 0, clock.now())
        partition = partition_record_key(self._filter.parameters[: len(self._table.partition_key)])
        erasures.record(self._db, self._table.name, self._prefix, partition, through)

    def erase_rows(self, target: Target) -> None:
        its, parameters = self._filter.natural("found"), self._filter.parameters
        if target.ambiguous_key:
            n = len(parameters)
            its += f""" AND CASE WHEN _variant = '' THEN NOT ({self._filter.is_ambiguous()})
                ELSE _variant >= ${n + 1} AND _variant < ${n + 2} END"""
            parameters = parameters + self._span
        self._delete(target.replica, its, parameters)
        versions = self._delete(target.history, its, parameters)
        history.adjust_version_count(self._db, self._table.name, -versions)
        for table in (target.journal, target.expiries):
            self._delete(table, "row_key >= $1 AND row_key < $2", self._span)
        self._delete(target.rechecks, self._filter.staged(), self._filter.parameters)

    def erase_events(self) -> None:
        """Staged ones are only emptied: the watermark still needs their places in the topic."""
        table, name = self._table, [self._name]
        stage, kept = (
            layout.stage_table(table),
            ("origin", "kafka_topic", "kafka_partition", "kafka_offset"),
        )
        blanks = ", ".join(f'"{c}" = NULL' for c in layout.stage_columns(table) if c not in kept)
        erased = erasures.covering("found", "$1", "commit_timestamp")
        self._run(stage, f"UPDATE {stage} AS found SET {blanks} WHERE {erased}", name)
        self._delete(layout.deletes_table(table.name), erasures.covering("found", "$1", "ts"), name)
        lettered = erasures.scrub_quarantine(self._db, "table_name = $1", self._name)
        self.removed["cdc_metadata.quarantine"] = lettered

    def erase_audits(self) -> None:
        """A checkpoint names some row, so an interrupted reconciliation will start again."""
        audit, parameters = "cdc_metadata.reconciliation", [*self._span, self._name]
        its = "row_key >= $1 AND row_key < $2 AND table_name = $3"
        logged = f"reconciliation_log_id IN (SELECT id FROM {audit}_log WHERE {its})"
        for table, which in (("repairs", logged), ("log", its), ("suspects", its)):
            self._delete(f"{audit}_{table}", which, parameters)
        self._db.execute(
            f"""UPDATE {audit}_checkpoints SET last_reconciled_key = '', state = NULL
            WHERE source_table = $1""",
            [self._name],
        )

    def erase_messages(self) -> None:
        """An error's text could quote any row."""
        for table, which in (("diagnostic_log", "level <> 'WARNING'"), ("problems", "true")):
            self._db.execute(
                f"UPDATE cdc_metadata.{table} SET message = $2 WHERE table_name = $1 AND {which}",
                [self._name, erasures.GONE],
            )

    def erase_kept(self, table: str) -> bool:
        """False if the table has no such columns, or has them with other types."""
        try:
            with self._db.transaction():
                if value(self._db, "SELECT to_regclass($1)", table):
                    self._delete(table, self._filter.natural("found"), self._filter.parameters)
        except (psycopg.errors.UndefinedColumn, psycopg.errors.UndefinedFunction):
            return False
        return True

    def _delete(self, table: str, condition: str, parameters: Sequence[object]) -> int:
        return self._run(table, f"DELETE FROM {table} AS found WHERE {condition}", parameters)

    def _run(self, table: str, statement: str, parameters: Sequence[object]) -> int:
        count = self._db.execute(statement, parameters, prepare=False).rowcount
        self.removed[value(self._db, "SELECT $1::regclass::text", table)] += count
        return count
