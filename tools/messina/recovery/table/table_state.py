"""Empty a table for a load, and give it back its options and views afterwards."""

from collections.abc import Collection

from messina.backup.repository.catalog import CatalogTable, Statement
from messina.backup.repository.restores import PutBack
from messina.clients.scylla.cdc import set_cdc_options
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.schema import read_views
from messina.model.cql_text import split_statements, without_options
from messina.model.names import TableName

_TRUNCATE_SECONDS = 600  # left to itself, ScyllaDB gives up after a minute


def strip(cql: Cql, table: CatalogTable) -> None:
    name = table.ref.name
    _drop_derived(cql, table)
    open_for_loading(cql, table)
    if table.cdc:
        set_cdc_options(cql, name, {"enabled": "false"})
    # A load only merges: newer writes and deletes would win over the backup's rows.
    truncate = f"TRUNCATE {name.cql} USING TIMEOUT {_TRUNCATE_SECONDS}s"
    cql.execute(truncate, timeout=_TRUNCATE_SECONDS)


def drop(cql: Cql, table: CatalogTable) -> None:
    _drop_derived(cql, table)
    cql.execute(f"DROP TABLE {table.ref.name.cql}", timeout=_TRUNCATE_SECONDS)


def _drop_derived(cql: Cql, table: CatalogTable) -> None:
    for row in table.derived:
        kind = "INDEX" if row.type == "index" else "MATERIALIZED VIEW"
        cql.execute(f"DROP {kind} IF EXISTS {TableName(table.ref.keyspace, row.name).cql}")


def describe_strip(name: TableName, table: CatalogTable | None) -> list[str]:
    """`table` is None if it has yet to be created."""
    done = [f"drop the {row.type} {row.name}" for row in table.derived] if table else []
    done.append(f"switch {'CDC and ' if table and table.cdc else ''}tombstone collection off")
    if table and table.rate_limit:
        done.append("lift the per-partition rate limit")
    return [*done, f"TRUNCATE {name}"]


def open_for_loading(cql: Cql, table: CatalogTable) -> None:
    # Otherwise compaction could purge a tombstone before the rows that it hides are loaded.
    _set_tombstone_gc(cql, table.ref.name, {"mode": "disabled"})
    if table.rate_limit:  # a replay sends hours of a partition's writes in seconds
        _set_rate_limit(cql, table.ref.name, {})


def put_back(cql: Cql, name: TableName, owed: PutBack, made: Collection[str] = ()) -> list[str]:
    """Return a warning for each thing that no longer fits. An earlier attempt has `made` some."""
    warnings = _put_back_tombstone_gc(cql, name, owed.tombstone_gc)
    if owed.rate_limit:
        _set_rate_limit(cql, name, owed.rate_limit)
    if owed.cdc:
        set_cdc_options(cql, name, owed.cdc)
    for row in (row for row in owed.derived if row.name not in made):
        create(cql, row)
    for row in (row for row in owed.optional if row.name not in made):
        try:
            create(cql, row)
        except CqlRefusedError as error:
            warnings.append(f"The backup's {row.type} {row.name} was not put back. {error.cause}")
    return warnings


def describe_put_back(owed: PutBack) -> list[str]:
    done = [f"switch {'CDC and ' if owed.cdc else ''}tombstone collection on"]
    if owed.rate_limit:
        done.append("put back the per-partition rate limit")
    rows = (*owed.derived, *owed.optional)
    done += [f"build the {row.type} {row.name}" for row in rows if row.type != "grant"]
    if grants := [row for row in rows if row.type == "grant"]:
        done.append(f"put back {len(grants)} grant(s)")
    return done


def view_names(cql: Cql, name: TableName) -> tuple[str, ...]:
    """These include the views behind the table's indexes."""
    return tuple(view.name.table for view in read_views(cql, name.keyspace) if view.base == name)


def create(cql: Cql, row: Statement) -> None:
    for statement in split_statements(row.cql):
        try:
            cql.execute(without_options(statement, ("id",)))
        except CqlRefusedError as error:
            if not _lacks_replicas_to_repair(error):
                raise
            cql.execute(without_options(statement, ("id", "tombstone_gc")))


def _put_back_tombstone_gc(cql: Cql, name: TableName, options: dict[str, str]) -> list[str]:
    try:
        _set_tombstone_gc(cql, name, options)
    except CqlRefusedError as error:
        if not _lacks_replicas_to_repair(error):
            raise
        _set_tombstone_gc(cql, name, options | {"mode": "timeout"})
        return [f"{name} has one replica, so its tombstone_gc mode is timeout, and not repair."]
    return []


def _lacks_replicas_to_repair(refusal: CqlRefusedError) -> bool:
    """`repair` is the default on tablets, and most releases refuse it with a single replica."""
    return "tombstone_gc" in refusal.cause and "RF one" in refusal.cause


def _set_tombstone_gc(cql: Cql, name: TableName, options: dict[str, str]) -> None:
    cql.execute(f"ALTER TABLE {name.cql} WITH tombstone_gc = %s", [options])


def _set_rate_limit(cql: Cql, name: TableName, options: dict[str, str]) -> None:
    cql.execute(f"ALTER TABLE {name.cql} WITH per_partition_rate_limit = %s", [options])
