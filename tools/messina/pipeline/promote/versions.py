"""The statements that write a batch's points to history.

Each looks its keys up one by one, so that no plan's cost depends on how long history is.
"""

from typing import NamedTuple

from messina.clients.postgres.sql import commas
from messina.pipeline.promote import natural
from messina.pipeline.promote.fold import BASE, NEW_VERSION, REPLAYED
from messina.pipeline.schema import equality
from messina.pipeline.schema.layout import Target


class Statements(NamedTuple):
    undo: str
    reopen: str
    close: str
    add: str


def statements(target: Target, points: str, *, rewind_all: bool = False) -> Statements:
    history, key = target.history, natural.key(target)
    its = f"FROM {history} AS version WHERE {natural.has_key(target, 'version', 'since')}"
    # A late event, or one before an expiry, undoes the versions after the state it starts from.
    late = "true" if rewind_all else f"why = {REPLAYED} OR why = {BASE} AND next_expiry IS NOT NULL"
    rewound = f"""(
        SELECT {key}, cdc_metadata.to_timestamptz(ts + (why = {BASE})::integer) AS moment
        FROM {points} WHERE place = 1 AND row_key IN (SELECT row_key FROM {points} WHERE {late})
    ) AS since"""
    return Statements(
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
            SELECT {key}, {commas(natural.values(target))}, cdc_metadata.to_timestamptz(ts),
                cdc_metadata.to_timestamptz(lead(ts) OVER (PARTITION BY row_key ORDER BY ts)),
                NOT alive, correlation_id, coalesce(origin, 'expiry')
            FROM {points} WHERE {NEW_VERSION}""",
    )


def restart_where_wrong(target: Target, points: str) -> str:
    """Make a version of each starting state that history does not have."""
    state = commas(f"{value} AS value_{n}" for n, value in enumerate(natural.values(target)))
    agrees = equality.same_values(
        target,
        [f"version.{name}" for name in target.values],
        [f"base.value_{n}" for n in range(len(target.values))],
    )
    return f"""
        UPDATE {points} SET why = {REPLAYED}, changed = true, origin = 'repair'
        WHERE why = {BASE} AND row_key IN (
            SELECT row_key FROM (
                SELECT row_key, ts, alive, {natural.key(target)}, {state}
                FROM {points} WHERE why = {BASE}
            ) AS base
            WHERE NOT coalesce((
                SELECT CASE WHEN base.alive THEN NOT _deleted AND {agrees} ELSE _deleted END
                FROM {target.history} AS version
                WHERE {natural.has_key(target, "version", "base")}
                    AND _valid_from <= cdc_metadata.to_timestamptz(base.ts)
                ORDER BY _valid_from DESC LIMIT 1
            ), NOT alive)
        )"""


def check(target: Target, points: str) -> str:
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
                SELECT row_key, alive, place, {natural.key(target)} FROM {points} WHERE is_last
            ) AS touched
            LEFT JOIN LATERAL (
                SELECT ctid, {commas(target.values)} FROM {target.replica} AS replica
                WHERE {natural.has_key(target, "replica", "touched")} OFFSET 0
            ) AS replica ON true,
            LATERAL (
                SELECT bool_or(_valid_to IS DISTINCT FROM next_from) AS broken,
                    bool_or(disagrees) FILTER (WHERE next_from IS NULL) AS disagrees
                FROM (
                    SELECT _valid_to, lag(_valid_from) OVER newest_first AS next_from,
                        CASE WHEN touched.alive THEN _deleted OR NOT {agrees} ELSE NOT _deleted END
                            AS disagrees
                    FROM {target.history} AS version
                    WHERE {natural.has_key(target, "version", "touched")}
                    WINDOW newest_first AS (ORDER BY _valid_from DESC ROWS UNBOUNDED PRECEDING)
                    ORDER BY _valid_from DESC LIMIT touched.place + 1
                ) AS newest
            ) AS recent
        ) AS judged WHERE broken OR disagrees"""
