"""Making up for events that were set aside, in ways that cannot put an old value over a new one."""

from collections.abc import Sequence

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.core.errors import MessinaError
from messina.model.dead_letter import QUARANTINE
from messina.model.names import TableName
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.schema import column_list, layout
from messina.pipeline.state import backfills, catalog

STAGED, RECHECKED, RESYNCED = "staged again", "row read again", "table read again"

# Promote places a logged write by its own timestamp, so history gets it too. But a resync since
# then may have made up for an unlogged delete of that row, which it could not record.
_STILL_HOLDS = f"""queue = '{QUARANTINE}' AND event ->> 'origin' = 'stream'
    AND cdc_metadata.to_timestamptz((event ->> 'commit_timestamp')::bigint) > (
        SELECT coalesce(resync_requested_at, '-infinity') FROM cdc_metadata.tables
        WHERE table_name = $1
    )"""


def replay(db: Connection, name: TableName, ids: Sequence[int] | None) -> dict[str, int]:
    """Replay the table's open entries, or those of them in `ids`. Return how many went each way."""
    with db.transaction():
        catalog.lock(db, name)
        entry = catalog.read(db, name)
        stage = layout.stage_table(entry.table)
        if cause := entry.blocked or column_list.find_drift(db, name):
            raise MessinaError(f"Nothing can be replayed yet: {cause}")

        def take(resolution: str, condition: str, into: str, columns: str) -> int:
            return db.execute(
                f"""WITH taken AS (
                    UPDATE cdc_metadata.quarantine SET resolution = $2, resolved_at = now()
                    WHERE table_name = $1 AND resolution IS NULL AND {condition}
                        AND ($3::bigint[] IS NULL OR id = ANY ($3))
                    RETURNING event
                )
                INSERT INTO {into} SELECT {columns} FROM taken,
                    json_populate_record(NULL::{stage}, event) AS staged""",
                [name.dotted, resolution, ids],
            ).rowcount

        done = {STAGED: take(STAGED, _STILL_HOLDS, stage, "staged.*")}
        done[RECHECKED] = 0
        for target in layout.targets(entry.table):
            keys, its = commas(target.keys), f"event ->> 'scope' = '{target.scope}'"
            done[RECHECKED] += take(
                RECHECKED, its, f"{target.rechecks} (due, {keys})", f"0, {keys}"
            )
        done[RESYNCED] = quarantine.resolve_table(db, name, RESYNCED, ids)
        if done[RESYNCED]:
            backfills.request_resync(db, name, "a dead letter that names no row was replayed")
    return {way: count for way, count in done.items() if count}
