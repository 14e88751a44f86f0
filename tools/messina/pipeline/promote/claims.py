"""Claiming a batch of the stage's rows, and sorting out those that are not to be folded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.core.errors import DataError
from messina.model.table import Table
from messina.pipeline.promote import weights
from messina.pipeline.schema import layout
from messina.pipeline.state import erasures, shards


class NullKeyError(DataError):
    def __init__(self) -> None:
        super().__init__(
            "A column of its key is null, which is how CQL's value of no bytes arrives",
            "PostgreSQL has no such key. Delete the row at the source, and discard this entry.",
        )


class MalformedEventError(DataError):
    def __init__(self) -> None:
        super().__init__(
            "The event lacks a time or a row key, or is of a kind that the table cannot have"
        )


@dataclass(frozen=True)
class Claim:
    """Rows of the stage, each as its `ctid`. Every one is of exactly one kind."""

    by_kind: Mapping[str, list[str]]
    is_all: bool
    """No other row of its shards was visible."""

    @property
    def rows(self) -> list[str]:
        return [row for rows in self.by_kind.values() for row in rows]

    @property
    def events(self) -> list[str]:
        return self.by_kind["event"] + self.by_kind["truncation"]

    @property
    def refused(self) -> list[tuple[list[str], Exception]]:
        errors = {"null_key": NullKeyError, "malformed": MalformedEventError}
        return [
            (self.by_kind[kind], error()) for kind, error in errors.items() if self.by_kind[kind]
        ]

    @property
    def filtered(self) -> dict[str, int]:
        """Counts for the event log."""
        kinds = self.by_kind
        return {
            "null_keys": len(kinds["null_key"]) + len(kinds["null_key_delete"]),
            "malformed": len(kinds["malformed"]),
            "erased": len(kinds["erased"]),
        }


def claim(db: Connection, table: Table, ours: Iterable[int] | None, limit: int) -> Claim:
    """Take whichever rows of these shards are visible, up to `limit`. None is the whole table."""
    where = "true" if ours is None else f"{shards.among(ours)} AND scope IS DISTINCT FROM 'TABLE'"
    while "purged" in (found := _sort(db, table, where, limit + 1)).values():
        erasures.purge_staged(db, table, where)
    taken = weights.fitting(db, table, list(found)[:limit])
    by_kind = defaultdict(list)
    for row in taken:
        by_kind[found[row]].append(row)
    return Claim(by_kind, is_all=len(taken) == len(found))


def _sort(db: Connection, table: Table, where: str, limit: int) -> dict[str, str]:
    name, columns = table.name.dotted, erasures.purged_columns(db, table)
    purged = " OR ".join(erasures.holding(*column) for column in columns.items())
    erased = erasures.covering("staged", "$1", "commit_timestamp")
    keyed = "".join(
        f"""WHEN scope = '{target.scope}' THEN CASE
            WHEN num_nulls({commas(target.keys)}) = 0 THEN 'event'
            WHEN operation = 'DELETE' THEN 'null_key_delete' ELSE 'null_key' END """
        for target in layout.targets(table)
    )
    found = db.execute(
        f"""SELECT ctid::text, CASE
            WHEN num_nonnulls(correlation_id, scope, row_key) = 0 THEN 'position'
            WHEN {purged or "false"} THEN 'purged'
            WHEN $2 AND {erased} THEN 'erased'
            WHEN num_nulls(commit_timestamp, operation, row_key, origin) > 0 THEN 'malformed'
            {keyed}
            WHEN row_key_end IS NULL THEN 'malformed'
            WHEN scope = 'TABLE' THEN 'truncation'
            WHEN scope IN ('RANGE', 'PARTITION') THEN 'event'
            ELSE 'malformed'
        END FROM {layout.stage_table(table)} AS staged WHERE {where} LIMIT {limit}""",
        [name, erasures.has_erased_keys(db, name)],
        prepare=False,
    )
    return dict(found.fetchall())
