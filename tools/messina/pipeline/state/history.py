"""Switching a table's history off and on, and the spans of time that it cannot answer for."""

from messina.clients.postgres.connection import Connection, value
from messina.model.names import TableName
from messina.pipeline.state import backfills, catalog

FILLING = "(keeps_history AND upper_inf(history_unknown))"
"""True of a row of `cdc_metadata.tables` until each of its rows has a current version again."""
REFILL_SET_ASIDE = """EXISTS (
    SELECT FROM cdc_metadata.quarantine
    WHERE table_name = $1 AND resolution IS NULL AND event ->> 'origin' <> 'stream'
)"""


def configure(db: Connection, name: TableName, *, keep: bool, retention: float | None) -> None:
    """Switching it off deletes nothing."""
    with db.transaction():
        catalog.lock(db, name)
        entry = catalog.read(db, name)
        db.execute(
            """UPDATE cdc_metadata.tables SET keeps_history = $2, history_retention = $3,
                revision = revision + (keeps_history <> $2)::integer
            WHERE table_name = $1""",
            [name.dotted, keep, retention and round(retention)],
        )
        if entry.keeps_history and not keep:
            mark_unknown(db, name, since=entry.watermark)
        elif keep and not entry.keeps_history:
            backfills.request_resync(db, name, "history was switched on")


def mark_unknown(
    db: Connection, name: TableName, *, since: int | None = None, until: int | None = None
) -> None:
    """Have the as-of function refuse these times. None is no bound."""
    db.execute(
        """UPDATE cdc_metadata.tables SET history_unknown = history_unknown + multirange(tstzrange(
            cdc_metadata.to_timestamptz($2::bigint), cdc_metadata.to_timestamptz($3::bigint)
        )) WHERE table_name = $1""",
        [name.dotted, since, until],
    )


def counted_versions(db: Connection, name: TableName) -> int:
    return int(
        value(db, "SELECT versions FROM cdc_metadata.tables WHERE table_name = $1", name.dotted)
    )


def adjust_version_count(db: Connection, name: TableName, added: int) -> None:
    """Call in the transaction that adds or removes them. `doctor` compares this with the table."""
    if added:
        statement = "UPDATE cdc_metadata.tables SET versions = versions + $2 WHERE table_name = $1"
        db.execute(statement, [name.dotted, added])
