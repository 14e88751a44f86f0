"""Switching a table's history off and on, and the spans of time that it cannot answer for."""

from collections.abc import Iterable

from messina.clients.postgres.connection import Connection, value
from messina.model import clock
from messina.model.names import TableName
from messina.pipeline.state import backfills, catalog, row, seals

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
        changes = """keeps_history = $2, history_retention = $3,
            revision = CASE WHEN keeps_history = $2 THEN revision ELSE revision + 1 END"""
        row.update(db, name, changes, keep, retention and round(retention))
        if entry.keeps_history and not keep:
            mark_unknown(db, name, since=entry.watermark)
        elif keep and not entry.keeps_history:
            backfills.request_resync(db, name, "history was switched on")


def mark_unknown(
    db: Connection, name: TableName, *, since: int | None = None, until: int | None = None
) -> None:
    """Have the as-of function refuse these times, whose versions are lacking. None is no bound."""
    changes = """history_unknown = history_unknown + multirange(tstzrange(
        cdc_metadata.to_timestamptz($2::bigint), cdc_metadata.to_timestamptz($3::bigint)
    ))"""
    row.update(db, name, changes, since, until)


def unknown_spans(table_name: str) -> str:
    """SQL for those times, as a multirange. The argument is SQL too."""
    return f"(SELECT history_unknown FROM cdc_metadata.tables WHERE table_name = {table_name})"


def known_times(db: Connection, name: TableName, until: int) -> str:
    """Those before `until` that the as-of function answers for, as the text of a multirange."""
    known = """SELECT (
        multirange(tstzrange(NULL, cdc_metadata.to_timestamptz($2))) - history_unknown
    )::text FROM cdc_metadata.table_list WHERE table_name = $1"""
    return str(value(db, known, name.dotted, until))


def set_usual_lag(db: Connection, name: TableName, seconds: float) -> None:
    """The as-of function refuses `now()` a minute beyond it."""
    lag = "make_interval(secs => $2)"
    row.update(db, name, f"usual_lag = {lag}", seconds, only_if=f"usual_lag <> {lag}")


def is_filling(db: Connection, name: TableName) -> bool:
    return bool(row.select(db, name, FILLING)[0])


def retention_cutoff(db: Connection, name: TableName) -> int | None:
    """Versions that ended by then may go. None if all are kept.

    It is never past the journal's horizon: a late event must find the version that it falls in.
    """
    [cutoff] = row.select(
        db,
        name,
        f"""CASE WHEN history_retention IS NOT NULL AND watermark IS NOT NULL
        THEN least(watermark - history_retention * {clock.SECOND}, horizon - 1) END""",
    )
    return None if cutoff is None else int(cutoff)


def counted_versions(db: Connection, name: TableName) -> int:
    return int(row.select(db, name, "versions")[0])


def adjust_version_count(db: Connection, name: TableName, added: int) -> None:
    """Call in the transaction that adds or removes them. `doctor` compares this with the table."""
    if added:
        row.update(db, name, "versions = versions + $2", added)


def record(db: Connection, name: TableName, changes: Iterable[seals.Change]) -> int:
    """Count and seal them in their transaction, and return how many versions they added.

    Other writers of the table then wait for the commit, so call it late.
    """
    versions, days = 0, seals.Days()
    for change in changes:
        versions += change.versions
        days.update(change.days)
    adjust_version_count(db, name, versions)
    seals.add(db, name, days)
    return versions
