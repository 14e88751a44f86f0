"""What the owner of a cluster must run, since Messina changes none that it does not manage."""

from collections.abc import Sequence

from cassandra.encoder import Encoder

from messina.clients.scylla.cdc import (
    check_cdc_options,
    read_cdc_options,
    refused_writes,
    try_listing_streams,
)
from messina.clients.scylla.cql import Cql, CqlRefusedError, grant_reading
from messina.clients.scylla.schema import read_table
from messina.config.pipeline import TableSettings
from messina.config.services import ScyllaSettings
from messina.core.errors import MessinaError, UnavailableError
from messina.model.names import quote
from messina.provision.tables.restoring import NOTHING, Restoring

# Not in quotes, so that ScyllaDB refuses it if it is pasted as it is.
_PLACEHOLDER = "<messina_scylla_pipeline_password, in quotes>"


def require(
    admin: ScyllaSettings,
    pipeline: ScyllaSettings,
    tables: Sequence[TableSettings],
    restoring: Restoring = NOTHING,
) -> None:
    tables, changes = [table for table in tables if table.name not in restoring.reasons], []
    with Cql(admin) as cql:
        for table in tables:
            read_table(cql, table.name)
            found = read_cdc_options(cql, table.name) or {}
            if (wanted := table.cdc_options(found)) != found:
                check_cdc_options(cql, table.name, wanted)
                options = Encoder().cql_encode_all_types(wanted)
                if found.get("enabled") != "true":
                    changes.append(f"-- {refused_writes(table.name)}")
                change = f"ALTER TABLE {table.name.cql} WITH cdc = {options};"
                if suspicion := restoring.suspicion(cql, table.name):
                    change = f"-- {suspicion}\n-- Only if no restore is unfinished: {change}"
                changes.append(change)
    if statements := _for_login(pipeline, tables) + changes:
        raise MessinaError(
            "Messina does not manage this cluster, so it has changed nothing there",
            "Run this CQL as a superuser, and then run this again:\n" + "\n".join(statements),
        )


def _for_login(pipeline: ScyllaSettings, tables: Sequence[TableSettings]) -> list[str]:
    role, grant = quote(pipeline.user or ""), grant_reading(pipeline.user)
    try:
        with Cql(pipeline) as cql:
            for table in tables:
                cql.execute(f"SELECT * FROM {table.name.cql} LIMIT 1")
            for keyspace in {table.name.keyspace for table in tables if not table.is_compared}:
                try_listing_streams(cql, keyspace)
    except UnavailableError:
        raise
    except CqlRefusedError:
        return [grant]
    except MessinaError:
        return [
            f"CREATE ROLE IF NOT EXISTS {role};",
            f"ALTER ROLE {role} WITH LOGIN = true AND PASSWORD = {_PLACEHOLDER};",
            grant,
        ]
    return []
