"""Keeping a table's PostgreSQL tables in step with the source. Columns are never dropped."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from psycopg.errors import LockNotAvailable

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_table
from messina.clients.scylla.timeuuid import microseconds
from messina.core.errors import SITE_TABLES, MessinaError, playbook
from messina.model import clock
from messina.model.column_filter import ColumnFilter
from messina.model.names import TableName, spell
from messina.model.table import Column, Table
from messina.pipeline.schema import ddl, layout, widening
from messina.pipeline.schema.layout import MARKER, Slot
from messina.pipeline.schema.limits import check_replicable
from messina.pipeline.state import backfills, catalog, control, event_log
from messina.pipeline.state.catalog import ReplicatedTable

_UNDO_OR_MIGRATE = (
    f"Undo the change, or run {playbook('migrate_table', '-e', 'migrate_table=KS.T')}."
)

_log = logging.getLogger(__name__)


class SchemaEvolutionError(MessinaError):
    """The source and the replica differ in a way that Messina does not resolve unasked."""

    def __init__(self, name: TableName, change: str, hint: str = _UNDO_OR_MIGRATE) -> None:
        super().__init__(f"{name} changed in a way that its replica cannot follow: {change}", hint)


def read_source(cql: Cql, entry: ReplicatedTable) -> Table:
    """The source's table as it is now, with only the columns that are to be replicated."""
    source = entry.column_filter.apply(read_table(cql, entry.table.name))
    return replace(source, chosen_destination=entry.table.destination)


def follow(db: Connection, cql: Cql, name: TableName) -> Table:
    """Take on the source's changes, and return the source as it was followed."""
    entry = catalog.read(db, name)
    source = read_source(cql, entry)
    if is_in_step(entry, source) and not catalog.awaited_columns(db, name):
        return source
    with db.transaction():
        catalog.lock(db, name)
        _add_awaited_columns(db, name, source)
        # Again, now that no one else can follow: what was read before may be older than the entry.
        entry = catalog.read(db, name)
        if not is_in_step(entry, source := read_source(cql, entry)):
            take_on(db, entry, source)
    return source


def follow_or_run_ahead(db: Connection, cql: Cql, name: TableName) -> tuple[Table, bool]:
    """As `follow`, and whether it did. If readers are in the way, new columns are only promised.

    The sink then stops at their first event, and so loses nothing. A number that is too wide
    for the replica is set aside. But the stage would round a double to a float, so that must wait.
    """
    try:
        with db.transaction():
            db.execute(f"SET LOCAL lock_timeout = '{catalog.READERS_SECONDS}s'")
            return follow(db, cql, name), True
    except (catalog.TableInUseError, LockNotAvailable):
        entry = catalog.read(db, name)
        source, known = read_source(cql, entry), _with_awaited(db, entry.table)
        check_required(source, entry.column_filter.required)
        check_can_follow(known, source)
        if any(old.codec.wire_type != new.codec.wire_type for old, new in widened(known, source)):
            raise
        catalog.await_columns(db, name, merged(known, source).columns[len(known.columns) :])
        return source, False


def _with_awaited(db: Connection, known: Table) -> Table:
    names = {column.name for column in known.columns}
    awaited = (c for c in catalog.awaited_columns(db, known.name) if c.name not in names)
    return replace(known, columns=(*known.columns, *awaited))


def _add_awaited_columns(db: Connection, name: TableName, source: Table) -> None:
    """Events have them, even if the source has dropped them since."""
    if awaited := catalog.awaited_columns(db, name):
        entry = catalog.read(db, name)
        columns = tuple(c for c in _with_awaited(db, entry.table).columns if not c.retired)
        shape = replace(entry.table, columns=columns, excluded=source.excluded)
        take_on(db, replace(entry, column_filter=ColumnFilter(None, [], [])), shape)
        catalog.stop_awaiting(db, name, awaited)


def check_required(source: Table, required: Sequence[str]) -> None:
    if missing := set(required) - {column.name for column in source.columns}:
        raise SchemaEvolutionError(
            source.name,
            f"the required column {spell(min(missing))} is gone",
            f"Add it again, or take it out of required_columns and run {SITE_TABLES}.",
        )


def check_can_widen(db: Connection, known: Table, source: Table) -> None:
    """PostgreSQL retypes no column that a view uses, and Messina drops nothing of a user's."""
    for old, new in widened(known, source):
        if users := widening.find_obstacles(db, known, old, new):
            raise SchemaEvolutionError(
                source.name,
                f"{spell(new.name)} must widen to {new.type}, and is used by {', '.join(users)}",
                "Drop each of those until the column has widened, and then create them again.",
            )


def check_can_follow(known: Table, source: Table) -> None:
    check_replicable(source)
    if has_another_key(known, source):
        raise SchemaEvolutionError(source.name, "it has another primary key")
    for old, new in retyped(known, source):
        change = f"was {old.type} and is now {new.type}" if old.kind is new.kind else "changed role"
        raise SchemaEvolutionError(source.name, f"{spell(new.name)} {change}")
    check_replicable(merged(known, source))


def has_another_key(known: Table, source: Table) -> bool:
    old, new = known.primary_key, source.primary_key
    return len(old) != len(new) or not all(map(_can_follow, old, new))


def retyped(known: Table, source: Table) -> list[tuple[Column, Column]]:
    """Each column whose name now means something else, as it was and as it is."""
    now = {column.name: column for column in source.columns}
    pairs = ((old, now.get(old.name, old)) for old in known.columns)
    return [(old, new) for old, new in pairs if not _can_follow(old, new)]


def widened(known: Table, source: Table) -> list[tuple[Column, Column]]:
    now = {column.name: column for column in source.cells}
    pairs = ((old, now.get(old.name, old)) for old in known.cells)
    return [(old, new) for old, new in pairs if widening.is_lossless(old, new)]


def _can_follow(old: Column, new: Column) -> bool:
    same_role = (old.name, old.kind, old.descending) == (new.name, new.kind, new.descending)
    # A user type loses fields when a restore takes it back in time.
    same_values = new.type.can_read(old.type) or old.type.can_read(new.type)
    return same_role and (same_values or widening.fits_the_topic(old, new))


def is_in_step(entry: ReplicatedTable, source: Table) -> bool:
    return (entry.table.id, set(entry.current_columns), entry.left_out) == (
        source.id,
        set(source.columns),
        catalog.left_out(source),
    )


def merged(known: Table, source: Table) -> Table:
    """The known columns in their places, then the new ones."""
    now = {column.name: column for column in source.columns}
    kept = [now.pop(column.name, replace(column, retired=True)) for column in known.columns]
    return replace(source, columns=(*kept, *now.values()))


def take_on(db: Connection, entry: ReplicatedTable, source: Table) -> None:
    """Call with the table locked."""
    name, known = source.name, entry.table
    check_required(source, entry.column_filter.required)
    check_can_follow(known, source)
    check_can_widen(db, known, source)
    table = merged(known, source)
    with event_log.batch(db, name, "migrate") as batch:
        _alter_tables(db, known, table)
        _make_up_for_unlogged_effects(db, entry, table)
        control.record_migration(db, name)
        batch.total.details = _describe(entry, source)


def _describe(entry: ReplicatedTable, source: Table) -> dict[str, object]:
    before, after = ({c.name for c in of} for of in (entry.current_columns, source.columns))
    return {
        "schema_migration": True,
        "added": sorted(after - before),
        "removed": sorted(before - after),
        "widened": [new.name for _, new in widened(entry.table, source)],
    }


def _alter_tables(db: Connection, known: Table, table: Table) -> None:
    name, wider = table.name, widened(known, table)
    if wider or len(table.columns) > len(known.columns):
        catalog.lock_out_readers(db, known)
    for old, new in wider:
        catalog.widen_column(db, known, old, new)
    for count in range(len(known.columns) + 1, len(table.columns) + 1):
        grown = replace(table, columns=table.columns[:count])
        catalog.run_ddl(db, name, ddl.add_column(grown, grown.columns[-1]))
    catalog.save(db, table)


def _make_up_for_unlogged_effects(db: Connection, entry: ReplicatedTable, table: Table) -> None:
    name, known = table.name, entry.table
    pairs = list(zip(known.columns, table.columns, strict=False))
    for old, new in pairs:
        if new.retired and not old.retired:
            _log.warning("%s no longer gives %s; the replica keeps it", name, spell(new.name))
            _recheck_rows_held_up_by(db, table, new)
    returned = [new for old, new in pairs if old.retired or old.last_dropped != new.last_dropped]
    returned += [column for column in table.columns if column.name in entry.left_out]
    if known.id != table.id:
        control.record_truncation(db, name, _made_at(table, entry))
        _resync(db, name, "the table was made anew")
    elif names := sorted({spell(column.name) for column in returned if not column.retired}):
        _resync(db, name, f"{', '.join(names)} came back")
    elif entry.left_out.items() - catalog.left_out(table).items():
        _resync(db, name, "an excluded column was dropped, and rows may have gone with it")


def _resync(db: Connection, name: TableName, reason: str) -> None:
    _log.warning("%s: %s; reading it again", name, reason)
    backfills.request_resync(db, name, reason)


def _made_at(source: Table, entry: ReplicatedTable) -> int:
    """A table's id tells, unless it was chosen by hand. A later time costs a blip in history."""
    made, now = microseconds(source.id.bytes), clock.now()
    return made if source.id.version == 1 and entry.complete_until < made < now else now


def _recheck_rows_held_up_by(db: Connection, table: Table, retired: Column) -> None:
    """A row that no INSERT made goes with its last value, and nothing is logged."""
    (target,) = [target for target in layout.targets(table) if retired in target.shape.cells]
    may_be_gone = [
        f"({slot.value} @? '$.*.x') IS NOT FALSE"
        if slot in target.collections
        else f"({slot.value} IS NULL OR {slot.expiry} IS NOT NULL)"
        for slot in (MARKER, *target.current_cells)
    ]
    keys = commas(target.keys)
    db.execute(
        f"""INSERT INTO {target.rechecks} (due, {keys})
        SELECT DISTINCT ON (row_key) 0, {keys} FROM {target.journal}
        WHERE {Slot.of(retired).value} IS NOT NULL AND {" AND ".join(may_be_gone)}"""
    )
