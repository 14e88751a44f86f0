"""The share of a batch's events that changed a live row. A leap may be a bad bulk write."""

import logging

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName
from messina.pipeline.state import promotion

_FEWEST_EVENTS = 1000
_LEAP = 0.5
_HALF_LIFE_EVENTS = 50_000

_log = logging.getLogger(__name__)


def observe(db: Connection, name: TableName, events: int, updates: int) -> dict[str, object]:
    """Count the events, warn of a spike, and return the batch's details for the event log."""
    past_events, past_updates, migrated = promotion.recent_events(db, name)
    ratio = updates / events if events else None
    details: dict[str, object] = {
        "update_ratio": ratio and round(ratio, 4),
        "schema_migration": migrated,
    }
    if ratio is None:
        return details
    usual = past_updates / past_events if past_events >= _FEWEST_EVENTS else 1
    if not migrated and updates >= _FEWEST_EVENTS and ratio >= usual + _LEAP:
        details["spike"] = True
        _log.warning(
            "%s: %.0f%% of %d events updated a row, where %.0f%% is usual."
            " If no one meant that, see `messina changes %s`.",
            *(name, ratio * 100, events, usual * 100, name),
        )
    if not migrated:
        kept = 0.5 ** (events / _HALF_LIFE_EVENTS)
        past_events = past_events * kept + events
        past_updates = round(past_updates * kept + updates, 6)
    recent = promotion.RecentEvents(past_events, past_updates, migrated)
    promotion.count_events(db, name, events, recent)
    return details
