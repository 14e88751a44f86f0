"""The days of a table that is loaded by a `window_column`. A day is one of UTC."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from messina.clients.postgres.sql import commas, identifier
from messina.config.pipeline import TableSettings
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import spell
from messina.model.table import Column, Kind, Table
from messina.pipeline.compare.cells import Row

_EPOCH = date(1970, 1, 1)
_DAY_MILLISECONDS = 86_400_000


def day_of(moment: int) -> date:
    return clock.as_datetime(moment).date()


@dataclass(frozen=True)
class Window:
    column: Column
    place: int
    """Of the column in an ordinary row."""
    first: date
    last: date

    @classmethod
    def of(cls, declared: TableSettings, table: Table) -> "Window | None":
        if declared.window_column is None or declared.first_load_date is None:
            return None
        for place, column in enumerate(table.shape(static=False).columns):
            if column.name == declared.window_column and column.type.kind in ("date", "timestamp"):
                return cls(column, place, declared.first_load_date, day_of(clock.now()))
        raise MessinaError(
            f"The window_column of {table.name}, {spell(declared.window_column)}, is not a"
            " replicated date or timestamp",
            "Name a column of either type that is neither static nor left out.",
        )

    @cached_property
    def days(self) -> list[date]:
        return [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]

    def day(self, row: Row) -> date | None:
        """None for a row that is in none of the days."""
        cell = row[self.place]
        if not cell or isinstance(cell, str):
            return None
        since_1970 = self.column.codec.read(cell) // self._per_day
        inside = (self.first - _EPOCH).days <= since_1970 <= (self.last - _EPOCH).days
        return _EPOCH + timedelta(since_1970) if inside else None

    def start(self, day: date) -> bytes:
        """The column's first value of that day."""
        return self.column.codec.encode((day - _EPOCH).days * self._per_day)

    @property
    def _per_day(self) -> int:
        return 1 if self.column.type.kind == "date" else _DAY_MILLISECONDS

    def is_whole_partition_key(self, table: Table) -> bool:
        """Then a day is one partition."""
        return table.partition_key == (self.column,) and self._per_day == 1

    def orders_partitions(self, table: Table) -> bool:
        """Then a scan can skip the other days of each partition."""
        return self.column.kind is Kind.CLUSTERING and table.clustering[0] == self.column

    @property
    def day_in_sql(self) -> str:
        """Of the alias `mirror`, in a session that is in UTC."""
        return f"mirror.{identifier(self.column.name)}::date"

    def among(self, days: Iterable[date]) -> str:
        return f"{self.day_in_sql} = ANY ('{{{commas(map(date.isoformat, days))}}}'::date[])"
