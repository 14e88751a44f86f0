"""What promote keeps of each table between batches."""

from typing import NamedTuple

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import backfills, gaps, history, row


class PromoteState(NamedTuple):
    revision: int
    horizon: int
    watermark: int
    is_filling_history: bool
    drift: str | None
    is_first_load: bool


class RecentEvents(NamedTuple):
    """Sums that decay, for the usual share of updates."""

    events: float
    updates: float
    follow_a_migration: bool


def read(db: Connection, name: TableName) -> PromoteState:
    columns = f"revision, horizon, coalesce(watermark, 0), {history.FILLING}, drift"
    return PromoteState(*row.select(db, name, f"{columns}, known_from IS NULL"))


def recent_events(db: Connection, name: TableName) -> RecentEvents:
    return RecentEvents(*row.select(db, name, "recent_events, recent_updates, migrated"))


def count_events(db: Connection, name: TableName, promoted: int, recent: RecentEvents) -> None:
    changes = "events_promoted = events_promoted + $2, recent_events = $3, recent_updates = $4"
    row.update(db, name, changes, promoted, recent.events, recent.updates)


def events_promoted(db: Connection, name: TableName) -> int:
    return int(row.select(db, name, "events_promoted")[0])


def advance_horizon(db: Connection, table: Table, horizon: int) -> bool:
    """False while it must stay.

    A first backfill dates rows by their cells, however old, so it needs the whole journal.
    """
    changes, quiet = "horizon = greatest(horizon, $2)", backfills.none_under_way(table)
    return row.update(db, table.name, changes, horizon, only_if=quiet)


def is_ready_to_settle(db: Connection, table: Table) -> bool:
    """Whether a migration, a gap or history waited for the table to be read, and it has been."""
    rechecks = "".join(
        f" OR EXISTS (SELECT FROM {target.rechecks} WHERE due = 0)"
        for target in layout.targets(table)
    )
    condition = f"""(migrated OR known_from IS NULL OR {history.FILLING} OR {gaps.ANY_OPEN})
        AND {backfills.none_under_way(table)}
        AND NOT ({history.FILLING} AND ({history.REFILL_SET_ASIDE} {rechecks}))"""
    return bool(row.select(db, table.name, condition)[0])


def note_settled(db: Connection, name: TableName) -> None:
    gaps.close(db, name)
    changes = f"""migrated = false, history_unknown = CASE
        WHEN {history.FILLING} THEN history_unknown - multirange(tstzrange(now(), NULL))
        ELSE history_unknown
    END, known_from = coalesce(known_from, (
        SELECT max(read_at) FROM cdc_metadata.backfill_ranges WHERE table_name = $1
    ))"""
    row.update(db, name, changes)
