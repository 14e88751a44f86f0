"""`cdc_metadata.reconciliation_repairs`: what was done about each entry of the log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from messina.clients.postgres.connection import Connection
from messina.pipeline.reconcile import log
from messina.pipeline.reconcile.log import LogEntry
from messina.pipeline.reconcile.row_pairs import RowPair

Action = Literal["insert", "update", "delete", "skip"]

_ACTIONS: dict[str | None, Action] = {"missing": "insert", "mismatch": "update", "extra": "delete"}


@dataclass
class RepairAttempt:
    entry: LogEntry
    pair: RowPair
    action: Action
    query: str | None = None
    error: str | None = None
    """Without one, the entry is resolved."""
    id: int | None = None

    @classmethod
    def called_for(cls, entry: LogEntry, pair: RowPair) -> "RepairAttempt":
        return cls(entry, pair, _ACTIONS.get(pair.finding, "skip"))

    def without_rows(self) -> "RepairAttempt":
        """For keeping thousands of them until they are verified."""
        return replace(self, pair=replace(self.pair, held=(), timed=None), query=None)


def record(db: Connection, attempts: Sequence[RepairAttempt]) -> None:
    """Call in the transaction that makes them, and again if their errors change."""
    if not attempts:
        return
    new = [attempt for attempt in attempts if attempt.id is None]
    with db.transaction():
        ids = db.execute(
            f"""INSERT INTO cdc_metadata.reconciliation_repairs (
                reconciliation_log_id, table_name, primary_key_json, repair_action, repair_query,
                executed_at, success
            ) SELECT id, table_name, primary_key_json, action, query,
                (SELECT cdc_metadata.local_now()), false
            FROM unnest($1::bigint[], $2::text[], $3::text[]) AS made(id, action, query)
            JOIN {log.TABLE} USING (id) RETURNING reconciliation_log_id, id""",
            [[a.entry.id for a in new], [a.action for a in new], [a.query for a in new]],
        )
        by_entry: dict[int, int] = dict(ids.fetchall())
        for attempt in new:
            attempt.id = by_entry.get(attempt.entry.id)  # none if the row was erased meanwhile
        db.execute(
            f"""WITH ended AS (
                UPDATE cdc_metadata.reconciliation_repairs AS repair
                SET success = error IS NULL, error_message = error
                FROM unnest($1::bigint[], $2::text[]) AS told(id, error) WHERE repair.id = told.id
                RETURNING reconciliation_log_id, success, repair_action
            )
            UPDATE {log.TABLE} SET {log.RESOLVED_NOW}, resolution_method =
                CASE repair_action WHEN 'skip' THEN 'healed' ELSE 'auto_repair' END
            FROM ended WHERE id = reconciliation_log_id AND success AND NOT resolved""",
            [[a.id for a in attempts], [a.error for a in attempts]],
        )
