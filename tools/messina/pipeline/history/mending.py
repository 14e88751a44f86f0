"""Going on from a history that someone damaged."""

from dataclasses import dataclass

import psycopg

from messina.clients.postgres.connection import PATIENCE, Connection, reason, value
from messina.clients.postgres.sql import commas
from messina.core.errors import DataError, MessinaError
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.history import seal_check
from messina.pipeline.schema import column_list, ddl, history_ddl, layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state import (
    backfills,
    catalog,
    changed_keys,
    event_log,
    history,
    reading,
    seals,
)


@dataclass(frozen=True)
class Mended:
    remade: list[str]
    versions_lost: int


def begin(db: Connection, name: TableName, *, accept_loss: bool) -> Mended:
    """Remake what is missing, and have the table read again so that each row gets a version."""
    with event_log.batch(db, name, "mend") as batch:
        catalog.lock(db, name)
        db.execute(PATIENCE)
        entry = catalog.read(db, name)
        if drift := column_list.find_drift(db, name):
            raise MessinaError(
                f"Nothing can be mended yet: {drift}",
                "Undo that change to the columns by hand, in PostgreSQL.",
            )
        targets = layout.targets(entry.table)
        remade = [what for target in targets for what in _remake(db, target)]
        reading.provide(db, entry.table)
        lost = history.counted_versions(db, name) - present_versions(db, targets)
        if lost > 0 and not accept_loss:
            raise DataError(
                f"The history of {name} has lost {lost:,} versions",
                "Put the versions back from a backup of PostgreSQL, or add --accept-loss. The"
                " table's as-of function will then refuse every time before now.",
            )
        for target in targets:
            _align_ends(db, target)
        _renew_seal(db, entry.table, accept_loss=accept_loss)
        history.adjust_version_count(db, name, -lost)
        changed_keys.forget(db, name)
        history.mark_unknown(db, name, since=None if lost > 0 else entry.watermark)
        backfills.request_resync(db, name, "its history is being mended")
        batch.total.details = {"remade": remade, "versions_lost": max(lost, 0)}
    return Mended(remade, max(lost, 0))


def _renew_seal(db: Connection, table: Table, *, accept_loss: bool) -> None:
    """With consent it is always renewed, as the repository may know of a fault that is not seen."""
    found = seals.measure(db, table)
    if (breach := seal_check.of_versions(db, table, found)) and not accept_loss:
        raise DataError(
            f"The history of {table.name} does not match its seal: {breach}",
            "Put history back from a backup of PostgreSQL, or add --accept-loss. History is then"
            " sealed as it is, and the table's as-of function refuses times from the first day"
            " that differs until now.",
        )
    if breach and breach.days:
        history.mark_unknown(db, table.name, since=breach.since)
    if accept_loss:
        seals.begin(db, table.name, "accepted", found)


def _align_ends(db: Connection, target: Target) -> None:
    """End each version where the next begins. That undoes an edit of an end, and bridges a loss."""
    db.execute(
        f"""UPDATE {target.history} AS version SET _valid_to = found.next FROM (
            SELECT ctid AS place, _valid_to AS ends, lead(_valid_from) OVER (
                PARTITION BY {commas(target.identity)} ORDER BY _valid_from
            ) AS next FROM {target.history}
        ) AS found
        WHERE version.ctid = found.place AND found.ends IS DISTINCT FROM found.next"""
    )


def _remake(db: Connection, target: Target) -> list[str]:
    remade = []
    for relation, create in (
        (target.replica, ddl.create_replica(target)),
        (target.history, ddl.create_history(target)),
    ):
        if not value(db, "SELECT to_regclass($1)", relation):
            db.execute(create)
            remade.append(relation)
    for support in missing_supports(db, target):
        try:
            db.execute(support.create)
        except psycopg.IntegrityError as error:
            raise DataError(
                f"{target.history} cannot get {support.what} back: {reason(error)}",
                "Correct the versions that `messina doctor --deep` names, then run this again.",
            ) from error
        remade.append(f"{target.history}: {support.what}")
    return remade


def missing_supports(db: Connection, target: Target) -> list[history_ddl.Support]:
    return [s for s in history_ddl.supports(target) if not value(db, f"SELECT {s.exists}")]


def present_versions(db: Connection, targets: list[Target]) -> int:
    return sum(value(db, f"SELECT count(*) FROM {target.history}") for target in targets)
