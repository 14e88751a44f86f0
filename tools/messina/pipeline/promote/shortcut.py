"""The points of the events that need no ordering, as do nearly all of a first load's.

Such an event is its row's only one in the batch and follows all that the journal has of it, with
no TTL and no delete of a range nearby. The fold takes the rest, and would give the same points.
Parameters: $1 the stage's rows, $2 the horizon.
"""

from messina.clients.postgres.sql import commas
from messina.model.row_keys import PARTITION_BYTES
from messina.pipeline.promote import fold, row_state
from messina.pipeline.schema import collection_state, layout
from messina.pipeline.schema.layout import Target


def points(target: Target) -> str:
    """With the columns of `fold.points`."""
    carried = [f"event.{name}" for name in fold.own_columns(target)]
    carried += ["false AS conflict", "1 + (base.ts IS NOT NULL)::integer AS place"]
    for slot in target.slots:
        writes = f"event.{slot.touched} OR event.deleted"
        carried += [
            f"CASE WHEN {writes} THEN event.{name} ELSE base.{name} END AS {name}"
            for name in (slot.value, slot.expiry)
        ]
    carried += [
        f"cdc_metadata.apply_elements(base.{s.value}, event.{s.change}, event.ts) AS {s.value}"
        for s in target.collections
    ]
    deletes = layout.deletes_table(target.source)
    partition = f"substring(event.row_key FOR {PARTITION_BYTES})"
    return f"""
        SELECT {commas(fold.point_columns(target))}, alive, in_doubt, NULL::bigint,
            CASE WHEN was_alive THEN {row_state.shown(target)} IS DISTINCT FROM was_shown
                ELSE alive END,
            was_alive, true
        FROM (
            SELECT *, {row_state.alive_at(target, "ts")} AS alive,
                {row_state.in_doubt(target, "false")} AS in_doubt
            FROM (
                SELECT {commas(carried)}, base.was_alive, base.was_shown
                FROM ({_alone(target)}) AS event LEFT JOIN LATERAL ({_base(target)}) AS base ON true
                WHERE (base.ts < event.ts AND base.is_plain) IS NOT FALSE AND (
                    NOT EXISTS (SELECT FROM {deletes}) OR NOT EXISTS (
                        SELECT FROM {deletes} WHERE partition IN ('', {partition}) OFFSET 0
                    )
                ) OFFSET 0
            ) AS current
        ) AS judged"""


def _alone(target: Target) -> str:
    return f"""
        SELECT * FROM (
            SELECT *, count(*) OVER (PARTITION BY row_key) AS events
            FROM ({fold.arrived(target)}) AS arrived
        ) AS counted WHERE events = 1 AND ({row_state.any_expiry(target, "change")}) IS NOT TRUE"""


def _base(target: Target) -> str:
    hard = [
        row_state.any_expiry(target, "value"),
        *map(collection_state.is_large, target.collections),
    ]
    return f"""
        SELECT *, {row_state.alive_at(target, "ts")} AS was_alive,
            {row_state.shown(target)} AS was_shown, ({" OR ".join(hard)}) IS NOT TRUE AS is_plain
        FROM {target.journal} WHERE row_key = event.row_key ORDER BY ts DESC LIMIT 1"""
