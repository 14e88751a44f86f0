"""What a table offers its readers besides replica and history, and their grants on all of it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from psycopg.errors import DependentObjectsStillExist

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas, identifier, relation
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import column_list, ddl, layout, static_view
from messina.pipeline.state import changed_keys, row

_HOLDERS = """SELECT ARRAY(
    SELECT pg_get_userbyid(grantee)::text FROM aclexplode({0}acl) WHERE privilege_type = $2
) FROM pg_{1} WHERE oid = to_reg{2}($1) AND pg_has_role({0}owner, 'USAGE')"""
_HOLDERS_OF = {
    "TABLE": _HOLDERS.format("rel", "class", "class"),
    "FUNCTION": _HOLDERS.format("pro", "proc", "procedure"),
}


class Readable(NamedTuple):
    kind: str
    name: str
    schema: str
    holders: frozenset[str]

    @property
    def privilege(self) -> str:
        return f"{_privilege(self.kind)} ON {self.kind} {self.name}"


def _privilege(kind: str) -> str:
    return "SELECT" if kind == "TABLE" else "EXECUTE"


def provide(db: Connection, table: Table) -> None:
    """Call with the table locked, whenever one of its tables was made, moved or altered."""
    if statements := pending(db, table):
        db.execute(";".join(statements))
    if roles := readers(db, table.name):
        for readable in readables(db, table):
            if lacking := roles - readable.holders:
                db.execute(f"GRANT {readable.privilege} TO {commas(map(identifier, lacking))}")


def pending(db: Connection, table: Table) -> list[str]:
    """Nothing is built on a damaged replica. Promote needs its list of keys all the same."""
    targets = layout.targets(table)
    statements = [made for t in targets for made in changed_keys.pending_list(db, t)]
    needed = [*(t.replica for t in targets), layout.deletes_table(table.name)]
    is_whole = "SELECT bool_and(to_regclass(name) IS NOT NULL) FROM unnest($1::text[]) AS name"
    is_its_own = {t.replica_name for t in targets} <= set(_shown(db, table)[0])
    if is_its_own and value(db, is_whole, needed) and not column_list.find_drift(db, table.name):
        statements += [made for t in targets for made in changed_keys.pending_function(db, t)]
        statements += static_view.pending(db, table)
    return statements


def taken_names(db: Connection, table: Table) -> list[TableName]:
    """Those of its view and functions that something of a user's has."""
    taken = []
    for name in (target.replica_name for target in layout.targets(table)):
        function = layout.changes_function(name)
        exists = value(db, "SELECT to_regprocedure($1)", layout.signature(function))
        taken += [function] if exists and not changed_keys.find_function(db, name) else []
    view = layout.static_view(replica := table.destination.replica)
    if len(table.shapes) > 1 and value(db, "SELECT to_regclass($1)", relation(view)):
        taken += [] if static_view.find(db, replica) else [view]
    return taken


def readers(db: Connection, name: TableName) -> set[str]:
    existing = "ARRAY(SELECT rolname::text FROM pg_roles WHERE rolname = ANY (readers))"
    return set(row.select(db, name, existing)[0])


def set_readers(db: Connection, table: Table, roles: Collection[str]) -> None:
    """Call with the table locked. Only a role that was declared before loses anything."""
    if leaving := readers(db, table.name) - set(roles):
        for readable in readables(db, table):
            db.execute(f"REVOKE {readable.privilege} FROM {commas(map(identifier, leaving))}")
    row.update(db, table.name, "readers = $2", sorted(roles))
    provide(db, table)


def readables(db: Connection, table: Table) -> Iterator[Readable]:
    """Those that exist, with the ones from before a change of primary key."""
    replicas, histories = _shown(db, table)
    views, functions = built_on(db, table)
    functions += map(layout.as_of_function, histories)
    named = [("TABLE", relation(name), name) for name in (*replicas, *histories, *views)]
    named += [("FUNCTION", layout.signature(name), name) for name in functions]
    for kind, quoted, name in named:
        if (holders := value(db, _HOLDERS_OF[kind], quoted, _privilege(kind))) is not None:
            yield Readable(kind, quoted, name.keyspace, frozenset(holders))


def built_on(db: Connection, table: Table) -> tuple[list[TableName], list[TableName]]:
    """Its views of static columns, and its functions of changes."""
    replicas, _ = _shown(db, table)
    views = (static_view.find(db, name) for name in replicas)
    functions = (changed_keys.find_function(db, name) for name in replicas)
    return list(filter(None, views)), list(filter(None, functions))


def _shown(db: Connection, table: Table) -> tuple[list[TableName], list[TableName]]:
    """Its replicas and its histories. One that was dropped may have left its name to another."""
    kept, others = row.select(
        db,
        table.name,
        """kept_tables, ARRAY(
            SELECT DISTINCT relation FROM cdc_metadata.layer_columns
            WHERE layer_columns.table_name <> $1 AND ordinal = 1
        )""",
    )
    older = [TableName(*value(db, "SELECT parse_ident($1)", name)) for name in kept]
    replicas = [target.replica_name for target in layout.targets(table)] + older[::2]
    histories = [target.history_name for target in layout.targets(table)] + older[1::2]
    return (
        [name for name in replicas if relation(name) not in others],
        [name for name in histories if relation(name) not in others],
    )


def move_view(db: Connection, old: TableName, new: TableName) -> Iterator[str]:
    """Along with a replica, which has these two names."""
    if view := static_view.find(db, old):
        yield from ddl.move(view, layout.static_view(new), kind="VIEW")


def move_function(db: Connection, old: TableName, new: TableName) -> Iterator[str]:
    if function := changed_keys.find_function(db, old):
        yield from ddl.move(function, layout.changes_function(new), "FUNCTION", "(timestamptz)")


def drop_functions(db: Connection, table: Table) -> None:
    """For a table whose keys are about to mean something else, or nothing."""
    for target in layout.targets(table):
        if function := changed_keys.find_function(db, target.replica_name):
            try:
                db.execute(f"DROP FUNCTION {layout.signature(function)}")
            except DependentObjectsStillExist as error:
                raise MessinaError(
                    f"The function {function} must go, and {error.diag.message_detail}",
                    "Nothing was changed. Drop what depends on the function, and run this again.",
                ) from error
