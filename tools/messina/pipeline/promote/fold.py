"""The query that works out each affected row's state at each moment that it changed.

A row's events are folded in timestamp order, from its last state before the earliest new one.
Going in that order makes "the last write wins" a matter of carrying values forward, and makes the
result depend on the set of events alone: not on their order, batching or duplicates.

The result is one *point* for each row and moment. Parameters: $1 the stage's rows, $2 the
horizon, $3 the watermark, $4 the keys of the rows in which something has expired.
"""

from messina.clients.postgres.sql import commas, literal
from messina.model.clock import SECOND
from messina.model.row_keys import PARTITION_BYTES
from messina.pipeline.promote import row_state
from messina.pipeline.schema import collection_state, layout
from messina.pipeline.schema.layout import MARKER, SEEN, Slot, Target

# Why there is a point. Where two coincide, the greater stands.
EXPIRY, ARRIVED, REFOLDED, BASE = range(4)

NEW_VERSION = f"(changed AND why <> {BASE})"
JOURNALLED = f"(why NOT IN ({BASE}, {EXPIRY}))"
IN_BATCH = "ctid = ANY ($1::tid[])"
TOO_LATE = "(origin = 'stream' AND commit_timestamp < $2::bigint)"
_END_OF_TIME = 2**63 - 1
_CLEAR = """'{"clear": true, "put": {}}'::jsonb"""


def points(target: Target, only: str = "true", *, whole_journal: bool = False) -> str:
    """`only` is a condition on the events of single rows.

    With `whole_journal`, the rows in $4 are folded from their oldest state that is kept.
    """
    keys = commas(target.keys)
    oldest = f"(SELECT min(ts) + 1 FROM {target.journal} WHERE row_key = given.row_key)"
    return f"""
        WITH arrived AS MATERIALIZED ({arrived(target)} WHERE {only}),
        fresh AS MATERIALIZED (
            TABLE arrived UNION ALL {_newly_deleted(target)} UNION ALL {_deleted_earlier(target)}
        ),
        starts AS MATERIALIZED (
            SELECT row_key, min(ts) AS ts FROM (
                SELECT row_key, ts FROM fresh
                UNION ALL SELECT row_key, {oldest if whole_journal else _END_OF_TIME}
                FROM unnest($4::bytea[]) AS given(row_key)
            ) AS affected GROUP BY row_key ORDER BY row_key
        ),
        latest AS MATERIALIZED (
            SELECT starts.ts AS start, kept.* FROM starts, LATERAL (
                SELECT * FROM {target.journal}
                WHERE row_key = starts.row_key ORDER BY ts DESC LIMIT 1
            ) AS kept
        ),
        late AS (SELECT row_key, start AS ts FROM latest WHERE ts >= start),
        events AS MATERIALIZED (
            TABLE fresh UNION ALL {_base(target)} UNION ALL {_replayed(target)}
        ),
        expiries AS (
            SELECT DISTINCT ON (row_key, due) row_key, due, {keys}
            FROM (
                SELECT row_key, ts, {keys}, max(ts) OVER (PARTITION BY row_key) AS latest,
                    {row_state.expiries(target, "change")} AS dues
                FROM events
                WHERE EXISTS (SELECT FROM events WHERE {row_state.any_expiry(target, "change")})
            ) AS expiring, unnest(dues) AS due
            WHERE due > ts AND due <= greatest(latest, $3::bigint)
        ),
        moments AS MATERIALIZED (
            SELECT *, count(*) OVER (PARTITION BY row_key, ts) > 1 AS tied FROM (
                TABLE events UNION ALL SELECT {_event(target, EXPIRY, ts="due")} FROM expiries
            ) AS everything
        ),
        merged AS (
            SELECT {_merged_ties(target)} FROM moments WHERE tied GROUP BY row_key, ts
            UNION ALL SELECT * FROM moments WHERE NOT tied
        )
        {_carried_forward(target)}
    """


def _event(target: Target, why: int, /, **given: str) -> str:
    """The select list that every source of events shares. What is not given is null."""
    columns = {"row_key": "row_key", "ts": "ts", "why": str(why), "deleted": "false"}
    columns |= {"correlation_id": "NULL::uuid", "origin": "NULL::text"}
    columns |= {key: key for key in target.keys}
    for slot in target.slots:
        columns[slot.touched] = "false"
        columns[slot.value] = f"NULL::{slot.wire_type}"
        columns[slot.expiry] = "NULL::bigint"
    columns |= {slot.change: "NULL::jsonb" for slot in target.collections}
    return commas(f"{given.get(name, default)} AS {name}" for name, default in columns.items())


def _written(slot: Slot, touched: str, value: str, expiry: str) -> dict[str, str]:
    return {
        slot.touched: touched,
        slot.value: f"CASE WHEN {touched} THEN {value} END",
        slot.expiry: f"CASE WHEN {touched} AND {value} IS NOT NULL THEN {expiry} END",
    }


def _delete(target: Target, **given: str) -> str:
    changes = {slot.change: _CLEAR for slot in target.collections}
    return _event(target, ARRIVED, deleted="true", origin="'stream'", **changes, **given)


def arrived(target: Target) -> str:
    """The batch's events of single rows."""
    given = _written(MARKER, "(operation = 'INSERT' AND origin = 'stream')", "ts", "expiry")
    seen = "(operation = 'INSERT' AND origin <> 'stream' OR hidden_value IS TRUE)"
    # Only a marker that never expires is sure to outlast a hidden value.
    seen_until = f"CASE WHEN hidden_value THEN {layout.HIDDEN_FOR_EVER} ELSE ts END"
    given |= _written(SEEN, seen, seen_until, "expiry")
    flags = []
    for column in target.shape.cells:
        slot = Slot.of(column)
        field = literal(column.field)
        if column.type.multi_cell:
            given[slot.change] = f"CASE WHEN deleted THEN {_CLEAR} ELSE changes -> {field} END"
        else:
            flags.append(f", {field} = ANY (touched) AS {slot.touched}")
            given |= _written(slot, slot.touched, layout.staged_column(column), "expiry")
    given |= {"deleted": "deleted", "origin": "origin", "correlation_id": "correlation_id::uuid"}
    return f"""
        SELECT {_event(target, ARRIVED, **given)} FROM (
            SELECT *, commit_timestamp AS ts, operation = 'DELETE' AS deleted,
                (coalesce(arrived_at, commit_timestamp) / {SECOND} + ttl) * {SECOND} AS expiry,
                elements::jsonb AS changes {"".join(flags)}
            FROM {target.stage}
            WHERE {IN_BATCH} AND scope = '{target.scope}' AND NOT {TOO_LATE}
            OFFSET 0
        ) AS staged"""


def _newly_deleted(target: Target) -> str:
    """A delete for each known row under one of the batch's range, partition or table deletes."""
    given = {key: f"known.{key}" for key in ("row_key", *target.keys)}
    given |= {"ts": "wide.commit_timestamp", "correlation_id": "wide.correlation_id::uuid"}
    return f"""
        SELECT {_delete(target, **given)}
        FROM {target.stage} AS wide, LATERAL (
            SELECT DISTINCT ON (row_key) row_key, ts, deleted, {commas(target.keys)}
            FROM {target.journal}
            WHERE row_key >= wide.row_key AND row_key < wide.row_key_end
                AND ts <= wide.commit_timestamp
            ORDER BY row_key DESC, ts DESC
        ) AS known
        WHERE wide.{IN_BATCH} AND wide.row_key_end IS NOT NULL AND NOT {TOO_LATE}
            AND NOT (known.deleted AND known.ts < wide.commit_timestamp)"""


def _deleted_earlier(target: Target) -> str:
    """A delete for each of the batch's events that a kept, later delete covers."""
    deletes = layout.deletes_table(target.source)
    given = {"row_key": "arrived.row_key", "ts": "wide.ts", "correlation_id": "wide.correlation_id"}
    return f"""
        SELECT {_delete(target, **given)} FROM arrived, LATERAL (
            SELECT ts, correlation_id FROM {deletes}
            WHERE partition IN ('', substring(arrived.row_key FOR {PARTITION_BYTES}))
                AND ts >= arrived.ts
                AND arrived.row_key >= row_key AND arrived.row_key < row_key_end
            ORDER BY ts, correlation_id LIMIT 1
        ) AS wide
        WHERE EXISTS (SELECT FROM {deletes} WHERE ts >= (SELECT min(ts) FROM arrived))"""


def _base(target: Target) -> str:
    """The last state before the new events, as one event that writes everything."""
    given: dict[str, str] = {}
    for slot in target.slots:
        given |= {slot.touched: "true", slot.value: slot.value, slot.expiry: slot.expiry}
    for slot in target.collections:
        state = collection_state.whole(target, slot, "entry")
        given[slot.change] = f"jsonb_build_object('clear', true, 'put', coalesce({state}, '{{}}'))"
    return f"""
        SELECT {_event(target, BASE, **given)} FROM latest AS entry WHERE ts < start
        UNION ALL SELECT kept.* FROM late, LATERAL (
            SELECT {_event(target, BASE, **given)} FROM (
                SELECT * FROM {target.journal}
                WHERE row_key = late.row_key AND ts < late.ts ORDER BY ts DESC LIMIT 1
            ) AS entry
        ) AS kept"""


def _replayed(target: Target) -> str:
    given = {name: name for name in ("deleted", "correlation_id", "origin")}
    for slot in target.slots:
        given |= _written(slot, f"({slot.touched} IS TRUE)", slot.value, slot.expiry)
    for slot in target.collections:
        given[slot.change] = f"CASE WHEN deleted THEN {_CLEAR} ELSE {slot.change} END"
    return f"""
        SELECT kept.* FROM late, LATERAL (
            SELECT {_event(target, REFOLDED, **given)} FROM {target.journal}
            WHERE row_key = late.row_key AND ts >= late.ts OFFSET 0
        ) AS kept"""


def _merged_ties(target: Target) -> str:
    """CQL's rules for one timestamp: a delete, then null, then the later expiry, then bytes."""
    credited = "ORDER BY deleted DESC, origin DESC NULLS LAST, correlation_id"
    given = {"why": "max(why)", "deleted": "bool_or(deleted)"}
    for name in ("correlation_id", "origin", *target.keys):
        given[name] = f"(array_agg({name} {credited}))[1]"
    conflicts = ["false"]
    for slot in target.slots:
        rank = f"{slot.value} IS NULL DESC, {slot.expiry} DESC NULLS LAST, {_bytes(slot)} DESC"
        given[slot.touched] = f"bool_or({slot.touched})"
        for name in (slot.value, slot.expiry):
            winner = f"(array_agg({name} ORDER BY {rank}) FILTER (WHERE {slot.touched}))[1]"
            given[name] = f"CASE WHEN NOT bool_or(deleted) THEN {winner} END"
        # Wire values do not order every type as its CQL bytes do, so the source is asked too.
        conflicts.append(f"count(DISTINCT {_bytes(slot)}) > 1")
    for slot in target.collections:
        merged = f"cdc_metadata.merge_elements({slot.change})"
        given[slot.change] = f"CASE WHEN bool_or(deleted) THEN {_CLEAR} ELSE {merged} END"
    return f"{_event(target, ARRIVED, **given)}, {' OR '.join(conflicts)} AS conflict"


def _bytes(slot: Slot) -> str:
    function = {
        "text": "textsend",
        "bigint": "int8send",
        "real": "float4send",
        "double precision": "float8send",
        "boolean": "boolsend",
        "bytea": "byteasend",
    }[slot.wire_type]
    return f"{function}({slot.value})"


def own_columns(target: Target) -> list[str]:
    """What a point has of its event."""
    names = ["row_key", "ts", "why", "deleted", "correlation_id", "origin", *target.keys]
    return names + [s.touched for s in target.slots] + [s.change for s in target.collections]


def point_columns(target: Target) -> list[str]:
    """Those before `alive`, `in_doubt`, `next_expiry`, `changed`, `was_alive` and `is_last`."""
    state = [name for slot in target.slots for name in (slot.value, slot.expiry)]
    return [*own_columns(target), "place", *state, *(slot.value for slot in target.collections)]


def _carried_forward(target: Target) -> str:
    """Four passes in one order: number, find each last write, fetch it, compare with before."""
    kept = [*own_columns(target), "conflict", "place"]
    traced, fetched, current = ["*"], [*kept], [*kept]
    for index, slot in enumerate(target.slots):
        last = f"max(place) FILTER (WHERE {slot.touched} OR deleted) OVER key"
        traced.append(f"place - {last} AS back_{index}")
        for name in (slot.value, slot.expiry):
            fetched.append(f"lag({name}, back_{index}) OVER key AS {name}")
            unexpired = f"CASE WHEN {row_state.live(slot, 'ts')} THEN {name} END AS {name}"
            current.append(name if slot in (MARKER, SEEN) else unexpired)  # those two outlast it
    for slot in target.collections:
        traced.append(f"cdc_metadata.fold_elements({slot.change}, ts) OVER key AS {slot.value}")
        fetched.append(slot.value)
        current.append(slot.value)
    key = "WINDOW key AS (PARTITION BY row_key ORDER BY ts ROWS UNBOUNDED PRECEDING)"
    return f"""
        SELECT {commas(point_columns(target))}, alive, in_doubt, next_expiry,
            shown IS DISTINCT FROM lag(shown) OVER key AS changed,
            lag(alive) OVER key AS was_alive, lead(ts) OVER key IS NULL AS is_last
        FROM (
            SELECT *, {row_state.alive_at(target, "ts")} AS alive,
                {row_state.in_doubt(target, f"why = {EXPIRY}")} AS in_doubt,
                {row_state.next_expiry(target, "ts")} AS next_expiry,
                {row_state.shown(target)} AS shown
            FROM (
                SELECT {commas(current)} FROM (
                    SELECT {commas(fetched)} FROM (
                        SELECT {commas(traced)} FROM (
                            SELECT *, (row_number() OVER key)::integer AS place FROM merged {key}
                        ) AS numbered {key}
                    ) AS traced {key}
                ) AS fetched OFFSET 0
            ) AS current
        ) AS judged {key}"""
