"""The statements that write a batch's points to the journal, the replica and history.

Each of history's looks its keys up one by one, so that no plan's cost depends on how long it is.
"""

from collections.abc import Iterator
from typing import NamedTuple

from messina.clients.postgres.natural_types import natural_type
from messina.clients.postgres.sql import commas, literal
from messina.model.table import Column
from messina.pipeline.promote.fold import ARRIVED, BASE, EXPIRY, NEW_VERSION, REFOLDED
from messina.pipeline.schema import collection_state, equality, layout
from messina.pipeline.schema.layout import Slot, Target
from messina.pipeline.state import undos


class HistoryStatements(NamedTuple):
    undo: str
    reopen: str
    close: str
    add: str


def write_history(target: Target, points: str, *, rewind_all: bool = False) -> HistoryStatements:
    history, key = target.history, _natural_key(target)
    its = f"FROM {history} AS version WHERE {_has_key(target, 'version', 'since')}"
    # A late event, or one before an expiry, undoes the versions after the state it starts from.
    late = "true" if rewind_all else f"why = {REFOLDED} OR why = {BASE} AND next_expiry IS NOT NULL"
    rewound = f"""(
        SELECT {key}, cdc_metadata.to_timestamptz(ts + (why = {BASE})::integer) AS moment
        FROM {points} WHERE place = 1 AND row_key IN (SELECT row_key FROM {points} WHERE {late})
    ) AS since"""
    by_an_undo = undos.author(literal(target.source.dotted), "point.ts", "point.row_key")
    return HistoryStatements(
        undo=f"""
            DELETE FROM {history} WHERE ctid = ANY (ARRAY(
                SELECT undone.ctid FROM {rewound}, LATERAL (
                    SELECT ctid {its} AND _valid_from >= since.moment OFFSET 0
                ) AS undone
            ))""",
        reopen=f"""
            UPDATE {history} SET _valid_to = NULL WHERE ctid = ANY (ARRAY(
                SELECT latest.ctid FROM {rewound}, LATERAL (
                    SELECT ctid, _valid_to {its} ORDER BY _valid_from DESC LIMIT 1
                ) AS latest WHERE latest._valid_to IS NOT NULL
            ))""",
        close=f"""
            UPDATE {history} AS closed SET _valid_to = since.moment
            FROM (
                SELECT DISTINCT ON (row_key) {key}, cdc_metadata.to_timestamptz(ts) AS moment
                FROM {points} WHERE {NEW_VERSION} ORDER BY row_key, ts
            ) AS since, LATERAL (SELECT ctid {its} AND _valid_to IS NULL OFFSET 0) AS current
            WHERE closed.ctid = current.ctid""",
        add=f"""
            INSERT INTO {history} (
                {commas(target.identity + target.values)},
                _valid_from, _valid_to, _deleted, _correlation_id, _origin
            )
            SELECT {key}, {commas(_natural_values(target))}, cdc_metadata.to_timestamptz(ts),
                cdc_metadata.to_timestamptz(lead(ts) OVER (PARTITION BY row_key ORDER BY ts)),
                NOT alive, correlation_id,
                CASE WHEN EXISTS (SELECT FROM cdc_metadata.undo_writes) AND EXISTS ({by_an_undo})
                    THEN 'undo' ELSE coalesce(origin, 'expiry') END
            FROM {points} AS point WHERE {NEW_VERSION}""",
    )


def restart_where_wrong(target: Target, points: str) -> str:
    """Make a version of each starting state that history does not have."""
    state = commas(f"{value} AS value_{n}" for n, value in enumerate(_natural_values(target)))
    agrees = equality.same_values(
        target,
        [f"version.{name}" for name in target.values],
        [f"base.value_{n}" for n in range(len(target.values))],
    )
    return f"""
        UPDATE {points} SET why = {REFOLDED}, changed = true, origin = 'repair'
        WHERE why = {BASE} AND row_key IN (
            SELECT row_key FROM (
                SELECT row_key, ts, alive, {_natural_key(target)}, {state}
                FROM {points} WHERE why = {BASE}
            ) AS base
            WHERE NOT coalesce((
                SELECT CASE WHEN base.alive THEN NOT _deleted AND {agrees} ELSE _deleted END
                FROM {target.history} AS version
                WHERE {_has_key(target, "version", "base")}
                    AND _valid_from <= cdc_metadata.to_timestamptz(base.ts)
                ORDER BY _valid_from DESC LIMIT 1
            ), NOT alive)
        )"""


def check_history(target: Target, points: str) -> str:
    """The keys whose newest versions overlap, leave a gap or disagree with the replica.

    Gives each one's `row_key`, and whether it disagrees.
    """
    agrees = equality.same_values(
        target, *([f"{side}.{name}" for name in target.values] for side in ("version", "replica"))
    )
    return f"""
        SELECT row_key, disagrees FROM (
            SELECT touched.row_key, recent.broken,
                touched.alive <> (replica.ctid IS NOT NULL)
                    OR coalesce(recent.disagrees, touched.alive) AS disagrees
            FROM (
                SELECT row_key, alive, place, {_natural_key(target)} FROM {points} WHERE is_last
            ) AS touched
            LEFT JOIN LATERAL (
                SELECT ctid, {commas(target.values)} FROM {target.replica} AS replica
                WHERE {_has_key(target, "replica", "touched")} OFFSET 0
            ) AS replica ON true,
            LATERAL (
                SELECT bool_or(_valid_to IS DISTINCT FROM next_from) AS broken,
                    bool_or(disagrees) FILTER (WHERE next_from IS NULL) AS disagrees
                FROM (
                    SELECT _valid_to, lag(_valid_from) OVER newest_first AS next_from,
                        CASE WHEN touched.alive THEN _deleted OR NOT {agrees} ELSE NOT _deleted END
                            AS disagrees
                    FROM {target.history} AS version
                    WHERE {_has_key(target, "version", "touched")}
                    WINDOW newest_first AS (ORDER BY _valid_from DESC ROWS UNBOUNDED PRECEDING)
                    ORDER BY _valid_from DESC LIMIT touched.place + 1
                ) AS newest
            ) AS recent
        ) AS judged WHERE broken OR disagrees"""


def write_journal(target: Target, points: str) -> tuple[str, str]:
    """One for the new moments, and one for those that it has. An upsert costs twice as much."""
    state = ["correlation_id", "origin", "deleted", "alive"]
    state += [name for slot in target.slots for name in (slot.value, slot.touched, slot.expiry)]
    state += [slot.change for slot in target.collections]
    values = ["row_key", "ts", *target.keys, *state]
    values += [
        f"CASE WHEN {_is_superseded(points)} THEN {collection_state.superseded(slot)}"
        f" ELSE {slot.value} END"
        for slot in target.collections
    ]
    state += [slot.value for slot in target.collections]
    insert = f"""
        INSERT INTO {target.journal} (prune_at, {commas(["row_key", "ts", *target.keys, *state])})
        SELECT CASE WHEN place > 1 OR NOT alive THEN ts ELSE next_expiry END, {commas(values)}
        FROM {points} WHERE why ="""
    changes = commas(f"{name} = excluded.{name}" for name in ["prune_at", *state])
    return (
        f"{insert} {ARRIVED}",
        f"{insert} {REFOLDED} ON CONFLICT (row_key, ts) DO UPDATE SET {changes}",
    )


def _is_superseded(points: str) -> str:
    """Whether a point is before its row's last one that goes in the journal."""
    newest = f"SELECT row_key, max(ts) FROM {points} WHERE why <> {EXPIRY} GROUP BY row_key"
    return f"(row_key, ts) NOT IN ({newest})"


def _leave_out_superseded(target: Target, slot: Slot, points: str) -> str:
    """A row's first state stays, since the changes that made it may have been pruned."""
    journal = target.journal
    return f"""
        UPDATE {journal} SET {slot.value} = {collection_state.superseded(slot)}
        WHERE ctid = ANY (ARRAY(
            SELECT entry.ctid FROM (
                SELECT row_key, ts FROM {points} WHERE why = {BASE} AND {_is_superseded(points)}
            ) AS base, LATERAL (
                SELECT ctid FROM {journal} WHERE row_key = base.row_key AND ts = base.ts
                    AND {collection_state.can_be_left_out(slot)} OFFSET 0
            ) AS entry
            WHERE (SELECT min(ts) FROM {journal} WHERE row_key = base.row_key) < base.ts
        ))"""


def remove_rows(target: Target, points: str) -> str:
    key = _natural_key(target)
    return f"""
        DELETE FROM {target.replica} WHERE ctid = ANY (ARRAY(
            SELECT gone.ctid FROM (SELECT {key} FROM {points} WHERE is_last AND NOT alive) AS dead,
            LATERAL (
                SELECT ctid FROM {target.replica} AS replica
                WHERE {_has_key(target, "replica", "dead")} OFFSET 0
            ) AS gone
        ))"""


def write_replica(target: Target, points: str) -> str:
    """Each affected row is written even if no version was: that corrects one edited by hand."""
    key, values = _natural_key(target), commas(target.values)
    old, new = (commas(f"{side}.{n}" for n in target.values) for side in ("replica", "excluded"))
    return f"""
        INSERT INTO {target.replica} AS replica ({commas(target.identity)}, {values})
        SELECT {key}, {commas(_natural_values(target))} FROM {points} WHERE is_last AND alive
        ON CONFLICT ({commas(target.identity)}) DO UPDATE SET ({values}) = ROW({new})
        WHERE record_image_ne(ROW({old}), ROW({new}))"""


def follow_ups(target: Target, points: str) -> Iterator[str]:
    yield f"""
        DELETE FROM {target.expiries} WHERE row_key = ANY (ARRAY(
            SELECT row_key FROM {points} WHERE why >= {REFOLDED} AND next_expiry IS NOT NULL
        ))"""
    yield f"""
        INSERT INTO {target.expiries}
        SELECT row_key, next_expiry FROM {points} WHERE is_last AND next_expiry IS NOT NULL
        ON CONFLICT (row_key) DO UPDATE SET due = excluded.due"""
    yield f"""
        INSERT INTO {target.rechecks} (due, {commas(target.keys)})
        SELECT DISTINCT ON (row_key) ts, {commas(target.keys)}
        FROM {points} WHERE in_doubt AND why <> {BASE} ORDER BY row_key, ts DESC"""
    yield from (_leave_out_superseded(target, slot, points) for slot in target.collections)
    for column in target.shape.cells:
        if column.type.multi_cell and column.type.kind == "list":
            yield _recheck_forgotten_expiries(target, Slot.of(column), points)


def _recheck_forgotten_expiries(target: Target, slot: Slot, points: str) -> str:
    """An observed list cannot be matched with the logged one, so its elements lose their TTLs."""
    keys = commas(target.keys)
    dues = f"coalesce(cdc_metadata.element_expiries({slot.value}), '{{}}')"
    return f"""
        INSERT INTO {target.rechecks} (due, {keys})
        SELECT DISTINCT ON (row_key, due) due, {keys} FROM (
            SELECT row_key, ts, {keys}, {slot.change} ? 'observed' AS observed, {dues} AS kept,
                lag({dues}) OVER (PARTITION BY row_key ORDER BY ts) AS known
            FROM {points}
            WHERE row_key IN (SELECT row_key FROM {points} WHERE {slot.value} @? '$.*.x')
        ) AS states, unnest(known) AS due
        WHERE observed AND due > ts AND due <> ALL (kept)"""


def _natural_key(target: Target) -> str:
    """A select list. Its names are numbered, as the user's could hide `ts` or `row_key`."""
    parts = [natural_type(c).from_wire.format(layout.staged_column(c)) for c in target.shape.key]
    if target.ambiguous_key:
        parts.append(f"CASE WHEN {target.ambiguous_key} THEN row_key ELSE '' END")
    return commas(f"{value} AS key_{index}" for index, value in enumerate(parts))


def _has_key(target: Target, row: str, selected: str) -> str:
    """Whether a `row` of replica or history has the `key` that is in the subquery `selected`."""
    tests = (f"{row}.{name} = {selected}.key_{n}" for n, name in enumerate(target.identity))
    return " AND ".join(tests)


def _natural_values(target: Target) -> list[str]:
    """One for each of `target.values`."""
    wire = {column: layout.staged_column(column) for column in target.shape.key}
    wire |= {column: Slot.of(column).value for column in target.shape.cells}
    exact = [
        f"CASE WHEN {test.format(value)} THEN jsonb_build_object({literal(c.name)}, {value}::text)"
        " ELSE '{}' END"
        for c, value in wire.items()
        if (test := natural_type(c).inexact)
    ]
    cells = [_natural(column, wire[column]) for column in target.shape.cells]
    return [*cells, f"nullif({' || '.join(exact)}, '{{}}')" if exact else "NULL::jsonb"]


def _natural(column: Column, value: str) -> str:
    if not column.type.multi_cell:
        return natural_type(column).from_wire.format(value)
    if column.type.kind in ("list", "set"):
        return f"cdc_metadata.elements_as_array({value})"
    members = f"cdc_metadata.elements_as_object({value})"
    if column.type.kind == "map":
        return members
    names = commas(literal(name) for name in column.type.field_names)
    return f"(SELECT jsonb_object_agg(n, NULL::text) FROM unnest(ARRAY[{names}]) AS n) || {members}"
