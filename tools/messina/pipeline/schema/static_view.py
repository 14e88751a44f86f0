"""The view that shows each row with its partition's static columns, as CQL's SELECT does."""

from collections.abc import Iterator
from contextlib import contextmanager

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.natural_types import natural_type
from messina.clients.postgres.sql import commas, identifier, literal, relation
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.model.table import Column, Kind, Table
from messina.pipeline.schema import layout

_MARK = "Messina keeps this view of each row with its static columns."


def find(db: Connection, replica: TableName) -> TableName | None:
    """Its comment tells it from a user's own of that name, which is left alone."""
    view = layout.static_view(replica)
    comment = value(db, "SELECT obj_description(to_regclass($1), 'pg_class')", relation(view))
    return view if comment == _MARK else None


def pending(db: Connection, table: Table) -> Iterator[str]:
    """The statements that give it the table's columns. Those are only ever added or renamed."""
    view, wanted = relation(layout.static_view(table.destination.replica)), table.columns
    if len(table.shapes) == 1:
        return
    if not value(db, "SELECT to_regclass($1)", view):
        yield f"CREATE VIEW {view} AS {_query(table)}"
        yield f"COMMENT ON VIEW {view} IS {literal(_MARK)}"
    elif find(db, table.destination.replica):
        listed = "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass ORDER BY attnum"
        names = [name for (name,) in db.execute(listed, [view])]
        for name, column in zip(names, wanted, strict=False):
            if name != column.name:
                yield f"ALTER VIEW {view} RENAME {identifier(name)} TO {identifier(column.name)}"
        if len(names) < len(wanted):
            yield f"CREATE OR REPLACE VIEW {view} AS {_query(table)}"


@contextmanager
def made_anew(db: Connection, table: Table) -> Iterator[None]:
    """Around a change of type, which PostgreSQL refuses under a view. Its grants come back."""
    if not (view := find(db, table.destination.replica)):
        yield
        return
    grants = db.execute(
        """SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee <> relowner""",
        [relation(view)],
    ).fetchall()
    db.execute(f"DROP VIEW {relation(view)}")
    yield
    db.execute(";".join([*pending(db, table), *(grant for (grant,) in grants)]))


def _query(table: Table) -> str:
    """Two branches, since a condition on the key of a full join would use no index."""
    rows, statics = layout.targets(table)
    same = " AND ".join(_same_partition(table))
    joined, alone = [], []
    for column in table.columns:
        name = identifier(column.name)
        joined.append(f"{'statics' if column.kind is Kind.STATIC else 'rows'}.{name}")
        absent = f"NULL::{natural_type(column).name}"
        alone.append(f"statics.{name}" if column in statics.shape.columns else absent)
    return f"""
        SELECT {commas(joined)}
        FROM {rows.replica} AS rows LEFT JOIN {statics.replica} AS statics ON {same}
        UNION ALL
        SELECT {commas(alone)} FROM {statics.replica} AS statics
        WHERE NOT EXISTS (SELECT FROM {rows.replica} AS rows WHERE {same})"""


def _same_partition(table: Table) -> Iterator[str]:
    for column in table.partition_key:
        yield f"rows.{identifier(column.name)} = statics.{identifier(column.name)}"
    if tests := [test for column in table.partition_key for test in _is_ambiguous(column)]:
        yield f"""statics._variant = CASE WHEN {" OR ".join(tests)}
            THEN substring(rows._variant FOR {PARTITION_BYTES}) ELSE '' END"""


def _is_ambiguous(column: Column) -> Iterator[str]:
    """A row's `_variant` does not tell, since its clustering key may be why it has one."""
    natural = natural_type(column)
    if natural.inexact:
        yield f"rows._exact ? {literal(column.name)}"
    if natural.equals_another:
        yield natural.equals_another.format(f"rows.{identifier(column.name)}")
