"""A large collection in the journal, which has its changes but only its newest state.

Otherwise a map that gains an entry with each write would take the square of its size.
"""

from messina.pipeline.schema.layout import Slot, Target

_SMALL_BYTES = 1000
_LEFT_OUT = "'true'::jsonb"


def superseded(slot: Slot) -> str:
    """SQL for what a row of the journal stores of it, once there is a later row."""
    return f"CASE WHEN {can_be_left_out(slot)} THEN {_LEFT_OUT} ELSE {slot.value} END"


def can_be_left_out(slot: Slot) -> str:
    """After a change that clears it, the state is no larger than the change."""
    is_stored = f"pg_column_size({slot.value}) > {_SMALL_BYTES} AND {slot.value} <> {_LEFT_OUT}"
    return f"({is_stored} AND ({slot.change} ? 'clear') IS NOT TRUE)"


def is_large(slot: Slot) -> str:
    return f"(pg_column_size({slot.value}) > {_SMALL_BYTES} OR {slot.value} = {_LEFT_OUT})"


def whole(target: Target, slot: Slot, row: str) -> str:
    """SQL for the state in the journal's `row`: the last that is stored, and the changes since."""
    earlier = f"{target.journal} AS earlier"
    is_earlier = f"earlier.row_key = {row}.row_key AND earlier.ts <= {row}.ts"
    return f"""CASE WHEN {row}.{slot.value} = {_LEFT_OUT} THEN (
        SELECT cdc_metadata.apply_elements(stored.state, jsonb_build_object('put', (
            SELECT coalesce(jsonb_object_agg(key, value ORDER BY earlier.ts), '{{}}')
            FROM {earlier}, jsonb_each(earlier.{slot.change} -> 'put')
            WHERE {is_earlier} AND (earlier.ts > stored.ts) IS NOT FALSE
        )), {row}.ts)
        FROM (SELECT) AS at_least_one LEFT JOIN LATERAL (
            SELECT earlier.ts, earlier.{slot.value} AS state FROM {earlier}
            WHERE {is_earlier} AND earlier.{slot.value} IS DISTINCT FROM {_LEFT_OUT}
            ORDER BY earlier.ts DESC LIMIT 1
        ) AS stored ON true
    ) ELSE {row}.{slot.value} END"""
