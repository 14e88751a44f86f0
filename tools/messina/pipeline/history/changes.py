"""Listing the changes that history holds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas, identifier, literal
from messina.core.errors import MessinaError
from messina.model.key_text import Key
from messina.model.table import Column
from messina.pipeline.history.key_filter import KeyFilter
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Slot, Target
from messina.pipeline.state import history
from messina.pipeline.state.catalog import ReplicatedTable

Values = dict[str, str | None]
_IS_UPDATE = "was_deleted IS FALSE AND NOT deleted"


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
    where: Key = field(default_factory=dict)
    """Values that the write set."""


@dataclass(frozen=True)
class Minute:
    minute: datetime
    inserts: int
    updates: int
    deletes: int


@dataclass(frozen=True)
class Summary:
    changes: int
    rows: int
    first: datetime | None
    last: datetime | None
    by_minute: list[Minute]
    columns: dict[str, int]
    """How many of the updates changed each."""
    undo_command: str | None = None


def find(db: Connection, entry: ReplicatedTable, search: Search) -> tuple[list[RowChange], bool]:
    """The first from `since` on, or else the last, oldest first; and whether there are more."""
    changes = [
        _change(target, row)
        for target in _targets(entry, search)
        for row in _query(
            db,
            target,
            search,
            f"""SELECT * FROM changes
            ORDER BY at {"ASC" if search.since else "DESC"} LIMIT {search.limit + 1}""",
        )
    ]
    changes.sort(key=lambda change: change.at)
    shown = changes[: search.limit] if search.since else changes[-search.limit :]
    return shown, len(changes) > search.limit


def summarise(db: Connection, entry: ReplicatedTable, search: Search) -> Summary:
    minutes: dict[datetime, Counter[str]] = defaultdict(Counter)
    columns, rows, times = Counter[str](), 0, list[datetime]()
    for target in _targets(entry, search):
        names = [column.name for column in target.shape.cells]
        updates = (
            f"count(*) FILTER (WHERE {_IS_UPDATE} AND old[{n}] IS DISTINCT FROM new[{n}])"
            for n, _ in enumerate(names, 1)
        )
        counting = f"""SELECT date_trunc('minute', at), count(DISTINCT key), min(at), max(at),
            count(*), count(*) FILTER (WHERE {_IS_UPDATE}), count(*) FILTER (WHERE deleted),
            ARRAY[{commas(updates)}]::bigint[]
        FROM changes GROUP BY ROLLUP (1)"""
        for minute, keys, *span, every, updated, deleted, by_column in _query(
            db, target, search, counting
        ):
            if minute:
                inserted = every - updated - deleted
                minutes[minute].update(inserts=inserted, updates=updated, deletes=deleted)
            elif every:
                rows, times = rows + keys, times + span
                columns.update(dict(zip(names, by_column, strict=True)))
    return Summary(
        changes=sum(counts.total() for counts in minutes.values()),
        rows=rows,
        first=min(times, default=None),
        last=max(times, default=None),
        by_minute=[Minute(minute, **minutes[minute]) for minute in sorted(minutes)],
        columns=dict((+columns).most_common()),
    )


def _targets(entry: ReplicatedTable, search: Search) -> list[Target]:
    if not entry.keeps_history:
        raise MessinaError(
            f"The history of {entry.table.name} is switched off",
            "Set history: true in messina_tables. The versions from before history was switched"
            " off are still in the history table.",
        )
    if search.since and search.until and search.since >= search.until:
        raise MessinaError("--since is not before --until", "Swap them.")
    return [
        target
        for target in layout.targets(entry.table)
        if {*search.key, *search.where} <= set(target.shape.columns)
        and search.column in (None, *(column.name for column in target.shape.cells))
    ]


def _query(db: Connection, target: Target, search: Search, about_changes: str) -> list[Any]:
    shape, wanted = target.shape, KeyFilter({**search.where, **search.key})
    since, until, name = (f"${len(wanted.parameters) + n}" for n in (1, 2, 3))
    same_row = " AND ".join(f"earlier.{name} = version.{name}" for name in target.identity)
    is_oldest = f"""(previous.deleted IS NULL
        AND version._valid_from - interval '1 microsecond' <@ {history.unknown_spans(name)})"""
    tests = [wanted.natural("version"), _was_set(target, search, since)]
    for index, column in enumerate(shape.cells, start=1):
        if column.name == search.column:
            tests += [f"{_text('version', column)} IS DISTINCT FROM previous.cells[{index}]"]
            tests += [f"NOT {is_oldest}"]
    return db.execute(
        f"""WITH changes (at, deleted, was_deleted, origin, id, is_oldest, key, old, new) AS (
            SELECT version._valid_from, version._deleted, previous.deleted, version._origin,
                version._correlation_id::text, {is_oldest},
                {_texts("version", shape.key)}, previous.cells, {_texts("version", shape.cells)}
            FROM {target.history} AS version LEFT JOIN LATERAL (
                SELECT earlier._deleted AS deleted, {_texts("earlier", shape.cells)} AS cells
                FROM {target.history} AS earlier
                WHERE {same_row} AND earlier._valid_from < version._valid_from
                ORDER BY earlier._valid_from DESC LIMIT 1
            ) AS previous ON true
            WHERE {" AND ".join(tests)}
                AND version._valid_from >= coalesce({since}::timestamptz, '-infinity')
                AND version._valid_from < coalesce({until}::timestamptz, 'infinity')
        ) {about_changes}""",
        [*wanted.parameters, search.since, search.until, target.source.dotted],
        prepare=False,
    ).fetchall()


def _was_set(target: Target, search: Search, since: str) -> str:
    """A version also has the values that it only kept. The journal can tell, for its day."""
    touched = [Slot.of(column).touched for column in search.where if not column.is_key]
    if not touched:
        return "true"
    return f"""version._origin <> 'expiry' AND NOT EXISTS (
        SELECT FROM {target.journal} AS written
        WHERE written.correlation_id = version._correlation_id
            AND ts >= coalesce(extract(epoch FROM {since}::timestamptz) * 1000000, 0)::bigint
            AND ({" AND ".join(touched)}) IS NOT TRUE
    )"""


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
