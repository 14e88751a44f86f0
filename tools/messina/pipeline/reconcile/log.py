"""`cdc_metadata.reconciliation_log`: one open entry for each row that is known to differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from messina.clients.postgres.connection import value
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Key
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.reconcile import checkpoint
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.row_pairs import RowPair
from messina.pipeline.reconcile.scope import RowKeyRange

TABLE = "cdc_metadata.reconciliation_log"
RESOLVED_NOW = "resolved = true, resolved_at = (SELECT cdc_metadata.local_now())"
_KEYS_AT_ONCE = 2000
_OPEN = "table_name = $1 AND target = $2 AND is_static = $3 AND NOT resolved"
_WITHIN = """EXISTS (
    SELECT FROM unnest($4::bytea[], $5::bytea[]) AS scope(low, high)
    WHERE row_key >= low AND row_key < high
)"""


class LogEntry(NamedTuple):
    id: int
    key: Key
    places: list[int]
    evidence: bytes


@dataclass(frozen=True)
class Log:
    """The entries of one mirror."""

    copy: Copy
    mirror: Mirror

    @property
    def _whose(self) -> list[object]:
        return [self.copy.name.dotted, self.copy.target, self.mirror.shape.static]

    def record(self, run_id: int, confirmed: Sequence[tuple[RowPair, list[int]]]) -> None:
        shape = self.mirror.shape
        rows = [
            [
                *self._whose,
                *(run_id, self.copy.key_layout, pair.row_key, cells.frame(pair.key)),
                cells.as_json(shape.key, pair.key),
                pair.finding,
                pair.source and cells.as_json(shape.columns, pair.source),
                pair.at_fault and cells.as_json(shape.columns, pair.at_fault),
                [shape.columns[place].name for place in places],
                pair.evidence(places),
            ]
            for pair, places in confirmed
        ]
        if not rows:
            return
        found_at = value(self.copy.db, "SELECT cdc_metadata.local_now()")
        renewed = """key_layout, framed_key, primary_key_json, discrepancy_type, scylla_value_json,
            postgres_value_json, columns, evidence, seen_run, confirmed_run"""
        values = "$5, $7, $8::text::jsonb, $9, $10::text::jsonb, $11::text::jsonb, $12, $13, $4, $4"
        with self.copy.db.transaction():
            self.copy.db.cursor().executemany(
                f"""INSERT INTO {TABLE}
                    (table_name, target, is_static, row_key, discovered_at, {renewed})
                VALUES ($1, $2, $3, $6, $14, {values})
                ON CONFLICT (table_name, target, is_static, sha256(row_key)) WHERE NOT resolved
                DO UPDATE SET ({renewed}) = ({values})""",
                [[*row, found_at] for row in rows],
            )

    def keep_open(self, run_id: int, in_flight: Sequence[RowPair]) -> None:
        """This run could not tell whether they have healed."""
        self.copy.db.execute(
            f"""UPDATE {TABLE} SET seen_run = $4 WHERE {_OPEN}
                AND sha256(row_key) = ANY (ARRAY(SELECT sha256(unnest($5::bytea[]))))""",
            [*self._whose, run_id, [pair.row_key for pair in in_flight]],
        )

    def close_healed(self, run_id: int, checked: Sequence[RowKeyRange]) -> int:
        """Call when the run has judged every row that it checked."""
        return self.copy.db.execute(
            f"""UPDATE {TABLE} SET {RESOLVED_NOW}, resolution_method = 'healed'
            WHERE {_OPEN} AND {_WITHIN} AND seen_run <> $6""",
            [*self._whose, *_bounds(checked), run_id],
            prepare=False,
        ).rowcount

    def proves_none_missing(self) -> bool:
        """Whether all that is open is from a run over the whole table, and is no missing row."""
        doubt = f"""SELECT true FROM {TABLE} WHERE {_OPEN}
            AND (discrepancy_type = 'missing' OR seen_run IS DISTINCT FROM $4) LIMIT 1"""
        return not value(self.copy.db, doubt, *self._whose, checkpoint.last_whole_run(self.copy))

    def seen_by_others(self, run_id: int, within: Sequence[RowKeyRange]) -> Iterator[Key]:
        for entries in self.open_entries(within, _KEYS_AT_ONCE, f"seen_run <> {run_id:d}"):
            yield from (entry.key for entry in entries)

    def count_open(self, within: Sequence[RowKeyRange]) -> int:
        counted = f"SELECT count(*) FROM {TABLE} WHERE {_OPEN} AND {_WITHIN}"
        return int(value(self.copy.db, counted, *self._whose, *_bounds(within)))

    def open_kinds(self, within: Sequence[RowKeyRange]) -> tuple[set[str], set[int]]:
        """The findings that are open, and the places of the columns that differ."""
        found = self.copy.db.execute(
            f"""SELECT DISTINCT discrepancy_type, name
            FROM {TABLE} LEFT JOIN unnest(columns) AS name ON true WHERE {_OPEN} AND {_WITHIN}""",
            [*self._whose, *_bounds(within)],
        ).fetchall()
        names, columns = {name for _, name in found}, enumerate(self.mirror.shape.columns)
        return {finding for finding, _ in found}, {n for n, c in columns if c.name in names}

    def open_entries(
        self, within: Sequence[RowKeyRange], at_once: int, which: str = "true"
    ) -> Iterator[list[LogEntry]]:
        """Not those from before a change of primary key, which the next run closes."""
        shape, after = self.mirror.shape, 0
        places = {column.name: place for place, column in enumerate(shape.columns)}
        while rows := self.copy.db.execute(
            f"""SELECT id, framed_key, columns, evidence FROM {TABLE}
            WHERE {_OPEN} AND {_WITHIN} AND key_layout = $6 AND {which} AND id > $7
            ORDER BY id LIMIT {at_once}""",
            [*self._whose, *_bounds(within), self.copy.key_layout, after],
            prepare=False,
        ).fetchall():
            after = rows[-1][0]
            yield [
                LogEntry(
                    entry_id,
                    tuple(cells.unframe(framed, len(shape.key))[0]),
                    [places[name] for name in columns if name in places],
                    evidence,
                )
                for entry_id, framed, columns, evidence in rows
            ]


def _bounds(ranges: Sequence[RowKeyRange]) -> list[list[bytes]]:
    return [[low for low, _ in ranges], [high for _, high in ranges]]
