"""Moving a blocked table to its next topic."""

from messina.config.settings import Settings, need
from messina.errors import InconclusiveError, MessinaError
from messina.kafka import names
from messina.model.names import TableName
from messina.model.table import Table
from messina.postgres.connection import Connection, connect, value
from messina.provision.change import Change
from messina.scylla.cdc import logs_everything, read_cdc_options, set_cdc_options
from messina.scylla.cql import Cql
from messina.scylla.schema import read_declared
from messina.stage import backfills, catalog, evolution, layout, migrate, next_version
from messina.stage.limits import check_replicable
from messina.waiting import attempts


def ensure(settings: Settings, spelling: str, timeout: float, *, check: bool) -> Change:
    """Change PostgreSQL. Applying the table list then makes the topic and points the sink at it."""
    (declared,) = settings.select_tables(spelling)
    name = declared.name
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        connect(need(settings.postgres, "postgres")) as db,
    ):
        migrate.require_current(db)
        entry, source = catalog.read(db, name), read_declared(cql, declared)
        check_replicable(source)
        if not (entry.blocked or _has_changed(entry.table, source)):
            return Change({}, {})
        if entry.paused_at:
            raise MessinaError(f"{name} is paused", f"Run `messina resume {name}` first.")
        change = Change(
            {"topic": names.topic(name, entry.topic_version)},
            {
                "topic": names.topic(name, entry.topic_version + 1),
                "postgres": next_version.describe(entry, source),
            },
        )
        if not check:
            if not logs_everything(cdc := read_cdc_options(cql, name) or {}):
                set_cdc_options(cql, name, declared.cdc_options(cdc))
                backfills.request_resync(db, name, "CDC was off")
            _move_once_drained(db, source, entry.topic_version, timeout)
    return change


def _has_changed(known: Table, source: Table) -> bool:
    return evolution.has_another_key(known, source) or bool(evolution.retyped(known, source))


def _move_once_drained(db: Connection, source: Table, version: int, timeout: float) -> None:
    name = source.name
    for _ in attempts(timeout, interval=0.5):
        with db.transaction():
            catalog.lock(db, name)
            entry = catalog.read(db, name)
            if entry.topic_version > version:
                return
            if _is_drained(db, name, entry):
                next_version.begin(db, entry, source)
                return
    raise InconclusiveError(
        f"The events that {name} had before it changed are not all promoted yet",
        "Nothing was moved. See `messina status` for what holds them up, then run this again.",
    )


def _is_drained(db: Connection, name: TableName, entry: catalog.Entry) -> bool:
    if entry.blocked_from is None or entry.complete_until < entry.blocked_from:
        return False
    return not value(db, f"SELECT EXISTS (SELECT FROM {layout.stage_table(name)})")
