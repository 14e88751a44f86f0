"""Removing keys, or a column's values, from every PostgreSQL table that Messina owns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import psycopg

from messina.clients.postgres.connection import PATIENCE, Connection, patiently, value
from messina.clients.postgres.sql import commas, identifier
from messina.model.erasure import Erasure
from messina.model.key_text import Key, row_key_prefix
from messina.model.names import TableName
from messina.model.row_keys import AFTER_ALL
from messina.model.table import Column
from messina.pipeline.history.key_filter import KeyFilter
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Slot, Target
from messina.pipeline.state import catalog, changed_keys, erasures, event_log, history, seals
from messina.pipeline.state.catalog import ReplicatedTable

_AUDIT = "cdc_metadata.reconciliation"
_UNDER = "row_key >= $1 AND row_key < $2"


@contextmanager
def erasing(db: Connection, name: TableName) -> Iterator["Eraser"]:
    """One transaction, as the table's only writer."""
    with event_log.batch(db, name, "erase") as batch:
        db.execute(PATIENCE)
        catalog.lock(db, name)
        yield (eraser := Eraser(db, catalog.read(db, name)))
        eraser.unlist_keys()
        batch.total.rows = eraser.removed.total()
        batch.total.details = {"rows": dict(eraser.removed)}


class Eraser:
    def __init__(self, db: Connection, entry: ReplicatedTable) -> None:
        self.removed: Counter[str] = Counter()
        """Rows, by the table that they were in."""
        self.not_searched: set[str] = set()
        """Tables from before a change of primary key, which a key does not fit."""
        self._db, self.entry, self._table = db, entry, entry.table
        self._name = entry.table.name.dotted
        self._erased: list[Key] = []

    def kept_tables(self) -> list[str]:
        return [t for t in self.entry.kept_tables if value(self._db, "SELECT to_regclass($1)", t)]

    def newest_write(self, key: Key) -> int | None:
        """A writer's clock may have run ahead."""
        table = self._table
        times = [f"SELECT commit_timestamp FROM {layout.stage_table(table)} WHERE {_UNDER}"]
        times += [f"SELECT ts FROM {t.journal} WHERE {_UNDER}" for t in layout.targets(table)]
        times += [
            f"SELECT written_at FROM cdc_metadata.quarantine WHERE {_UNDER} AND table_name = $3"
        ]
        newest = f"SELECT max(commit_timestamp) FROM ({' UNION ALL '.join(times)}) AS times"
        found: int | None = value(self._db, newest, *self._span(key), self._name)
        return found

    def erase_key(self, key: Key) -> bool:
        """Return whether it had any row. Its events go in `record`."""
        before, wanted, span = self.removed.total(), KeyFilter(key), self._span(key)
        for target in layout.targets(self._table):
            if set(key) <= set(target.shape.key):
                self._erase_rows(target, wanted, span)
        for kept in self.kept_tables():
            try:
                with self._db.transaction():
                    self._delete(kept, wanted.natural("found"), wanted.parameters)
            except (psycopg.errors.UndefinedColumn, psycopg.errors.UndefinedFunction):
                self.not_searched.add(kept)
        self._erased.append(key)
        return self.removed.total() > before

    def unlist_keys(self) -> None:
        """From the lists of changed keys, all at once, since no index finds them there."""
        if self._erased:
            for table, rows in changed_keys.erase(self._db, self._table, self._erased):
                self._count(table, rows)

    def has_column(self, name: str) -> bool:
        return bool(self._holders_of(name))

    def purge_column(self, name: str) -> None:
        """Also what it held before a change of its type or of the table's key."""
        targets, holders = layout.targets(self._table), self._holders_of(name)
        with ExitStack() as sealed:
            for target in targets:
                if any(table == target.history for table, _ in holders):
                    sealed.enter_context(seals.rewriting(self._db, target))
            for table, held in holders:
                blanks = f"{identifier(held)} = NULL, _exact = nullif(_exact - $1::text, '{{}}')"
                self._update(table, blanks, f"{identifier(held)} IS NOT NULL", [held])
        for target in targets:
            for column in target.shape.cells:
                if (target.replica, column.name) in holders:
                    self._purge_events(target, column)
                    changed_keys.forget(self._db, self._table.name)

    def record(self, erasure: Erasure) -> None:
        """Add it to the register, and erase the events that it covers."""
        db, table, name = self._db, self._table, [self._name]
        erasures.record(db, erasure)
        stage = layout.stage_table(table)
        self._count(stage, erasures.purge_staged(db, table))
        # Staged events are only emptied: the watermark still needs their places in the topic.
        kept = ("origin", "kafka_topic", "kafka_partition", "kafka_offset")
        blanks = commas(f'"{c}" = NULL' for c in layout.stage_columns(table) if c not in kept)
        self._update(stage, blanks, erasures.covering("found", "$1", "commit_timestamp"), name)
        self._delete(layout.deletes_table(table.name), erasures.covering("found", "$1", "ts"), name)
        lettered = erasures.scrub_quarantine(db, "table_name = $1", self._name)
        self._count("cdc_metadata.quarantine", lettered)
        its = f"table_name = $1 AND {erasures.erased_by('found.row_key', '$1', '$2')}"
        logged = f"reconciliation_log_id IN (SELECT id FROM {_AUDIT}_log AS found WHERE {its})"
        for audit, which in (("repairs", logged), ("log", its), ("suspects", its)):
            self._delete(f"{_AUDIT}_{audit}", which, [self._name, erasure.id])
        self._erase_messages()

    def vacuum(self) -> None:
        """Call after the commit. Dead rows would reach new backups, and statistics have samples."""
        tables = {*layout.shown_tables(self._table), *self.kept_tables(), *self.removed}
        tables |= {target.journal for target in layout.targets(self._table)}
        with patiently(self._db):
            for table in sorted({self._spelt(table) for table in tables}):
                self._db.execute(f"VACUUM (ANALYZE, INDEX_CLEANUP ON, TRUNCATE OFF) {table}")

    def _erase_rows(self, target: Target, wanted: KeyFilter, span: list[bytes]) -> None:
        its, parameters = wanted.natural("found"), wanted.parameters
        if target.ambiguous_key:
            n = len(parameters)
            its += f""" AND CASE WHEN _variant = '' THEN NOT ({wanted.is_ambiguous()})
                ELSE _variant >= ${n + 1} AND _variant < ${n + 2} END"""
            parameters = parameters + span
        self._delete(target.replica, its, parameters)
        with seals.rewriting(self._db, target, its, parameters):
            versions = self._delete(target.history, its, parameters)
        history.adjust_version_count(self._db, self._table.name, -versions)
        for table in (target.journal, target.expiries):
            self._delete(table, _UNDER, span)
        self._delete(target.rechecks, wanted.staged(), wanted.parameters)

    def _holders_of(self, name: str) -> list[tuple[str, str]]:
        """Each table with that column, or with an earlier version of it, and the name there."""
        live = [column.name for column in self.entry.current_columns]
        return self._db.execute(
            """SELECT relation, attname::text FROM unnest($1::text[]) AS relation
            JOIN pg_attribute ON attrelid = relation::regclass AND NOT attnotnull
            WHERE attname = $2 OR attname <> ALL ($3::text[])
                AND regexp_replace(attname, '_v[0-9]+$', '') = $2""",
            [[*layout.shown_tables(self._table), *self.kept_tables()], name, live],
        ).fetchall()

    def _purge_events(self, target: Target, column: Column) -> None:
        slot = Slot.of(column)
        held = slot.value, slot.change if column.type.multi_cell else slot.expiry
        blanks = commas(f"{part} = NULL" for part in held)
        self._update(target.journal, blanks, f"num_nonnulls({commas(held)}) > 0", [])
        fields = [f"before_{column.field}", f"after_{column.field}"]
        fields += ["elements", "exact_bytes", "collection_changes"]
        self._update(
            "cdc_metadata.quarantine",
            f"event = (event::jsonb - $2::text[])::json, error = '{erasures.GONE}',"
            " stacktrace = NULL, record = substring(record FOR 0)",
            "table_name = $1",
            [self._name, fields],
        )
        sides = ("scylla_value_json", "postgres_value_json")
        self._update(
            f"{_AUDIT}_log",
            commas(f"{side} = {side} - $2::text" for side in sides),
            f"table_name = $1 AND ({' OR '.join(f'{side} ? $2' for side in sides)})",
            [self._name, column.name],
        )
        quoted = "table_name = $1 AND num_nonnulls(repair_query, error_message) > 0"
        blanks = "repair_query = NULL, error_message = NULL"
        self._update(f"{_AUDIT}_repairs", blanks, quoted, [self._name])

    def _erase_messages(self) -> None:
        """An error's text could quote any row. So does the checkpoint of a reconciliation."""
        for table, which in (("diagnostic_log", "level <> 'WARNING'"), ("problems", "true")):
            self._db.execute(
                f"UPDATE cdc_metadata.{table} SET message = $2 WHERE table_name = $1 AND {which}",
                [self._name, erasures.GONE],
            )
        self._db.execute(
            f"""UPDATE {_AUDIT}_checkpoints SET last_reconciled_key = '', state = NULL
            WHERE source_table = $1""",
            [self._name],
        )

    def _span(self, key: Key) -> list[bytes]:
        prefix = row_key_prefix(self._table, key)
        return [prefix, prefix + AFTER_ALL]

    def _delete(self, table: str, condition: str, parameters: Sequence[object]) -> int:
        return self._run(table, f"DELETE FROM {table} AS found WHERE {condition}", parameters)

    def _update(self, table: str, changes: str, condition: str, values: Sequence[object]) -> int:
        return self._run(table, f"UPDATE {table} AS found SET {changes} WHERE {condition}", values)

    def _run(self, table: str, statement: str, parameters: Sequence[object]) -> int:
        return self._count(table, self._db.execute(statement, parameters, prepare=False).rowcount)

    def _count(self, table: str, rows: int) -> int:
        if rows:
            self.removed[self._spelt(table)] += rows
        return rows

    def _spelt(self, table: str) -> str:
        return str(value(self._db, "SELECT $1::regclass::text", table))
