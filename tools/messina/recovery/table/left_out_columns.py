"""Restoring a table without the values of some columns.

They are dropped before the load. ScyllaDB then skips their cells as it reads the files, and the
replay skips their writes, so no value reaches an SSTable, a log or a snapshot. Afterwards they
are added again, empty.
"""

from collections.abc import Collection, Mapping

from messina.backup.repository.catalog import CatalogColumn, Definition
from messina.backup.repository.manifest import Manifest
from messina.clients.scylla.cql import Cql
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName, quote, spell


def among(definition: Definition, names: Collection[str]) -> dict[str, CatalogColumn]:
    found = {name: column for name, column in definition.table.columns.items() if name in names}
    for name, column in found.items():
        if column.in_key:
            raise MessinaError(
                f"{spell(name)} is in the primary key of {definition.table.ref.name}, so it cannot"
                " be left out",
                "Name only other columns in recovery_without_columns (--without-column).",
            )
    return found


def dropped_from(
    wanted: Definition, names: Collection[str], backup: Manifest, existing: Definition | None
) -> Definition:
    table, cql = wanted.table, wanted.cql
    gone, earlier = among(wanted, names), existing.drop_times if existing else {}
    for name in gone:
        # The same time as an interrupted attempt gave it, so that its table can be filled further.
        at = earlier.get(name, 0)
        if at <= clock.from_datetime(backup.snapshot_ended_at):
            at = clock.now()
        cql += f";\nALTER TABLE {table.ref.name.cql} DROP {quote(name)} USING TIMESTAMP {at};"
    columns = {name: column for name, column in table.columns.items() if name not in gone}
    left = table.model_copy(update={"columns": columns})
    return wanted.model_copy(update={"table": left, "cql": cql})


def add_again(cql: Cql, name: TableName, columns: Mapping[str, CatalogColumn]) -> None:
    for column, stored in columns.items():
        static = " STATIC" if stored.kind == "static" else ""
        cql.execute(f"ALTER TABLE {name.cql} ADD {quote(column)} {stored.type}{static}")
