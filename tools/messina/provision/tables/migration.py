"""Moving a blocked table to its next topic."""

from messina.clients.kafka import names
from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cdc import logs_everything, read_cdc_options, set_cdc_options
from messina.clients.scylla.cql import Cql
from messina.config.settings import Settings, need
from messina.core.errors import InconclusiveError, MessinaError
from messina.core.waiting import attempts
from messina.model.checkpoint import Slice
from messina.model.table import Table
from messina.pipeline import evolution, next_version
from messina.pipeline.schema.limits import check_loggable, check_replicable
from messina.pipeline.state import catalog, gaps, migrate, offsets
from messina.provision.change import Change
from messina.provision.tables.restoring import NOTHING, Restoring


def ensure(
    settings: Settings,
    spelling: str,
    timeout: float,
    restoring: Restoring = NOTHING,
    *,
    check: bool,
) -> Change:
    """Change PostgreSQL. Applying the table list then makes the topic and points the sink at it."""
    declared = settings.one_table(spelling)
    name, named = declared.name, names.of(settings.kafka)
    with (
        Cql(need(settings.scylla, "scylla")) as cql,
        migrate.database(settings) as db,
    ):
        if reason := restoring.reasons.get(name) or restoring.suspicion(cql, name):
            raise MessinaError(f"{name} cannot be migrated yet", reason)
        entry = catalog.read(db, name)
        source = evolution.read_source(cql, entry)
        check_replicable(source)
        if not declared.is_compared:
            check_loggable(source)
        evolution.check_required(source, entry.column_filter.required)
        is_diverted = entry.blocked and not declared.is_compared
        if not (is_diverted or _has_changed(entry.table, source)):
            return Change({}, {})
        if entry.paused_at:
            raise MessinaError(f"{name} is paused", f"Run `messina resume {name}` first.")
        change = Change(
            {"topic": named.topic(name, entry.topic_version)},
            {
                "topic": named.topic(name, entry.topic_version + 1),
                "postgres": next_version.describe(entry, source),
            },
        )
        if not check:
            cdc = read_cdc_options(cql, name) or {}
            if not (declared.is_compared or logs_everything(cdc)):
                set_cdc_options(cql, name, declared.cdc_options(cdc))
                gaps.record_unlogged(db, name, gaps.CDC_OFF)
            _move_once_drained(db, source, declared.all_slices, entry.topic_version, timeout)
    return change


def _has_changed(known: Table, source: Table) -> bool:
    return evolution.has_another_key(known, source) or bool(evolution.retyped(known, source))


def _move_once_drained(
    db: Connection, source: Table, slices: list[Slice], version: int, timeout: float
) -> None:
    name = source.name
    for _ in attempts(timeout, interval=0.5):
        with db.transaction():
            catalog.lock(db, name)
            entry = catalog.read(db, name)
            if entry.topic_version > version:
                return
            if _is_drained(db, entry, slices):
                next_version.begin(db, entry, source)
                return
    raise InconclusiveError(
        f"The events that {name} had before it changed are not all promoted yet",
        "Nothing was moved. See `messina status` for what holds them up, then run this again.",
    )


def _is_drained(db: Connection, entry: catalog.ReplicatedTable, slices: list[Slice]) -> bool:
    """Every slice has stopped, and all that it had published is promoted."""
    promoted = offsets.complete_if_drained(db, entry.table)
    stood = [entry.blocked_slices.get(str(part)) for part in slices]
    return promoted is not None and all(at and at.is_covered_by(promoted) for at in stood)
