"""A warning about ledgers whose rows expire."""

from collections.abc import Iterator, Sequence

from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_columns, read_default_ttl
from messina.health.doctor.check import Check
from messina.model.names import TableName

_DAY = 24 * 3600


def check(cql: Cql, names: Sequence[TableName]) -> Iterator[Check]:
    """A ledger is a table with many rows to a partition. A TTL set by a write cannot be seen."""
    for name in names:
        seconds = read_default_ttl(cql, name)
        if seconds and any(column.kind == "clustering" for column in read_columns(cql, name)):
            yield Check(
                "expiry",
                str(name),
                ok=True,
                problem=f"Its rows expire after {seconds / _DAY:g} days. If it is a ledger, an"
                " account that is dormant that long loses its latest balance, in backups too.",
                fix="Keep the latest balances in a table without a TTL: see docs/ttl.md.",
            )
