"""The pipeline's role reads the listed tables, and no others."""

import time
from collections.abc import Sequence

from messina.clients.scylla import grants
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_relation_names
from messina.config.pipeline import TableSettings
from messina.config.services import ScyllaSettings
from messina.provision.change import Change

_CACHE_SECONDS = 10  # ScyllaDB's permissions_validity_in_ms


def ensure(
    admin: ScyllaSettings, role: str, tables: Sequence[TableSettings], *, check: bool
) -> Change:
    with Cql(admin) as cql:
        needed = grants.needed(cql, tables)
        wanted, held = {name.cql for name in needed}, set()
        if not check or role in (row[0] for row in cql.execute("LIST ROLES")):
            held = grants.held(cql, role, {*needed, *read_relation_names(cql)})
        missing, surplus = sorted(wanted - held), sorted(held - wanted)
        if not check:
            for resource in missing:
                cql.execute(grants.grant(role, resource))
            if tables and grants.ALL_KEYSPACES in surplus:
                # A node remembers that the role had no grant on a table, and would refuse a read.
                time.sleep(_CACHE_SECONDS)
            for resource in surplus:
                cql.execute(grants.revoke(role, resource))
    return Change({"reads": surplus}, {"reads": missing})
