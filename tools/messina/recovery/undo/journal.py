"""The chosen rows' timelines from promote's journal, which has the last day's writes by key."""

from bisect import insort
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import commas
from messina.model import nested
from messina.model.row_keys import AFTER_ALL, PARTITION_BYTES
from messina.model.table import Column
from messina.pipeline.schema import collection_state, layout
from messina.pipeline.schema.layout import HIDDEN_FOR_EVER, Slot, Target
from messina.pipeline.state import undos
from messina.recovery.undo import cells
from messina.recovery.undo.cells import MARKER, MOST_WRITES, Change, Timeline, Write
from messina.recovery.undo.choice import Choice


def chosen(db: Connection, choice: Choice) -> list[Timeline]:
    """Those of the rows that may have a chosen write."""
    return [
        row
        for target in layout.targets(choice.table)
        if (row_keys := _candidates(db, target, choice))
        for row in read(db, target, row_keys, choice.since)
    ]


def _candidates(db: Connection, target: Target, choice: Choice) -> list[bytes]:
    if not set(choice.where) <= set(target.shape.columns):
        return []
    values: list[object] = [choice.since, choice.until]
    tests = ["ts BETWEEN $1 AND $2", "origin = 'stream'"]
    for column, value in choice.where.items():
        values.append(column.codec.read(value))
        held = layout.staged_column(column) if column.is_key else Slot.of(column).value
        natural = natural_type(column).from_wire.format
        tests.append(f"({natural(held)}) = ({natural(f'${len(values)}::{wire_type(column)}')})")
    within = ""
    if choice.prefixes is not None:
        values += [choice.prefixes, AFTER_ALL]
        within = f"""JOIN unnest(${len(values) - 1}::bytea[]) AS given(prefix)
            ON row_key >= prefix AND row_key < prefix || ${len(values)}::bytea"""
    rows = db.execute(
        f"""SELECT DISTINCT row_key FROM {target.journal} {within}
        WHERE {" AND ".join(tests)} LIMIT {MOST_WRITES + 1}""",
        values,
        prepare=False,
    ).fetchall()
    cells.require_few_enough(len(rows))
    return [row_key for (row_key,) in rows]


def read(db: Connection, target: Target, row_keys: Sequence[bytes], since: int) -> list[Timeline]:
    """Each row's last state before `since`, and its writes from then on."""
    columns = [column for column in target.shape.cells if not column.retired]
    slots = [layout.MARKER, layout.SEEN, *map(Slot.of, columns)]
    entries = db.execute(
        f"""SELECT entry.* FROM unnest($1::bytea[]) WITH ORDINALITY AS given(wanted, place),
        LATERAL (
            SELECT row_key, ts, correlation_id::text, origin, deleted,
                ({undos.author("$3", "kept.ts", "kept.row_key")}), {commas(target.keys)},
                {commas(name for slot in slots for name in _selected(target, slot))}
            FROM {target.journal} AS kept WHERE row_key = wanted AND ts >= coalesce(
                (SELECT max(ts) FROM {target.journal} WHERE row_key = wanted AND ts < $2), $2
            ) OFFSET 0
        ) AS entry ORDER BY place, ts LIMIT {MOST_WRITES + 1}""",
        [list(row_keys), since, target.source.dotted],
        prepare=False,
    ).fetchall()
    cells.require_few_enough(len(entries))
    by_row = groupby(entries, key=lambda entry: entry[0])
    rows = {row_key: _timeline(target, columns, list(own), since) for row_key, own in by_row}
    _add_wide_deletes(db, target, rows, since)
    return list(rows.values())


def _add_wide_deletes(
    db: Connection, target: Target, rows: Mapping[bytes, Timeline], since: int
) -> None:
    """The journal lacks those that found a row gone already, and that must keep it gone."""
    covering = db.execute(
        f"""SELECT wanted, ts, correlation_id::text
        FROM unnest($1::bytea[]) AS given(wanted) JOIN {layout.deletes_table(target.source)}
            ON partition IN ('', substring(wanted FOR {PARTITION_BYTES}))
            AND wanted >= row_key AND wanted < row_key_end AND ts >= $2""",
        [list(rows), since],
        prepare=False,
    )
    for row_key, at, id_ in covering:
        if all(write.at != at for write in rows[row_key].writes):
            insort(rows[row_key].writes, Write(at, id_, deletes=True), key=attrgetter("at"))


def _selected(target: Target, slot: Slot) -> tuple[str, str, str]:
    if slot.wire_type == "jsonb":  # as text, or its numbers would be rounded
        start = f"CASE WHEN kept.ts < $2 THEN {collection_state.whole(target, slot, 'kept')} END"
        return f"{start}::text", f"{slot.change}::text", "NULL"
    return slot.value, slot.touched, slot.expiry


def _timeline(
    target: Target, columns: Sequence[Column], entries: Sequence[Sequence[Any]], since: int
) -> Timeline:
    shape, width = target.shape, len(target.keys)
    wire_key = zip(shape.key, entries[0][6:], strict=False)
    row = Timeline(shape, entries[0][0], tuple(c.codec.write(v) or b"" for c, v in wire_key))
    for _, at, id_, origin, deleted, undo, *rest in entries:
        marker, seen, *slots = (rest[i : i + 3] for i in range(width, len(rest), 3))
        row.hides_values |= seen[0] == HIDDEN_FOR_EVER
        is_start = at < since
        changes = dict(_changes(columns, slots, is_start=is_start))
        # Having seen a row stands for its marker. Where the log has told of one, that is exact.
        for value, touched, expiry in (
            (seen, marker) if is_start or origin != "stream" else [marker]
        ):
            if value is not None and (is_start or touched):
                changes[MARKER] = cells.whole(b"", expiry)
        write = Write(at, id_, {} if deleted else changes, deleted, origin != "stream", undo)
        if is_start:
            row.start = cells.applied({}, write)
        else:
            row.writes.append(write)
    return row


def _changes(
    columns: Sequence[Column], slots: Sequence[Sequence[Any]], *, is_start: bool
) -> Iterator[tuple[Column, Change]]:
    for column, (value, touched, expiry) in zip(columns, slots, strict=True):
        if not column.type.multi_cell:
            if touched or is_start:
                yield column, cells.whole(column.codec.write(value), expiry)
        elif is_start:
            yield column, cells.of_elements(column, {"put": nested.load(value or "{}")})
        elif touched:
            yield column, cells.of_elements(column, nested.load(touched))
