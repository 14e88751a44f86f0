"""Removing from `cdc_metadata` what has outlived its retention."""

from messina.clients.postgres.connection import Connection, value
from messina.config.settings import Settings
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, changed_keys

_ROWS = 20_000


def purge(db: Connection, settings: Settings) -> bool:
    """True if there is more to do."""
    keep = settings.bookkeeping
    removed = [
        _purge(db, "event_log", "logged_at", keep.event_log_retention),
        _purge(db, "diagnostic_log", "logged_at", keep.diagnostic_log_retention),
        _purge(db, "quarantine", "resolved_at", keep.quarantine_retention),
        _purge(db, "reconciliation_log", "resolved_at", keep.reconciliation_retention, "resolved"),
    ]
    _close_dead_reconciliations(db)
    listed = [table.name.dotted for table in settings.tables]
    _note_unlisted_tables(db, listed)
    _forget_dropped_tables(db, listed)
    expired = changed_keys.expire(db, keep.changes_retention)
    more = [changed_keys.prune(db, catalog.read(db, name).table) for name in expired]
    return _ROWS in removed or any(more)


def _purge(db: Connection, table: str, column: str, seconds: float, closed: str = "true") -> int:
    return db.execute(
        f"""DELETE FROM cdc_metadata.{table} WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM cdc_metadata.{table}
            WHERE {closed} AND {column} < now() - make_interval(secs => $1)
            ORDER BY {column} LIMIT {_ROWS} FOR UPDATE SKIP LOCKED
        ))""",
        [seconds],
        prepare=False,
    ).rowcount


def _close_dead_reconciliations(db: Connection) -> None:
    """They can still be resumed, for a day."""
    db.execute("""
        UPDATE cdc_metadata.reconciliation_checkpoints
        SET status = 'failed', error_message = 'Its process has ended'
        WHERE status = 'running' AND saved_at < now() - interval '1 minute'
            AND NOT EXISTS (SELECT FROM pg_locks WHERE pid = backend_pid);
        WITH abandoned AS (
            UPDATE cdc_metadata.reconciliation_checkpoints SET state = NULL
            WHERE status = 'failed' AND state IS NOT NULL AND saved_at < now() - interval '2 days'
            RETURNING run_id
        )
        DELETE FROM cdc_metadata.reconciliation_suspects WHERE run_id IN (TABLE abandoned)
    """)


def _note_unlisted_tables(db: Connection, listed: list[str]) -> None:
    """For their as-of functions. A watermark that moves again takes it back."""
    db.execute(
        """UPDATE cdc_metadata.tables SET followed = false
        WHERE followed AND table_name <> ALL ($1::text[])""",
        [listed],
    )


def _forget_dropped_tables(db: Connection, listed: list[str]) -> None:
    """An entry stays for as long as it is listed, or any of its tables exists.

    That includes the journal, whose values no erasure or removal could otherwise find.
    """
    known = catalog.is_followed_by_name(db)
    journals = ((name, layout.journal_table(name)) for name in known if name.dotted not in listed)
    kept = [name.dotted for name, table in journals if value(db, "SELECT to_regclass($1)", table)]
    db.execute(
        """WITH gone AS (
            DELETE FROM cdc_metadata.tables WHERE table_name <> ALL ($1::text[]) AND NOT EXISTS (
                SELECT FROM cdc_metadata.layer_columns AS made
                WHERE made.table_name = tables.table_name AND to_regclass(relation) IS NOT NULL
            ) RETURNING table_name
        ), problems AS (DELETE FROM cdc_metadata.problems WHERE table_name IN (TABLE gone))
        DELETE FROM cdc_metadata.quarantine WHERE table_name IN (TABLE gone)""",
        [listed + kept],
    )
