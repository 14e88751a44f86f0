"""Which tables the layout in PostgreSQL can hold."""

from collections import Counter

from messina.clients.postgres.sql import MAX_NAME_BYTES
from messina.core.errors import MessinaError
from messina.model.names import spell
from messina.model.table import Column, Kind, Table
from messina.pipeline.schema.layout import VERSION

_MAX_KEY_COLUMNS = 30  # an index has 32 at most, and ours add two
MAX_COLUMNS = 300
MAX_DEPTH = 32
_MAX_TABLE_NAME = 46  # leaves room for `_static$rechecks`
_MAX_KEYSPACE_NAME = 55  # and for `_history`
_OURS = {"_exact", "_variant", *VERSION}
_POSTGRESQLS = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}


class NotReplicableError(MessinaError):
    """The table has something that the replica cannot."""


def check_loggable(table: Table) -> None:
    """For a table that is not captured by comparison."""
    if any(column.type.kind == "counter" for column in table.columns + table.excluded):
        raise NotReplicableError(
            f"{table.name} cannot have a CDC log: it has a counter",
            "Give it `capture: compare` in messina_tables, which copies it on a schedule.",
        )


def check_replicable(table: Table) -> None:
    name = table.name
    problems = [problem for column in table.columns if (problem := _column_problem(column))]
    if table.is_compact and not (table.cells or table.excluded):
        problems = ["it is a COMPACT STORAGE table of keys alone, whose log shows no insert"]
    if name.keyspace.startswith("pg_"):
        problems.append(f"the schema name {name.keyspace} is reserved in PostgreSQL")
    if name.is_cdc_log:
        problems = ["it is a CDC log"]
    if len(table.columns) > MAX_COLUMNS:
        dropped = (
            ", counting dropped ones" if any(column.retired for column in table.columns) else ""
        )
        problems.append(f"it has {len(table.columns)} columns{dropped}; the limit is {MAX_COLUMNS}")
    if len(table.primary_key) > _MAX_KEY_COLUMNS:
        problems.append(f"its primary key has more than {_MAX_KEY_COLUMNS} columns")
    if len(name.table) > _MAX_TABLE_NAME:
        problems.append(f"its name is longer than {_MAX_TABLE_NAME} characters")
    if len(name.keyspace) > _MAX_KEYSPACE_NAME:
        problems.append(f"its keyspace's name is longer than {_MAX_KEYSPACE_NAME} characters")
    fields = Counter(column.field.lower() for column in table.columns)
    if alike := [spell(c.name) for c in table.columns if fields[c.field.lower()] > 1]:
        problems.append(f"the JDBC sink cannot tell the columns {' and '.join(alike)} apart")
    if problems:
        raise NotReplicableError(
            f"{name} cannot be replicated: {'; '.join(problems)}",
            "Change the table, leave columns out with exclude_columns, or take it out of"
            " messina_tables.",
        )
    check_destination(table)


def check_relayable(table: Table, default_ttl: int = 0) -> None:
    """Refuse what the vendor's connector would get wrong on an ordinary write."""
    problems = ["it has a default TTL, and the connector reports no expiry"] if default_ttl else []
    for column in table.columns:
        if column.kind is Kind.STATIC:
            problems.append(f"{spell(column.name)} is static")
        elif column.type.parts or column.type.kind == "duration":
            problems.append(f"{spell(column.name)} is a {column.type}")
    if problems:
        raise NotReplicableError(
            f"The vendor's connector cannot carry {table.name}: {'; '.join(problems)}",
            "Give the table `capture: log` in messina_tables, which has none of these limits.",
        )


def check_destination(table: Table) -> None:
    to = table.destination
    for name in (to.replica, to.history, to.stage):
        schema, problem = name.keyspace, None
        if schema.startswith("pg_") or schema in ("cdc_metadata", "information_schema"):
            problem = f"the schema name {schema} is reserved in PostgreSQL"
        elif len(name.table) > _MAX_TABLE_NAME or len(schema) > MAX_NAME_BYTES:
            problem = f"names are limited to {MAX_NAME_BYTES} and {_MAX_TABLE_NAME} characters"
        if problem:
            raise NotReplicableError(
                f"{table.name} cannot go to {name}: {problem}",
                "Set its replica_table, history_table or stage_table in messina_tables.",
            )


def _column_problem(column: Column) -> str | None:
    name = spell(column.name)
    if column.name in _OURS | _POSTGRESQLS:
        return f"the column name {name} is reserved in PostgreSQL"
    if len(column.name.encode()) > MAX_NAME_BYTES or "\0" in column.name:
        return f"PostgreSQL cannot hold the column name {name}: {MAX_NAME_BYTES} bytes, no U+0000"
    if column.type.depth > MAX_DEPTH:
        return f"{name} nests {column.type.depth} levels deep, and the limit is {MAX_DEPTH}"
    return None
