"""The share of a table's events that change a live row."""

import logging

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName
from messina.pipeline.state import promotion

_FEWEST_FOR_A_RATIO = 1000
_UPDATE_RATIO_LEAP = 0.5
_RATIO_HALF_LIFE_EVENTS = 50_000

_log = logging.getLogger(__name__)


def count(db: Connection, name: TableName, events: int, updates: int) -> dict[str, object]:
    """Return the batch's details for the event log.

    A leap in the share of events that changed a live row gets a warning, since it may be
    a bad bulk write.
    """
    past_events, past_updates, migrated = promotion.recent_events(db, name)
    ratio = updates / events if events else None
    details: dict[str, object] = {
        "update_ratio": ratio and round(ratio, 4),
        "schema_migration": migrated,
    }
    if ratio is None:
        return details
    usual = past_updates / past_events if past_events >= _FEWEST_FOR_A_RATIO else 1
    if not migrated and updates >= _FEWEST_FOR_A_RATIO and ratio >= usual + _UPDATE_RATIO_LEAP:
        details["spike"] = True
        _log.warning(
            "%s: %.0f%% of %d events updated a row, where %.0f%% is usual. If those updates are"
            " unexpected, see `messina changes %s`.",
            *(name, ratio * 100, events, usual * 100, name),
        )
    if not migrated:
        kept = 0.5 ** (events / _RATIO_HALF_LIFE_EVENTS)
        past_events = past_events * kept + events
        past_updates = round(past_updates * kept + updates, 6)
    recent = promotion.RecentEvents(past_events, past_updates, migrated)
    promotion.count_events(db, name, events, recent)
    return details
