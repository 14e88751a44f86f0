"""The statements that write a batch's points to the journal and the replica, and what follows."""

from collections.abc import Iterator

from messina.clients.postgres.sql import commas
from messina.pipeline.promote import natural
from messina.pipeline.promote.fold import ARRIVED, BASE, REPLAYED
from messina.pipeline.schema.layout import Slot, Target


def journal(target: Target, points: str) -> tuple[str, str]:
    """One for the new moments, and one for those that it has. An upsert costs twice as much."""
    state = ["correlation_id", "origin", "deleted", "alive"]
    state += [name for slot in target.slots for name in (slot.value, slot.touched, slot.expiry)]
    state += [name for slot in target.collections for name in (slot.value, slot.change)]
    columns = commas(["row_key", "ts", *target.keys, *state])
    insert = f"""
        INSERT INTO {target.journal} (prune_at, {columns})
        SELECT CASE WHEN place > 1 OR NOT alive THEN ts ELSE next_expiry END, {columns}
        FROM {points} WHERE why ="""
    changes = commas(f"{name} = excluded.{name}" for name in ["prune_at", *state])
    return (
        f"{insert} {ARRIVED}",
        f"{insert} {REPLAYED} ON CONFLICT (row_key, ts) DO UPDATE SET {changes}",
    )


def removal(target: Target, points: str) -> str:
    key = natural.key(target)
    return f"""
        DELETE FROM {target.replica} WHERE ctid = ANY (ARRAY(
            SELECT gone.ctid FROM (SELECT {key} FROM {points} WHERE is_last AND NOT alive) AS dead,
            LATERAL (
                SELECT ctid FROM {target.replica} AS replica
                WHERE {natural.has_key(target, "replica", "dead")} OFFSET 0
            ) AS gone
        ))"""


def replica(target: Target, points: str) -> str:
    """Each affected row is written even if no version was: that mends one edited by hand."""
    key, values = natural.key(target), commas(target.values)
    old, new = (commas(f"{side}.{n}" for n in target.values) for side in ("replica", "excluded"))
    return f"""
        INSERT INTO {target.replica} AS replica ({commas(target.identity)}, {values})
        SELECT {key}, {commas(natural.values(target))} FROM {points} WHERE is_last AND alive
        ON CONFLICT ({commas(target.identity)}) DO UPDATE SET ({values}) = ROW({new})
        WHERE record_image_ne(ROW({old}), ROW({new}))"""


def follow_ups(target: Target, points: str) -> Iterator[str]:
    yield f"""
        DELETE FROM {target.expiries} WHERE row_key = ANY (ARRAY(
            SELECT row_key FROM {points} WHERE why >= {REPLAYED} AND next_expiry IS NOT NULL
        ))"""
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
