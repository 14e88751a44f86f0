"""Listing the changes that history holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas, identifier, literal
from messina.core.errors import MessinaError
from messina.model.key_text import Key
from messina.model.names import spell
from messina.model.table import Column
from messina.pipeline.history.key_filter import KeyFilter
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import history
from messina.pipeline.state.catalog import ReplicatedTable

Values = dict[str, str | None]


@dataclass(frozen=True)
class RowChange:
    """Values are text, so that no reader of JSON rounds them."""

    at: datetime
    operation: Literal["insert", "update", "delete", "oldest"]
    """The last is a row's first version that is kept, where the one before it is not known."""
    static: bool
    key: Values
    before: Values
    after: Values
    """Both have only the columns that differ."""
    origin: str
    correlation_id: str | None


@dataclass(frozen=True)
class Search:
    key: Key
    since: datetime | None = None
    until: datetime | None = None
    column: str | None = None
    limit: int = 50


def find(db: Connection, entry: ReplicatedTable, search: Search) -> tuple[list[RowChange], bool]:
    """The first from `since` on, or else the last, oldest first; and whether there are more."""
    table = entry.table
    if not entry.keeps_history:
        raise MessinaError(
            f"The history of {table.name} is switched off",
            "Set history: true in messina_tables. Versions from before are still in its table.",
        )
    if search.column and search.column not in {column.name for column in table.cells}:
        raise MessinaError(
            f"{table.name} replicates no column {spell(search.column)} outside its key",
            "Correct --column.",
        )
    if search.since and search.until and search.since >= search.until:
        raise MessinaError("--since is not before --until", "Swap them.")
    changes = [
        change
        for target in layout.targets(table)
        if set(search.key) <= set(target.shape.key)
        and search.column in (None, *(column.name for column in target.shape.cells))
        for change in _of_target(db, target, search)
    ]
    changes.sort(key=lambda change: change.at)
    shown = changes[: search.limit] if search.since else changes[-search.limit :]
    return shown, len(changes) > search.limit


def _of_target(db: Connection, target: Target, search: Search) -> list[RowChange]:
    shape, wanted = target.shape, KeyFilter(search.key)
    count = len(wanted.parameters)
    same_row = " AND ".join(f"earlier.{name} = version.{name}" for name in target.identity)
    is_oldest = f"""(previous.deleted IS NULL
        AND version._valid_from - interval '1 microsecond'
            <@ {history.unknown_spans(f"${count + 3}")})"""
    differs = "true"
    for index, column in enumerate(shape.cells, start=1):
        if column.name == search.column:
            differs = f"{_text('version', column)} IS DISTINCT FROM previous.cells[{index}]"
            differs += f" AND NOT {is_oldest}"
    rows = db.execute(
        f"""SELECT version._valid_from, version._deleted, previous.deleted, version._origin,
            version._correlation_id::text, {is_oldest},
            {_texts("version", shape.key)}, previous.cells, {_texts("version", shape.cells)}
        FROM {target.history} AS version LEFT JOIN LATERAL (
            SELECT earlier._deleted AS deleted, {_texts("earlier", shape.cells)} AS cells
            FROM {target.history} AS earlier
            WHERE {same_row} AND earlier._valid_from < version._valid_from
            ORDER BY earlier._valid_from DESC LIMIT 1
        ) AS previous ON true
        WHERE {wanted.natural("version")} AND {differs}
            AND version._valid_from >= coalesce(${count + 1}::timestamptz, '-infinity')
            AND version._valid_from < coalesce(${count + 2}::timestamptz, 'infinity')
        ORDER BY version._valid_from {"ASC" if search.since else "DESC"}
        LIMIT {search.limit + 1}""",
        [*wanted.parameters, search.since, search.until, target.source.dotted],
        prepare=False,
    )
    return [_change(target, row) for row in rows]


def _change(target: Target, row: Sequence[Any]) -> RowChange:
    at, deleted, was_deleted, origin, correlation_id, is_oldest, key, old, new = row
    shape = target.shape
    pairs = zip(shape.cells, old or [None] * len(new), new, strict=True)
    differing = [(column.name, was, now) for column, was, now in pairs if was != now]
    return RowChange(
        at=at,
        operation="delete"
        if deleted
        else "oldest"
        if is_oldest
        else "update"
        if was_deleted is False
        else "insert",
        static=shape.static,
        key={column.name: value for column, value in zip(shape.key, key, strict=True)},
        before={name: was for name, was, _ in differing if not is_oldest},
        after={name: now for name, _, now in differing},
        origin=origin,
        correlation_id=correlation_id,
    )


def _texts(row: str, columns: Sequence[Column]) -> str:
    return f"ARRAY[{commas(_text(row, column) for column in columns)}]::text[]"


def _text(row: str, column: Column) -> str:
    exactly = f"' (exactly ' || ({row}._exact ->> {literal(column.name)}) || ')'"
    return f"({row}.{identifier(column.name)}::text || coalesce({exactly}, ''))"
