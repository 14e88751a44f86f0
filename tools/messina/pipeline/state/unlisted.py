"""Tables that have left the list: where each stopped, and removing one from PostgreSQL."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

import psycopg

from messina.clients.postgres.connection import PATIENCE, Connection, value
from messina.clients.postgres.sql import commas, identifier, relation
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.evidence import Entry
from messina.model.names import TableName
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, evidence, gaps, reading, row
from messina.pipeline.state.catalog import ReplicatedTable

_LOGS = ("problems", "quarantine", "event_log", "diagnostic_log")
_AUDIT = "cdc_metadata.reconciliation"
# Whatever needs these relations, their row types or these functions, and is no part of one.
_USERS = """
    WITH ours (class, id) AS (
        SELECT 'pg_class'::regclass, oid FROM pg_class WHERE oid = ANY ($1::text[]::regclass[])
        UNION ALL
        SELECT 'pg_type'::regclass, unnest(ARRAY[oid, typarray]) FROM pg_type
        WHERE typrelid = ANY ($1::text[]::regclass[])
        UNION ALL
        SELECT 'pg_proc'::regclass, unnest($2::text[]::regprocedure[])::oid
    ), needing AS (
        SELECT classid, objid, deptype FROM pg_depend
        WHERE (refclassid, refobjid) IN (TABLE ours) AND (classid, objid) NOT IN (TABLE ours)
    )
    SELECT replace(pg_describe_object(classid, objid, 0), 'rule _RETURN on ', '') FROM needing
    GROUP BY classid, objid HAVING bool_and(deptype = 'n') ORDER BY 1"""


@dataclass(frozen=True)
class StoppedTable:
    table: str
    watermark: datetime | None
    """Its replica and history are as they were then."""
    is_half_removed: bool

    @property
    def state(self) -> str:
        if self.is_half_removed:
            return "its removal has not finished"
        if self.watermark is None:
            return "it left messina_tables before it was first copied"
        return f"it left messina_tables, and its replica stands at {self.watermark:%F %T} UTC"


def read(db: Connection, listed: Collection[TableName]) -> dict[TableName, StoppedTable]:
    rows = db.execute(
        "SELECT table_name, cdc_metadata.to_timestamptz(watermark) FROM cdc_metadata.tables"
    )
    marks = {TableName(*dotted.split(".")): watermark for dotted, watermark in rows}
    halfway = {TableName.parse(e.subject) for e in evidence.removals(db) if not e.ended_at}
    return {
        name: StoppedTable(str(name), marks.get(name), name in halfway)
        for name in sorted({*marks, *halfway} - set(listed))
    }


def latest_removal(db: Connection, name: TableName) -> Entry | None:
    return next((e for e in reversed(evidence.removals(db)) if e.subject == str(name)), None)


def refuse_half_removed(db: Connection, names: Collection[TableName]) -> None:
    """What is left of it would be taken for a table with its topic and its log."""
    for entry in evidence.removals(db):
        if not entry.ended_at and TableName.parse(entry.subject) in names:
            raise MessinaError(
                f"The removal of {entry.subject} has not finished",
                "Leave the table out of messina_tables, run the playbook remove_table again, and"
                " then add the table.",
            )


def note_log(db: Connection, name: TableName, *, is_new: bool) -> None:
    """When a table is added, or its `capture` changes. A log that Messina begins is its own."""
    row.update(db, name, "has_own_log = has_own_log OR $2", is_new)


def has_own_log(db: Connection, name: TableName) -> bool:
    return bool(row.select(db, name, "has_own_log")[0])


@dataclass(frozen=True)
class Holdings:
    """What Messina made for a table, and PostgreSQL still has. All are spelt as in SQL."""

    tables: Sequence[str] = ()
    views: Sequence[str] = ()
    functions: Sequence[str] = ()


def holdings(db: Connection, entry: ReplicatedTable) -> Holdings:
    views, functions = reading.built_on(db, entry.table)
    made = [*layout.all_tables(entry.table), *entry.kept_tables, *map(relation, views)]
    # One that was dropped by hand may have left its name to another table's.
    found = db.execute(
        """SELECT format('%s.%I', relnamespace::regnamespace, relname), relkind, (
            SELECT pg_proc.oid::regprocedure::text FROM pg_proc
            WHERE (prorettype, pronamespace) = (reltype, relnamespace)
                AND proname = relname || '_as_of' AND proowner = relowner
        )
        FROM unnest($1::text[]) WITH ORDINALITY AS made (name, place)
        JOIN pg_class ON oid = to_regclass(name)
        WHERE pg_has_role(relowner, 'USAGE') AND NOT EXISTS (
            SELECT FROM cdc_metadata.layer_columns WHERE relation = name AND table_name <> $2
        ) ORDER BY place""",
        [made, entry.table.name.dotted],
    ).fetchall()
    return Holdings(
        tables=[name for name, kind, _ in found if kind == "r"],
        views=[name for name, kind, _ in found if kind == "v"],
        functions=[function for *_, function in found if function]
        + [value(db, "SELECT $1::regprocedure::text", layout.signature(f)) for f in functions],
    )


def refuse_if_used(db: Connection, name: TableName, held: Holdings) -> None:
    users = db.execute(_USERS, [[*held.tables, *held.views], list(held.functions)]).fetchall()
    if users:
        raise MessinaError(
            f"The PostgreSQL tables of {name} are used by {', '.join(user for (user,) in users)}",
            "Messina drops nothing of yours. Drop or change those objects, and run this again.",
        )


def drop(db: Connection, name: TableName, removal: Entry) -> None:
    """All at once, with the end of the removal's record. The register of erasures stays."""
    with db.transaction():
        db.execute(PATIENCE)
        catalog.lock(db, name)
        if entry := catalog.find(db, name):
            _drop_holdings(db, name, holdings(db, entry))
            for schema in layout.schemas(entry.table) - {"public"}:
                _drop_if_empty(db, schema)
        _forget(db, name)
        ended = clock.as_datetime(clock.now())
        evidence.save(db, replace(removal, result="done", ended_at=ended))


def _drop_holdings(db: Connection, name: TableName, held: Holdings) -> None:
    refuse_if_used(db, name, held)
    kinds = {"VIEW": held.views, "FUNCTION": held.functions, "TABLE": held.tables}
    for kind, names in kinds.items():
        if names:
            db.execute(f"DROP {kind} {commas(names)}")


def _drop_if_empty(db: Connection, schema: str) -> None:
    owned = (
        "SELECT nspowner::regrole::text = quote_ident(user) FROM pg_namespace WHERE nspname = $1"
    )
    if value(db, owned, schema):
        with suppress(psycopg.errors.DependentObjectsStillExist), db.transaction():
            db.execute(f"DROP SCHEMA {identifier(schema)}")


def _forget(db: Connection, name: TableName) -> None:
    """Comparisons with another tool's table are not the replica's, and stay."""
    runs = f"{_AUDIT}_checkpoints WHERE source_table = $1 AND target = ''"
    for rows in (
        f"{_AUDIT}_suspects WHERE run_id IN (SELECT run_id FROM {runs})",
        runs,
        f"{_AUDIT}_log WHERE table_name = $1 AND target = ''",
        *(f"cdc_metadata.{log} WHERE table_name = $1" for log in _LOGS),
        "cdc_metadata.tables WHERE table_name = $1",
    ):
        db.execute(f"DELETE FROM {rows}", [name.dotted])
    gaps.close(db, name)
