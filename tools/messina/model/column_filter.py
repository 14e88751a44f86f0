"""Which of a table's columns are replicated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from messina.core.errors import SITE_TABLES, MessinaError
from messina.model.names import spell
from messina.model.table import Column, Table


@dataclass(frozen=True)
class ColumnFilter:
    allowed: Sequence[str] | None = None
    """The primary key is always allowed. None allows every column."""
    excluded: Sequence[str] = ()
    required: Sequence[str] = ()
    """The table is blocked while the source lacks one of these."""

    def apply(self, table: Table) -> Table:
        if keys := [spell(c.name) for c in table.primary_key if c.name in self.excluded]:
            raise MessinaError(
                f"{keys[0]} is in the primary key of {table.name}, so it cannot be excluded",
                f"Take the column out of exclude_columns, and run {SITE_TABLES}.",
            )
        excluded = tuple(column for column in table.cells if not self._passes(column))
        kept = tuple(column for column in table.columns if column not in excluded)
        return replace(table, columns=kept, excluded=excluded)

    def _passes(self, column: Column) -> bool:
        allowed = self.allowed is None or column.name in self.allowed
        return allowed and column.name not in self.excluded
