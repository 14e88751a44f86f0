"""Removing the versions that ended longer ago than a table's history is kept."""

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import catalog, event_log, history, run_lock

_ROWS = 20_000
# Never past the journal's horizon: a late event must find the version that it falls in.
_CUTOFF = f"""SELECT least(watermark - history_retention * {clock.SECOND}, horizon - 1)
    FROM cdc_metadata.tables
    WHERE table_name = $1 AND history_retention IS NOT NULL AND watermark IS NOT NULL"""


def remove_expired(db: Connection, name: TableName) -> bool:
    """True if there is more to do."""
    if value(db, _CUTOFF, name.dotted) is None:
        return False
    with run_lock.run(db, name, event_log.batch(db, name, "retention")) as batch:
        if (cutoff := value(db, _CUTOFF, name.dotted)) is not None:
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
