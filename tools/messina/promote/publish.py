"""The statements that write a batch's points to the journal, the history and the replica."""

from collections.abc import Iterator

from messina.model.table import Column
from messina.postgres.natural_types import natural_type
from messina.postgres.sql import commas, identifier, literal
from messina.promote.replay import BASE, EXPIRY, REPLAYED
from messina.stage import layout
from messina.stage.layout import Slot, Target

_NEW_VERSION = f"changed AND why <> {BASE}"


def statements(target: Target, points: str) -> list[str]:
    return [
        _journal(target, points),
        *_history(target, points),
        *_replica(target, points),
        *_follow_ups(target, points),
    ]


def _journal(target: Target, points: str) -> str:
    state = ["correlation_id", "origin", "deleted", "alive"]
    state += [name for slot in target.slots for name in (slot.value, slot.touched, slot.expiry)]
    state += [name for slot in target.collections for name in (slot.value, slot.change)]
    columns = commas(["row_key", "ts", *target.keys, *state])
    return f"""
        INSERT INTO {target.journal} (prune_at, {columns})
        SELECT CASE WHEN place > 1 OR NOT alive THEN ts ELSE next_expiry END, {columns}
        FROM {points} WHERE why NOT IN ({BASE}, {EXPIRY})
        ON CONFLICT (row_key, ts) DO UPDATE
        SET {commas(f"{name} = excluded.{name}" for name in ["prune_at", *state])}"""


def _history(target: Target, points: str) -> Iterator[str]:
    identity = commas(f"version.{name}" for name in target.identity)
    key = _natural_key(target)
    # A late event, or one before an expiry, undoes the versions after the state it starts from.
    rewound = f"""(
        SELECT DISTINCT ON (row_key) {key},
            cdc_metadata.to_timestamptz(ts + (why = {BASE})::integer) AS _valid_from
        FROM {points} WHERE row_key IN (
            SELECT row_key FROM {points}
            WHERE why = {REPLAYED} OR why = {BASE} AND next_expiry IS NOT NULL
        ) ORDER BY row_key, ts
    ) AS since"""
    same_row = f"({identity}) = ({commas(f'since.{name}' for name in target.identity)})"
    yield f"""
        DELETE FROM {target.history} WHERE ctid = ANY (ARRAY(
            SELECT undone.ctid FROM {rewound}, LATERAL (
                SELECT ctid FROM {target.history} AS version
                WHERE {same_row} AND version._valid_from >= since._valid_from OFFSET 0
            ) AS undone
        ))"""
    yield f"""
        UPDATE {target.history} SET _valid_to = NULL WHERE ctid = ANY (ARRAY(
            SELECT latest.ctid FROM {rewound}, LATERAL (
                SELECT ctid, _valid_to FROM {target.history} AS version
                WHERE {same_row} ORDER BY version._valid_from DESC LIMIT 1
            ) AS latest WHERE latest._valid_to IS NOT NULL
        ))"""
    yield f"""
        UPDATE {target.history} AS version SET _valid_to = since._valid_from
        FROM (
            SELECT DISTINCT ON (row_key) {key}, cdc_metadata.to_timestamptz(ts) AS _valid_from
            FROM {points} WHERE {_NEW_VERSION} ORDER BY row_key, ts
        ) AS since
        WHERE {same_row} AND version._valid_to IS NULL"""
    yield f"""
        INSERT INTO {target.history} (
            {commas(_columns(target))}, _valid_from, _valid_to, _deleted, _correlation_id, _origin
        )
        SELECT {key}, {_natural_cells(target)}, cdc_metadata.to_timestamptz(ts),
            cdc_metadata.to_timestamptz(lead(ts) OVER (PARTITION BY row_key ORDER BY ts)),
            NOT alive, correlation_id, coalesce(origin, 'expiry')
        FROM {points} WHERE {_NEW_VERSION}"""


def _replica(target: Target, points: str) -> Iterator[str]:
    """Each affected row is written even if no version was: that mends one edited by hand."""
    key = _natural_key(target)
    yield f"""
        DELETE FROM {target.replica} WHERE ({commas(target.identity)}) IN (
            SELECT {key} FROM {points} WHERE is_last AND NOT alive
        )"""
    cells = _columns(target)[len(target.identity) :]
    old, new = (commas(f"{side}.{name}" for name in cells) for side in ("replica", "excluded"))
    yield f"""
        INSERT INTO {target.replica} AS replica ({commas(_columns(target))})
        SELECT {key}, {_natural_cells(target)} FROM {points} WHERE is_last AND alive
        ON CONFLICT ({commas(target.identity)}) DO UPDATE SET ({commas(cells)}) = ROW({new})
        WHERE record_image_ne(ROW({old}), ROW({new}))"""


def _follow_ups(target: Target, points: str) -> Iterator[str]:
    yield f"""
        DELETE FROM {target.expiries} WHERE row_key IN (
            SELECT row_key FROM {points} WHERE why >= {REPLAYED} AND next_expiry IS NOT NULL
        )"""
    yield f"""
        INSERT INTO {target.expiries}
        SELECT row_key, next_expiry FROM {points} WHERE is_last AND next_expiry IS NOT NULL
        ON CONFLICT (row_key) DO UPDATE SET due = excluded.due"""
    yield f"""
        INSERT INTO {target.rechecks} (due, {commas(target.keys)})
        SELECT DISTINCT ON (row_key) ts, {commas(target.keys)}
        FROM {points} WHERE in_doubt AND why <> {BASE} ORDER BY row_key, ts DESC"""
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


def _columns(target: Target) -> list[str]:
    return [*target.identity, *(identifier(c.name) for c in target.shape.cells), "_exact"]


def _natural_key(target: Target) -> str:
    values = [natural_type(c).from_wire.format(layout.staged_key(c)) for c in target.shape.key]
    if target.ambiguous_key:
        values.append(f"CASE WHEN {target.ambiguous_key} THEN row_key ELSE '' END")
    return commas(f"{v} AS {name}" for v, name in zip(values, target.identity, strict=True))


def _natural_cells(target: Target) -> str:
    wire = {column: layout.staged_key(column) for column in target.shape.key}
    wire |= {column: Slot.of(column).value for column in target.shape.cells}
    exact = [
        f"CASE WHEN {test.format(value)} THEN jsonb_build_object({literal(c.name)}, {value}::text)"
        " ELSE '{}' END"
        for c, value in wire.items()
        if (test := natural_type(c).inexact)
    ]
    cells = [_natural(column, wire[column]) for column in target.shape.cells]
    return commas([*cells, f"nullif({' || '.join(exact)}, '{{}}')" if exact else "NULL"])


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
