"""The indexes that the inventory declares. Their names tell them from users' own."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import uuid4

from messina.clients.postgres.connection import Connection, patiently
from messina.clients.postgres.sql import commas, identifier
from messina.config.pipeline import IndexSettings
from messina.core.errors import MessinaError
from messina.model.names import spell
from messina.model.table import Table
from messina.pipeline.schema import ddl, layout

_PREFIX = "messina_declared_"


class Index(NamedTuple):
    relation: str
    columns: tuple[str, ...]
    method: str = "btree"

    def __str__(self) -> str:
        return f"{self.relation} USING {self.method} ({commas(map(identifier, self.columns))})"


def resolve(table: Table, declared: Iterable[IndexSettings]) -> set[Index]:
    return {(_on_stage if d.layer == "stage" else _on_rows)(table, d) for d in declared}


def _on_rows(table: Table, declared: IndexSettings) -> Index:
    """On the static columns' table if it needs one of those."""
    on_history = declared.layer == "history"
    for target in layout.targets(table):
        if set(declared.columns) <= {*target.columns, *(layout.VERSION if on_history else ())}:
            return Index(target.history if on_history else target.replica, declared.columns)
    raise _no_such_columns(table, declared)


def _on_stage(table: Table, declared: IndexSettings) -> Index:
    types = layout.stage_columns(table)
    staged = {name: name for name in types}
    staged |= {c.name: layout.staged_name(c) for c in (*table.cells, *table.primary_key)}
    if not set(declared.columns) <= staged.keys():
        raise _no_such_columns(table, declared)
    columns = tuple(staged[name] for name in declared.columns)
    # A B-tree refuses a long value, and one row that the sink cannot write stops all behind it.
    unbounded = any(types[column] in ("text", "text[]", "bytea") for column in columns)
    if unbounded and len(columns) > 1:
        raise MessinaError(
            f"An index on {commas(columns)} could make the stage of {table.name} refuse a row",
            "Give a column of text or bytes an index of its own.",
        )
    return Index(layout.stage_table(table), columns, "hash" if unbounded else "btree")


def _no_such_columns(table: Table, declared: IndexSettings) -> MessinaError:
    return MessinaError(
        f"No table in the {declared.layer} of {table.name} has the columns"
        f" ({commas(map(spell, declared.columns))})",
        "Correct the table's `indexes` in messina_tables. An index cannot have both static columns"
        " and ordinary ones.",
    )


def find(db: Connection, table: Table) -> dict[str, Index | None]:
    """Ours, by qualified name. None is one whose building was cut short."""
    found = db.execute(
        """SELECT indexrelid::regclass::text, indisvalid, relation, amname, ARRAY(
            SELECT attname::text FROM unnest(indkey) WITH ORDINALITY AS key(attnum, place)
            JOIN pg_attribute USING (attnum) WHERE attrelid = indrelid ORDER BY place
        )
        FROM unnest($1::text[]) AS relation JOIN pg_index ON indrelid = to_regclass(relation)
        JOIN pg_class AS index ON index.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
        WHERE starts_with(relname, $2)""",
        [layout.relations(table), _PREFIX],
    )
    return {
        name: Index(relation, tuple(columns), method) if valid else None
        for name, valid, relation, method, columns in found
    }


def apply(db: Connection, table: Table, wanted: set[Index]) -> None:
    """Call outside a transaction. Promote and the sink go on while an index is built."""
    found = find(db, table)
    with patiently(db):
        for index in sorted(wanted - set(found.values())):
            db.execute(f"CREATE INDEX CONCURRENTLY {_PREFIX}{uuid4().hex[:12]} ON {index}")
        for name in (name for name, index in found.items() if index not in wanted):
            db.execute(f"DROP INDEX CONCURRENTLY {name}")


def index_journals(db: Connection, table: Table) -> None:
    """By time, which the first release did not. Promote goes on meanwhile."""
    built = """SELECT indexrelid::regclass::text, indisvalid FROM pg_index
        WHERE indrelid = $1::regclass AND pg_get_indexdef(indexrelid) LIKE '% USING brin (ts)%'"""
    for target in layout.targets(table):
        found: dict[str, bool] = dict(db.execute(built, [target.journal]).fetchall())
        if not any(found.values()):
            with patiently(db):
                for cut_short in found:
                    db.execute(f"DROP INDEX CONCURRENTLY {cut_short}")
                db.execute(f"CREATE INDEX CONCURRENTLY ON {target.journal} {ddl.BY_TIME}")
