"""Forgetting the events that are too old for a late one to come before them."""

from messina.clients.postgres.connection import Connection, value
from messina.model.names import TableName
from messina.pipeline.promote import row_state
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import backfills, catalog, run_lock

_ROWS = 20_000


def prune(db: Connection, name: TableName, horizon: int) -> bool:
    """Keep one journal row for each live row before `horizon`. True if there is more to do."""
    with run_lock.run(db, name, db.transaction()):
        table = catalog.read(db, name).table
        # A first backfill dates rows by their cells, however old, so it needs the whole journal.
        horizon = value(
            db,
            f"""UPDATE cdc_metadata.tables SET horizon = greatest(horizon, $2)
            WHERE table_name = $1 AND {backfills.none_under_way(table)} RETURNING horizon""",
            name.dotted,
            horizon,
        )
        if horizon is None:
            return False
        db.execute(f"DELETE FROM {layout.deletes_table(name)} WHERE ts < $1", [horizon])
        return max(_prune_journal(db, target, horizon) for target in layout.targets(table)) > 0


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
