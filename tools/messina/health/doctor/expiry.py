"""A warning about ledgers whose rows expire."""

from collections.abc import Iterator, Sequence

from messina.clients.scylla.cql import Cql
from messina.health.doctor.check import Check
from messina.model.names import TableName

_DAY = 24 * 3600
_OF_TABLE = "WHERE keyspace_name = %s AND table_name = %s"


def check(cql: Cql, names: Sequence[TableName]) -> Iterator[Check]:
    """A ledger is a table with many rows to a partition. A TTL set by a write cannot be seen."""
    for name in names:
        key = [name.keyspace, name.table]
        ttls = cql.read_system(
            f"SELECT default_time_to_live FROM system_schema.tables {_OF_TABLE}", key
        )
        kinds = cql.read_system(f"SELECT kind FROM system_schema.columns {_OF_TABLE}", key)
        if ttls and (seconds := ttls[0][0]) and ("clustering",) in kinds:
            yield Check(
                "expiry",
                str(name),
                ok=True,
                problem=f"Its rows expire after {seconds / _DAY:g} days. If it is a ledger, an"
                " account that is dormant that long loses its latest balance, in backups too.",
                fix="Keep the latest balances in a table without a TTL: see docs/ttl.md.",
            )
