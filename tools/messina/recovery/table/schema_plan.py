"""What must happen to the schema for the target to have the wanted definition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from messina.backup.repository.catalog import (
    Catalog,
    CatalogTable,
    Definition,
    Statement,
    is_scratch,
)
from messina.backup.repository.restores import PutBack
from messina.core.errors import MessinaError
from messina.model import cql_text
from messina.model.names import TableName, quote, spell
from messina.model.types import parse_type
from messina.recovery.table.cluster_schema import fitted_keyspace
from messina.recovery.table.definitions import Definitions
from messina.recovery.table.request import Request

_DEFAULT_TOMBSTONE_GC = {"mode": "timeout"}
# A new id keeps the table out of the dropped one's directory. The options follow the load.
_SET_LATER = ("id", "cdc", "tombstone_gc")
_PUT_BACK = (*_SET_LATER, "per_partition_rate_limit")


@dataclass(frozen=True)
class SchemaChanges:
    drops_table: bool = False
    """No ALTER brings back a dropped column's values, or takes a field from a type."""
    dropped_types: list[str] = field(default_factory=list)
    made_types: list[str] = field(default_factory=list)
    create: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    """From the wanted definition, in types that other tables share."""


def changes(request: Request, found: Definitions, saved: Catalog, live: Catalog) -> SchemaChanges:
    target, wanted = request.target, found.wanted
    if target.dotted in live.skipped:
        raise MessinaError(f"{target} is a view or an internal table", "Name a base table.")
    existing = live.definition(target)
    dropped_types, differences = _of_types(request, wanted, live)
    with_options = request.in_place and (found.is_as_then or existing != found.replaced)
    if existing and not dropped_types and _are_alike(existing, wanted, with_options=with_options):
        return SchemaChanges(differences=differences)
    rows = []
    if target.keyspace not in live.replication:
        keyspaces = saved.find(request.source.keyspace, "keyspace")
        rows = [fitted_keyspace(row, saved, live) for row in keyspaces]
    present = set(live.type_names(target.keyspace)) - set(dropped_types)
    # A table that is brought back may be followed by others, or functions, that use the rest.
    others = saved.find(target.keyspace, "type") if request.in_place and not existing else []
    types = [row for row in _distinct(*wanted.types, *others) if row.name not in present]
    texts = [*(row.cql for row in (*rows, *types)), wanted.cql]
    name = wanted.table.ref.name
    create = [
        cql_text.without_options(cql_text.renamed(statement, name, target), _SET_LATER)
        for text in texts
        for statement in cql_text.split_statements(text)
    ]
    made = [row.name for row in types]
    return SchemaChanges(existing is not None, dropped_types, made, create, differences)


def _are_alike(one: Definition, other: Definition, *, with_options: bool) -> bool:
    def options(of: Definition) -> dict[str, str]:
        return {name: text for name, text in of.options.items() if name not in _PUT_BACK}

    same = (one.table.columns, one.drop_times) == (other.table.columns, other.drop_times)
    return same and not (with_options and options(one) != options(other))


def _of_types(request: Request, wanted: Definition, live: Catalog) -> tuple[list[str], list[str]]:
    """Return the types to make again, or else how those that must stay differ."""
    keyspace = request.target.keyspace
    now = {row.name: cql_text.type_fields(row.cql) for row in live.find(keyspace, "type")}
    then = wanted.user_types
    differing = [name for name in then if now.get(name, then[name]) != then[name]]
    if not differing:
        return [], []
    stale = set(differing)
    for row in live.find(keyspace, "type"):
        if stale & cql_text.names_in(row.cql):
            stale.add(row.name)
    may_drop = request.confirm and not is_scratch(request.target)
    if may_drop and stale <= then.keys() and not _are_shared(stale, request.target, live):
        return [name for name in reversed(now) if name in stale], []
    # Only a type that a table has used ever since is sure to have been altered, and not replaced.
    is_the_same = any(table.ref == wanted.table.ref for table in live.tables.values())
    differences = []
    for name in differing:
        old, new = parse_type(quote(name), then), parse_type(quote(name), now)
        told = f"The type {spell(keyspace)}.{spell(name)} was {old}, and is now {new}"
        if not (new.can_succeed(old) if is_the_same else new.can_read(old)):
            raise MessinaError(
                f"{told}, so the values would change their meaning",
                "Drop that type. If only the target uses the type, set recovery_confirm"
                " (--confirm) to the cluster's name, and the restore drops it.",
            )
        differences.append(f"{told}. The type is in use, so it stays as it is.")
    return [], differences


def _are_shared(types: set[str], target: TableName, live: Catalog) -> bool:
    others = (live.definition(t.ref.name) for t in live.tables.values() if t.ref.name != target)
    in_tables = {
        row.name
        for other in others
        if other
        for row in other.types
        if row.keyspace == target.keyspace
    }
    code = (*live.find(target.keyspace, "function"), *live.find(target.keyspace, "aggregate"))
    return bool(types & in_tables.union(*(cql_text.names_in(row.cql) for row in code)))


def check_fit(earlier: Iterable[Definition], wanted: Definition) -> None:
    """Refuse a table that would misread, or bring back, what was written under those."""
    problems = dict.fromkeys(problem for then in earlier for problem in _misfits(then, wanted))
    if problems:
        raise MessinaError(
            f"{wanted.table.ref.name} does not fit the backup: {'; '.join(problems)}",
            "Give a time as recovery_until (--until), which also brings back the table's"
            " definition, or restore the backup under a new name with recovery_into (--into).",
        )


def _misfits(then: Definition, wanted: Definition) -> Iterator[str]:
    is_altered = then.table.ref == wanted.table.ref  # which may have renamed a key or a field
    dropped, now = then.drop_times, wanted.drop_times
    old_key, key = then.table.primary_key, wanted.table.primary_key
    successors = dict(zip(old_key, key, strict=False)) if is_altered else {}
    for name in set(key) - {successors.get(name, name) for name in old_key}:
        yield f"{spell(name)} is not in the backup's key"
    for name, column in then.table.columns.items():
        if now.get(name, 0) > dropped.get(name, 0):
            continue
        if (found := wanted.table.columns.get(successor := successors.get(name, name))) is None:
            yield f"it lacks {spell(name)}"
            continue
        old, new = then.type_of(name), wanted.type_of(successor)
        if found.place != column.place:
            yield f"{spell(name)} has another place"
        elif not (new.can_succeed(old) if is_altered else new.can_read(old)):
            yield f"{spell(name)} has another type, {new} in the place of {old}"
    for name in dropped:
        if now.get(name, 0) < dropped[name]:
            yield f"it does not know that {spell(name)} was dropped"


def put_back(
    request: Request,
    found: Definitions,
    saved: Catalog,
    live: Catalog,
    owed: PutBack | None,
    *,
    dropped: bool = False,
) -> PutBack:
    """Keep what the live table has, and add what it lost. An interrupted restore's debt wins.

    The restore itself may have the table `dropped`, and made again.
    """
    was, wanted = found.backed_up.table, found.wanted.table
    table = found.replaced.table if found.replaced else None
    cdc = table.cdc if table else None
    if request.in_place and (table is None or table.ref.id != was.ref.id):
        cdc = cdc or wanted.cdc or was.cdc
    # DROP also revokes what was granted on the thing dropped.
    grants = [row for row in (owed.optional if owed else ()) if row.type == "grant"]
    if dropped or (request.in_place and table is None):
        grants += _grants(request.target, live if table or request.origin else saved, live)
    derived = _distinct(*(table.derived if table else ()), *(owed.derived if owed else ()))
    optional = [*(owed.optional if owed else ())]
    options: PutBack | CatalogTable = owed or table or wanted
    if request.in_place and found.is_as_then:
        derived, optional, options = (), [*wanted.derived], wanted
    elif request.in_place:
        optional += (*wanted.derived, *was.derived)
    elif request.origin:  # the target's own may not fit the other cluster's table
        derived, optional = (), [*derived, *optional, *wanted.derived * request.keeps_name]
    return PutBack(
        cdc=owed.cdc if owed else cdc,
        tombstone_gc=options.tombstone_gc or _DEFAULT_TOMBSTONE_GC,
        rate_limit=options.rate_limit,
        derived=derived,
        optional=_distinct(*derived, *optional, *grants)[len(derived) :],
    )


def taken_names(request: Request, owed: PutBack, live: Catalog) -> list[str]:
    """Say which views and indexes cannot come back, since something else now has their name."""
    table = live.tables.get(request.target.dotted)
    own = {row.name for row in table.derived} if table else set()
    taken = {*live.tables, *live.skipped}
    return [
        f"The {row.type} {spell(row.name)} does not come back, since its name is in use."
        for row in owed.optional
        if row.name not in own and f"{request.target.keyspace}.{row.name}" in taken
    ]


def _grants(table: TableName, granted: Catalog, live: Catalog) -> list[Statement]:
    dropped: list[TableName | str] = [table]
    if table.keyspace not in live.replication:
        dropped += (table.keyspace, table.cdc_log)  # a log's grants outlive only its table
    return [
        Statement(keyspace=None, type="grant", name=row.cql.rstrip("; \n"), cql=row.cql)
        for row in granted.statements
        if cql_text.granted_on(row.cql) in dropped
    ]


def _distinct(*statements: Statement) -> tuple[Statement, ...]:
    first: dict[tuple[str, str], Statement] = {}
    for statement in statements:
        first.setdefault((statement.type, statement.name), statement)
    return tuple(first.values())
