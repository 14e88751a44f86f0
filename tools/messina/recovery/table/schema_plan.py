"""What must happen to the schema, from the backup's catalog and the live one."""

from messina.backup.repository.catalog import Catalog, CatalogTable, Statement, is_scratch
from messina.backup.repository.restores import PutBack
from messina.core.errors import MessinaError
from messina.model.cql_text import (
    granted_on,
    names_in,
    renamed,
    split_statements,
    without_options,
)
from messina.model.names import TableName
from messina.recovery.table.cluster_schema import fitted_keyspace
from messina.recovery.table.request import Request

_DEFAULT_TOMBSTONE_GC = {"mode": "timeout"}


def creation(request: Request, saved: Catalog, live: Catalog) -> list[str]:
    """Return the statements that create the target, and whatever it lacks around it."""
    source, target = request.source, request.target
    if target.dotted in live.tables:
        return []
    if target.dotted in live.skipped:
        raise MessinaError(f"{target} is a view or an internal table", "Name a base table.")
    rows = []
    if target.keyspace not in live.replication:
        rows = [
            fitted_keyspace(row, saved, live) for row in saved.find(source.keyspace, "keyspace")
        ]
    rows += missing_types(request, saved, live)
    rows += _definition(source, saved)
    # A new id keeps the table out of the dropped one's directory. The options follow the load.
    return [
        without_options(renamed(statement, source, target), ("id", "cdc", "tombstone_gc"))
        for row in rows
        for statement in split_statements(row.cql)
    ]


def missing_types(request: Request, saved: Catalog, live: Catalog) -> list[Statement]:
    """In the order of their creation. A scratch copy gets only those that it needs."""
    source, target = request.source, request.target
    rows = saved.find(source.keyspace, "type")
    if is_scratch(target):
        needed = {name for row in _definition(source, saved) for name in names_in(row.cql)}
        for row in reversed(rows):
            if row.name in needed:
                needed |= names_in(row.cql)
        rows = [row for row in rows if row.name in needed]
    present = live.type_names(target.keyspace)
    return [row for row in rows if row.name not in present]


def _definition(table: TableName, saved: Catalog) -> list[Statement]:
    return [row for row in saved.find(table.keyspace, "table") if row.name == table.table]


def check_fit(saved: CatalogTable, live: CatalogTable) -> list[str]:
    """Refuse a table that could not load the files, and return warnings about one that can."""
    lost = [name for name in saved.columns if name not in live.columns]
    problems = [
        *(f"{name} is not in the backup's key" for name in _key(live) - _key(saved)),
        *(f"it lacks {name}" for name in lost if name not in live.dropped_columns),
        *(
            f"{name} has another type or place"
            for name, column in saved.columns.items()
            if live.columns.get(name, column) != column
        ),
        *(
            f"it does not know that {name} was dropped"
            for name in saved.dropped_columns
            if name not in live.dropped_columns
        ),
    ]
    if problems:
        raise MessinaError(
            f"{live.ref.name} does not fit the backup: {'; '.join(problems)}",
            "Restore beside it with recovery_into (--into), or drop it and restore again.",
        )
    return [
        f"The column {name} was dropped after the backup, and its values do not come back."
        for name in live.dropped_columns
        if name in saved.columns and name not in saved.dropped_columns
    ]


def put_back(request: Request, saved: Catalog, live: Catalog, owed: PutBack | None) -> PutBack:
    """Keep what the live table has, and add what it lost. An interrupted restore's debt wins."""
    was = saved.tables[request.source.dotted]
    table = live.tables.get(request.target.dotted)
    derived = _distinct(*(table.derived if table else ()), *(owed.derived if owed else ()))
    optional = [*(owed.optional if owed else ())]
    cdc = table.cdc if table else None
    if request.in_place:
        optional += was.derived
        if table is None or table.ref.id != was.ref.id:
            cdc = cdc or was.cdc
        if table is None:
            optional += _grants(request.source, saved, live)
    return PutBack(
        cdc=owed.cdc if owed else cdc,
        tombstone_gc=(owed or table or was).tombstone_gc or _DEFAULT_TOMBSTONE_GC,
        rate_limit=(owed or table or was).rate_limit,
        derived=derived,
        optional=_distinct(*derived, *optional)[len(derived) :],
    )


def _grants(table: TableName, saved: Catalog, live: Catalog) -> list[Statement]:
    """DROP also revokes what was granted on the thing dropped."""
    dropped = [table] if table.keyspace in live.replication else [table, table.keyspace]
    return [
        Statement(keyspace=None, type="grant", name=row.cql.rstrip("; \n"), cql=row.cql)
        for row in saved.statements
        if granted_on(row.cql) in dropped
    ]


def _distinct(*statements: Statement) -> tuple[Statement, ...]:
    first: dict[tuple[str, str], Statement] = {}
    for statement in statements:
        first.setdefault((statement.type, statement.name), statement)
    return tuple(first.values())


def _key(table: CatalogTable) -> set[str]:
    return {name for name, column in table.columns.items() if column.in_key}
