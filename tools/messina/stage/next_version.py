"""Moving a table that changed incompatibly to its next topic, with its history kept."""

import itertools
from dataclasses import replace

from messina.model.names import spell
from messina.model.table import Column, Table
from messina.postgres.connection import Connection
from messina.postgres.sql import MAX_NAME_BYTES, commas, identifier
from messina.stage import backfills, catalog, control, ddl, evolution, layout, quarantine
from messina.stage.catalog import Entry


def describe(entry: Entry, source: Table) -> list[str]:
    """What `begin` will do in PostgreSQL."""
    if evolution.has_another_key(entry.table, source):
        return [
            f"The replica and history {target.name} are kept as {_versioned(target.name, entry)}"
            for target in layout.targets(entry.table)
        ]
    return [
        f"The column {spell(old.name)} is kept as {spell(_retired(old, entry, source).name)}"
        for old, _ in evolution.retyped(entry.table, source)
    ]


def begin(db: Connection, entry: Entry, source: Table) -> None:
    """Call with the table locked, and with every event of its present topic promoted."""
    name = source.name
    db.execute(
        """UPDATE cdc_metadata.tables
        SET topic_version = topic_version + 1, revision = revision + 1,
            offsets_seen = '{}', offsets_complete = '{}', offsets_at_watermark = '{}'
        WHERE table_name = $1""",
        [name.dotted],
    )
    if evolution.has_another_key(entry.table, source):
        _start_new_tables(db, entry, source)
    else:
        changed = [old for old, _ in evolution.retyped(entry.table, source)]
        _retire_columns(db, entry, {old: _retired(old, entry, source) for old in changed})
        evolution.take_on(db, catalog.read(db, name), source)
        if changed:
            backfills.request_resync(db, name, "a column has another type")
    if describe(entry, source):
        # They have the old shape, and the table is about to be read whole.
        quarantine.resolve_table(db, name, "read again")
    control.unblock(db, name)


def _retire_columns(db: Connection, entry: Entry, renamed: dict[Column, Column]) -> None:
    if renamed:
        table = entry.table
        for old, new in renamed.items():
            catalog.run_ddl(db, table.name, ddl.rename_column(table, old, new))
        catalog.save(db, replace(table, columns=tuple(renamed.get(c, c) for c in table.columns)))


def _start_new_tables(db: Connection, entry: Entry, source: Table) -> None:
    name = source.name
    for target in layout.targets(entry.table):
        db.execute(
            f"""UPDATE {target.history} SET _valid_to = cdc_metadata.to_timestamptz($1)
            WHERE _valid_to IS NULL AND _valid_from < cdc_metadata.to_timestamptz($1)""",
            [max(stood.time for stood in entry.blocked_slices.values())],
        )
        kept = identifier(_versioned(target.name, entry))
        statements = [f"ALTER TABLE {t} RENAME TO {kept}" for t in (target.replica, target.history)]
        statements.append(
            f"DROP TABLE {commas([target.journal, target.expiries, target.rechecks])}"
        )
        catalog.run_ddl(db, name, statements)
    db.execute(f"DROP TABLE {layout.stage_table(name)}, {layout.deletes_table(name)}")
    db.execute(
        "UPDATE cdc_metadata.tables SET capture_from = $2, horizon = 0 WHERE table_name = $1",
        [name.dotted, entry.complete_until],
    )
    catalog.create_tables(db, source)


def _retired(column: Column, entry: Entry, source: Table) -> Column:
    taken = {c.name.lower() for c in entry.table.columns + source.columns + source.excluded}
    names = (_versioned("_" * count + column.name, entry) for count in itertools.count())
    return replace(column, name=next(n for n in names if n.lower() not in taken), retired=True)


def _versioned(name: str, entry: Entry) -> str:
    suffix = f"_v{entry.topic_version}"
    return name.encode()[: MAX_NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
