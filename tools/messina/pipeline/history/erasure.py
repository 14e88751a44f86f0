"""Removing one key from every PostgreSQL table that Messina owns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import psycopg

from messina.clients.kafka.framing import partition_record_key
from messina.clients.postgres.connection import Connection, value
from messina.model import clock
from messina.model.key_text import Key, row_key_prefix
from messina.model.names import TableName
from messina.model.row_keys import AFTER_ALL
from messina.model.table import Table
from messina.pipeline.history.key_filter import KeyFilter
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, erasures, event_log, history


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


def _renew_statistics(db: Connection, entry: catalog.Entry) -> None:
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
