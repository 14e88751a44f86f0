"""Removing the journal's events and history's versions that have outlived their retention."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.model.names import TableName
from messina.pipeline.promote import row_state
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, event_log, history, promotion, run_lock

_ROWS = 20_000


def prune_journal(db: Connection, name: TableName, horizon: int) -> bool:
    """Keep one journal row for each live row before `horizon`. True if there is more to do."""
    with run_lock.run(db, name, db.transaction()):
        table = catalog.read(db, name).table
        if (reached := promotion.advance_horizon(db, table, horizon)) is None:
            return False
        db.execute(f"DELETE FROM {layout.deletes_table(name)} WHERE ts < $1", [reached])
        return max(_prune_journal(db, target, reached) for target in layout.targets(table)) > 0


def _prune_journal(db: Connection, target: Target, horizon: int) -> int:
    journal = target.journal
    moment = "$1::bigint - 1"
    return db.execute(
        f"""WITH kept AS MATERIALIZED (
            SELECT latest.* FROM (
                SELECT DISTINCT row_key FROM (
                    SELECT row_key FROM {journal} WHERE prune_at < $1
                    ORDER BY prune_at LIMIT {_ROWS}
                ) AS oldest
            ) AS due, LATERAL (
                SELECT ctid AS place, row_key, ts, {row_state.alive_at(target, moment)} AS alive,
                    {row_state.next_expiry(target, moment)} AS next_expiry
                FROM {journal} WHERE row_key = due.row_key AND ts < $1 ORDER BY ts DESC LIMIT 1
            ) AS latest
        ), settled AS (
            UPDATE {journal} AS row SET prune_at = kept.next_expiry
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
    ).rowcount


def remove_expired_versions(db: Connection, name: TableName) -> bool:
    """True if there is more to do."""
    if history.retention_cutoff(db, name) is None:
        return False
    with run_lock.run(db, name, event_log.batch(db, name, "retention")) as batch:
        if (cutoff := history.retention_cutoff(db, name)) is not None:
            targets = layout.targets(catalog.read(db, name).table)
            batch.total.rows = sum(_remove(db, target, cutoff) for target in targets)
        if batch.total.rows:
            history.adjust_version_count(db, name, -batch.total.rows)
            history.mark_unknown(db, name, until=cutoff)
    return batch.total.rows >= _ROWS


def _remove(db: Connection, target: Target, cutoff: int) -> int:
    """Oldest first, so that no gap opens. A row's delete goes with its last live version."""
    same_row = " AND ".join(f"last.{name} = ended.{name}" for name in target.identity)
    return db.execute(
        f"""WITH ended AS MATERIALIZED (
            SELECT ctid AS "$place", {commas(target.identity)}, _valid_to FROM {target.history}
            WHERE _valid_to <= cdc_metadata.to_timestamptz($1::bigint)
            ORDER BY _valid_to LIMIT {_ROWS}
        )
        DELETE FROM {target.history} WHERE ctid = ANY (ARRAY(
            SELECT "$place" FROM ended
            UNION ALL SELECT deletion.ctid FROM ended, LATERAL (
                SELECT ctid FROM {target.history} AS last
                WHERE {same_row} AND last._valid_from = ended._valid_to
                    AND last._valid_to IS NULL AND last._deleted OFFSET 0
            ) AS deletion
        ))""",
        [cutoff],
        prepare=False,
    ).rowcount
