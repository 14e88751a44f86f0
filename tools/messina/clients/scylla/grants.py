"""What the pipeline's role must be allowed to read."""

from collections.abc import Collection, Iterable

from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.keyspaces import uses_tablets
from messina.clients.scylla.schema import read_relation_names
from messina.config.pipeline import TableSettings
from messina.model.names import TableName, quote

ALL_KEYSPACES = "ALL KEYSPACES"
_VERSIONS, _TRUNCATED = TableName("system", "versions"), TableName("system", "truncated")
_STREAMS_OF_TABLETS = (TableName("system", "cdc_timestamps"), TableName("system", "cdc_streams"))
_STREAMS_OF_VNODES = (
    TableName("system_distributed", "cdc_generation_timestamps"),
    TableName("system_distributed", "cdc_streams_descriptions_v2"),
)


def needed(cql: Cql, tables: Iterable[TableSettings]) -> list[TableName]:
    """Less the tables and logs that do not exist, on which nothing can be granted."""
    existing, own, system = read_relation_names(cql), [], [_VERSIONS]
    for table in tables:
        own.append(table.name)
        if not table.is_compared:
            own.append(table.name.cdc_log)  # before 2025.3, a table's grant does not cover it
            on_tablets = uses_tablets(cql, table.name.keyspace)
            system += (_TRUNCATED, *(_STREAMS_OF_TABLETS if on_tablets else _STREAMS_OF_VNODES))
    return [*dict.fromkeys(system), *(name for name in own if name in existing)]


def refused(cql: Cql, names: Iterable[TableName]) -> list[TableName]:
    """Those that this login may not read. Trying allows for any authorizer, and other roles."""
    found = []
    for name in names:
        # A log's first live row may lie behind millions that have expired.
        where = 'WHERE "cdc$stream_id" = 0x' + "00" * 16 if name.is_cdc_log else ""
        try:
            cql.read_system(f"SELECT * FROM {name.cql} {where} LIMIT 1")
        except CqlRefusedError:
            found.append(name)
    return found


def held(cql: Cql, role: str, names: Collection[TableName]) -> set[str]:
    """Which of these, of their keyspaces and of ALL KEYSPACES the role itself may read, as CQL."""
    known = {"<all keyspaces>": ALL_KEYSPACES}
    known |= {f"<keyspace {name.keyspace}>": f"KEYSPACE {quote(name.keyspace)}" for name in names}
    known |= {f"<table {name.dotted}>": name.cql for name in names}
    rows = cql.execute(f"LIST ALL PERMISSIONS OF {quote(role)} NORECURSIVE")
    return {known[on] for *_, on, permission in rows if permission == "SELECT" and on in known}


def grant(role: str, resource: str) -> str:
    return f"GRANT SELECT ON {resource} TO {quote(role)};"


def revoke(role: str, resource: str) -> str:
    return f"REVOKE SELECT ON {resource} FROM {quote(role)};"
