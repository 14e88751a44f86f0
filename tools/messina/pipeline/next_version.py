"""Moving a table that changed incompatibly to its next topic, with its history kept."""

import itertools
from dataclasses import replace

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import MAX_NAME_BYTES, commas, relation
from messina.model import clock
from messina.model.names import TableName, spell
from messina.model.table import Column, Kind, Table
from messina.pipeline import evolution
from messina.pipeline.dead_letters import quarantine
from messina.pipeline.schema import ddl, history_ddl, layout, widening
from messina.pipeline.state import (
    backfills,
    catalog,
    changed_keys,
    control,
    event_log,
    history,
    loads,
    offsets,
    reading,
    seals,
)
from messina.pipeline.state.catalog import ReplicatedTable


def describe(entry: ReplicatedTable, source: Table) -> list[str]:
    """What `begin` will do in PostgreSQL."""
    if evolution.has_another_key(entry.table, source):
        return [
            f"{name} is kept as {_kept(name, entry)}"
            for target in layout.targets(entry.table)
            for name in (target.replica_name, target.history_name)
        ]
    return [
        f"The column {spell(old.name)} is widened to {new.type}"
        if widening.is_lossless(old, new)
        else f"The column {spell(old.name)} is kept as {spell(_retired(old, entry, source).name)}"
        for old, new in evolution.retyped(entry.table, source)
    ]


def begin(db: Connection, entry: ReplicatedTable, source: Table) -> None:
    """Call with the table locked, and with every event of its present topic promoted."""
    with db.transaction():
        _begin(db, entry, source)


def _begin(db: Connection, entry: ReplicatedTable, source: Table) -> None:
    name = source.name
    if describe(entry, source):
        catalog.lock_out_readers(db, entry.table)
    offsets.begin_next_topic(db, name)
    if evolution.has_another_key(entry.table, source):
        _start_new_tables(db, entry, source)
    else:
        changed = evolution.retyped(entry.table, source)
        _retype_columns(db, entry, source, changed)
        evolution.take_on(db, catalog.read(db, name), source)
        if changed:
            backfills.request_resync(db, name, "a column has another type")
    if describe(entry, source):
        # They have the old shape, and the table is about to be read whole.
        quarantine.resolve_table(db, name, "read again")
    control.unblock(db, name)
    loads.request(db, name, clock.now())


def _retype_columns(
    db: Connection, entry: ReplicatedTable, source: Table, changed: list[tuple[Column, Column]]
) -> None:
    table = entry.table
    evolution.check_can_widen(db, table, source)
    for old, new in changed:
        widens = widening.is_lossless(old, new)
        column = replace(old, type=new.type) if widens else _retired(old, entry, source)
        after = replace(table, columns=tuple(column if c == old else c for c in table.columns))
        if widens:
            catalog.widen_column(db, table, old, new)
        else:
            was, now = (layout.targets(t)[old.kind is Kind.STATIC] for t in (table, after))
            with seals.rewriting(db, was, becomes=now):
                catalog.run_ddl(db, table.name, ddl.rename_column(table, old, column))
        table = after
    if changed:
        catalog.save(db, table)
        changed_keys.forget(db, table.name)


def _start_new_tables(db: Connection, entry: ReplicatedTable, source: Table) -> None:
    name, kept = source.name, []
    ended = max((at.time for at in entry.blocked_slices.values()), default=clock.now())
    known = history.known_times(db, name, ended)
    reading.drop_functions(db, entry.table)
    for target in layout.targets(entry.table):
        db.execute(
            f"""UPDATE {target.history} SET _valid_to = cdc_metadata.to_timestamptz($1)
            WHERE _valid_to IS NULL AND _valid_from < cdc_metadata.to_timestamptz($1)""",
            [ended],
        )
        replica, versions = _kept(target.replica_name, entry), _kept(target.history_name, entry)
        statements = [
            *ddl.move(target.replica_name, replica),
            *reading.move_view(db, target.replica_name, replica),
            *ddl.move_history(name, target.history_name, versions),
            history_ddl.kept_as_of_function(versions, known),
            f"DROP TABLE {commas(target.work_tables)}",
        ]
        catalog.run_ddl(db, name, statements)
        kept += [relation(replica), relation(versions)]
    db.execute(f"DROP TABLE {layout.stage_table(entry.table)}, {layout.deletes_table(name)}")
    catalog.note_new_tables(db, entry, kept)
    with event_log.batch(db, name, "migrate") as batch:
        catalog.create_tables(db, source)
        control.record_migration(db, name)
        loads.forget_days(db, name)
        batch.total.details = {"schema_migration": True, "kept_tables": kept}


def _kept(name: TableName, entry: ReplicatedTable) -> TableName:
    return replace(name, table=_versioned(name.table, entry))


def _retired(column: Column, entry: ReplicatedTable, source: Table) -> Column:
    taken = {c.name.lower() for c in entry.table.columns + source.columns + source.excluded}
    names = (_versioned("_" * count + column.name, entry) for count in itertools.count())
    return replace(column, name=next(n for n in names if n.lower() not in taken), retired=True)


def _versioned(name: str, entry: ReplicatedTable) -> str:
    suffix = f"_v{entry.topic_version}"
    return name.encode()[: MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
