"""Removing the journal's events and history's versions that have outlived their retention."""

from collections.abc import Iterable

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.model.names import TableName
from messina.pipeline.promote import row_state
from messina.pipeline.schema import collection_state, layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, event_log, history, promotion, run_lock, seals, shards

_ROWS = 20_000


def prune_journal(db: Connection, name: TableName, horizon: int) -> bool:
    """Keep one journal row for each live row before `horizon`. True if there is more to do."""
    if promotion.read(db, name).horizon < horizon and not _advance_horizon(db, name, horizon):
        return False
    targets = layout.targets(catalog.read(db, name).table)
    due = (f"SELECT row_key FROM {target.journal} WHERE prune_at < $1" for target in targets)
    if not (work := shards.count_work(db, " UNION ALL ".join(due), _ROWS, horizon)):
        return False
    with run_lock.run_on_shards(db, name, work, _ROWS, db.transaction()) as (_, ours):
        for target in layout.targets(catalog.read(db, name).table):
            _prune_journal(db, target, ours, min(horizon, promotion.read(db, name).horizon))
    return True


def _advance_horizon(db: Connection, name: TableName, horizon: int) -> bool:
    """Between batches, since each goes by the horizon that it began with."""
    with run_lock.run(db, name, db.transaction()):
        if advanced := promotion.advance_horizon(db, catalog.read(db, name).table, horizon):
            db.execute(f"DELETE FROM {layout.deletes_table(name)} WHERE ts < $1", [horizon])
    return advanced


def _prune_journal(db: Connection, target: Target, ours: Iterable[int], horizon: int) -> None:
    journal = target.journal
    moment = "$1::bigint - 1"
    cells = [name for slot in target.slots for name in (slot.value, slot.expiry)]
    cells += [
        f"{collection_state.whole(target, s, 'entry')} AS {s.value}" for s in target.collections
    ]
    states = [slot.value for slot in target.collections]
    changes = ["prune_at = kept.next_expiry", *(f"{name} = kept.{name}" for name in states)]
    db.execute(
        f"""WITH kept AS MATERIALIZED (
            SELECT latest.* FROM (
                SELECT DISTINCT row_key FROM (
                    SELECT row_key FROM {journal} WHERE prune_at < $1 AND {shards.among(ours)}
                    ORDER BY prune_at LIMIT {_ROWS}
                ) AS oldest
            ) AS due, LATERAL (
                SELECT {commas(["place", "row_key", "ts", *states])},
                    {row_state.alive_at(target, moment)} AS alive,
                    {row_state.next_expiry(target, moment)} AS next_expiry
                FROM (
                    SELECT ctid AS place, row_key, ts, {commas(cells)} FROM {journal} AS entry
                    WHERE row_key = due.row_key AND ts < $1 ORDER BY ts DESC LIMIT 1
                ) AS state
            ) AS latest
        ), settled AS (
            UPDATE {journal} AS row SET {commas(changes)}
            FROM kept WHERE row.ctid = kept.place AND kept.alive
        )
        DELETE FROM {journal} WHERE ctid = ANY (ARRAY(
            SELECT older.ctid FROM kept, LATERAL (
                SELECT ctid FROM {journal}
                WHERE row_key = kept.row_key AND ts <= kept.ts - kept.alive::integer OFFSET 0
            ) AS older
        ))""",
        [horizon],
        prepare=False,
    )


def remove_expired_versions(db: Connection, name: TableName) -> bool:
    """True if there is more to do."""
    if history.retention_cutoff(db, name) is None:
        return False
    with run_lock.run(db, name, event_log.batch(db, name, "retention")) as batch:
        if (cutoff := history.retention_cutoff(db, name)) is not None:
            targets = layout.targets(catalog.read(db, name).table)
            batch.total.rows = -history.record(db, name, [_remove(db, t, cutoff) for t in targets])
        if batch.total.rows:
            history.mark_unknown(db, name, until=cutoff)
    return batch.total.rows >= _ROWS


def _remove(db: Connection, target: Target, cutoff: int) -> seals.Change:
    """Oldest first, so that no gap opens. A row's delete goes with its last live version.

    An end counts only if the next version begins there, since the seal covers only beginnings.
    """
    same_row = " AND ".join(f"next.{name} = ended.{name}" for name in target.identity)
    return seals.delete(
        db,
        target,
        f"""WITH expired AS MATERIALIZED (
            SELECT ended.ctid AS place, next.ctid AS next_place, "$gone" AS is_last_delete
            FROM {target.history} AS ended, LATERAL (
                SELECT ctid, _valid_to IS NULL AND _deleted AS "$gone"
                FROM {target.history} AS next
                WHERE {same_row} AND next._valid_from = ended._valid_to OFFSET 0
            ) AS next
            WHERE ended._valid_to <= cdc_metadata.to_timestamptz($1::bigint)
            ORDER BY ended._valid_to LIMIT {_ROWS}
        )
        DELETE FROM {target.history} WHERE ctid = ANY (ARRAY(
            SELECT place FROM expired UNION ALL SELECT next_place FROM expired WHERE is_last_delete
        ))""",
        cutoff,
    )
