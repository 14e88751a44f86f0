"""Finishing what waits for a table to have been read again."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import backfills, gaps, history


def settle(db: Connection, table: Table) -> None:
    """Call at the end of a run."""
    name = table.name.dotted
    rechecks = "".join(
        f" OR EXISTS (SELECT FROM {target.rechecks} WHERE due = 0)"
        for target in layout.targets(table)
    )
    found = db.execute(
        f"""SELECT {history.FILLING} FROM cdc_metadata.tables
        WHERE table_name = $1 AND (migrated OR {history.FILLING} OR {gaps.ANY_OPEN})
            AND {backfills.none_under_way(table)}
            AND NOT ({history.FILLING} AND ({history.REFILL_SET_ASIDE} {rechecks}))""",
        [name],
    ).fetchone()
    if found is None:
        return
    gaps.close(db, table.name)
    if found[0]:
        added = sum(_end_vanished_rows(db, target) for target in layout.targets(table))
        history.adjust_version_count(db, table.name, added)
    db.execute(
        f"""UPDATE cdc_metadata.tables SET migrated = false, history_unknown = CASE
            WHEN {history.FILLING} THEN history_unknown - multirange(tstzrange(now(), NULL))
            ELSE history_unknown
        END WHERE table_name = $1""",
        [name],
    )


def _end_vanished_rows(db: Connection, target: Target) -> int:
    """Give a deleted version to each row that went while history was not being kept."""
    identity = commas(target.identity)
    same_row = " AND ".join(f"replica.{name} = version.{name}" for name in target.identity)
    return db.execute(
        f"""WITH ended AS (
            UPDATE {target.history} AS version
            SET _valid_to = greatest(_valid_from + interval '1 microsecond', (
                SELECT lower(span) FROM cdc_metadata.tables, unnest(history_unknown) AS span
                WHERE table_name = $1 AND upper_inf(span)
            ))
            WHERE _valid_to IS NULL AND NOT _deleted
                AND NOT EXISTS (SELECT FROM {target.replica} AS replica WHERE {same_row})
            RETURNING {identity}, _valid_to
        )
        INSERT INTO {target.history} ({identity}, _valid_from, _deleted, _origin)
        SELECT *, true, 'repair' FROM ended""",
        [target.source.dotted],
        prepare=False,
    ).rowcount
