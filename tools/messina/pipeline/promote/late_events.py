"""Late events that the fold cannot put in their place."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.pipeline.promote.fold import IN_BATCH, TOO_LATE
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import backfills


def ask_for_rechecks(db: Connection, target: Target, staged: str, horizon: int) -> None:
    """Ask the source about each row that has one.

    One from before the horizon has nothing left to be ordered against. And what came after
    its timestamp, but before it landed, outranks it wrongly: an observation, or a truncation.
    """
    keys, table = commas(target.keys), target.shape.table
    outranked = f"""(
        NOT ({backfills.none_under_way(table, "$3")})
        OR EXISTS (
            SELECT FROM {layout.deletes_table(table.name)}
            WHERE partition = '' AND ts >= commit_timestamp
        ) OR EXISTS (
            SELECT FROM {target.journal} AS later
            WHERE later.row_key >= staged.row_key AND later.ts >= commit_timestamp
                AND later.row_key < coalesce(staged.row_key_end, staged.row_key || '\\x00')
                AND later.origin <> 'stream'
        )
    )"""
    db.execute(
        f"""WITH late AS MATERIALIZED (
            SELECT scope, row_key, row_key_end, {keys} FROM {target.stage} AS staged
            WHERE {IN_BATCH} AND CASE WHEN {TOO_LATE} THEN true
                WHEN arrived_at IS NOT NULL THEN {outranked} END
        )
        INSERT INTO {target.rechecks} (due, {keys})
        SELECT 0, {keys} FROM late WHERE scope = '{target.scope}'
        UNION SELECT 0, known.* FROM late AS wide, LATERAL (
            SELECT {keys} FROM {target.journal}
            WHERE row_key >= wide.row_key AND row_key < wide.row_key_end OFFSET 0
        ) AS known WHERE wide.row_key_end IS NOT NULL""",
        [staged, horizon, table.name.dotted],
        prepare=False,
    )
