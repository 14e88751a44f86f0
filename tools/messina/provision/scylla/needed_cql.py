"""What the owner of a cluster must run, since Messina changes none that it does not manage."""

from collections.abc import Sequence

from cassandra.encoder import Encoder

from messina.clients.scylla import grants
from messina.clients.scylla.cdc import check_cdc_options, read_cdc_options, refused_writes
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.schema import read_table
from messina.config.pipeline import TableSettings
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import TableName, quote
from messina.pipeline.schema.limits import check_loggable
from messina.provision.tables.restoring import NOTHING, Restoring

# Not in quotes, so that ScyllaDB refuses it if it is pasted as it is.
_PLACEHOLDER = "<messina_scylla_pipeline_password, in quotes>"


def require(
    admin: ScyllaSettings,
    pipeline: ScyllaSettings,
    tables: Sequence[TableSettings],
    restoring: Restoring = NOTHING,
) -> None:
    tables = [table for table in tables if table.name not in restoring.reasons]
    changes, unlogged = [], []
    with Cql(admin) as cql:
        for table in tables:
            source = read_table(cql, table.name)
            if not table.is_compared:
                check_loggable(source)
            found = read_cdc_options(cql, table.name) or {}
            if (wanted := table.cdc_options(found)) != found:
                check_cdc_options(cql, table.name, wanted)
                options = Encoder().cql_encode_all_types(wanted)
                if found.get("enabled") != "true":
                    unlogged.append(table.name)
                change = f"ALTER TABLE {table.name.cql} WITH cdc = {options};"
                if suspicion := restoring.suspicion(cql, table.name):
                    change = f"-- {suspicion}\n-- Only if no restore is unfinished: {change}"
                changes.append(change)
        needed = grants.needed(cql, tables)
    login, refused = _try_reading(pipeline, needed)
    # The logs that the changes make. Where a table's own grant is missing, its log's will be.
    logs = [t.name.cdc_log for t in tables if t.name in refused and not t.is_compared]
    reading = [grants.grant(pipeline.user or "", n.cql) for n in dict.fromkeys(refused + logs)]
    notice = [f"-- {refused_writes(*unlogged)}"] if unlogged else []
    if statements := login + notice + changes + reading:
        raise MessinaError(
            "Messina does not manage this cluster, so it has changed nothing there",
            "Run this CQL as a superuser, and then run this again:\n" + "\n".join(statements),
        )


def _try_reading(
    pipeline: ScyllaSettings, needed: list[TableName]
) -> tuple[list[str], list[TableName]]:
    """Return the statements that would let the role log in, and what it may not read."""
    role = quote(pipeline.user or "")
    try:
        with Cql(pipeline) as cql:
            return [], grants.refused(cql, needed)
    except UnavailableError:
        raise
    except MessinaError:
        return [
            f"CREATE ROLE IF NOT EXISTS {role};",
            f"ALTER ROLE {role} WITH LOGIN = true AND PASSWORD = {_PLACEHOLDER};",
        ], needed


def narrowing(admin: ScyllaSettings, role: str, tables: Sequence[TableSettings]) -> list[str]:
    """For a role that may read everything, the statements that leave it what it needs."""
    with Cql(admin) as cql:
        needed = grants.needed(cql, tables)
        try:
            held = grants.held(cql, role, needed)
        except CqlRefusedError:  # its authorizer keeps no grants
            return []
    if grants.ALL_KEYSPACES not in held:
        return []
    reading = [grants.grant(role, name.cql) for name in needed if name.cql not in held]
    return [*reading, grants.revoke(role, grants.ALL_KEYSPACES)]
