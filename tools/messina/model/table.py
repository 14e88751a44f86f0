"""A source table's shape."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, partial
from uuid import UUID

from messina.model.destination import Destination
from messina.model.names import TableName
from messina.model.nested import from_json, to_json
from messina.model.scalars import SCALARS, Codec
from messina.model.types import CqlType

# With its longest prefix, `primary_key_`, a field must fit PostgreSQL's 63 bytes.
_USABLE_AS_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,50}")


class Kind(str, Enum):
    """A column's role, as `system_schema.columns` names it."""

    PARTITION_KEY = "partition_key"
    CLUSTERING = "clustering"
    STATIC = "static"
    REGULAR = "regular"


@dataclass(frozen=True)
class Column:
    name: str
    type: CqlType
    kind: Kind = Kind.REGULAR
    descending: bool = False
    last_dropped: int = 0
    """When a column of this name was last dropped, in the source's unit. Its cells went too."""
    retired: bool = False
    """No longer replicated. PostgreSQL keeps the values that it has."""

    @property
    def is_key(self) -> bool:
        return self.kind in (Kind.PARTITION_KEY, Kind.CLUSTERING)

    @cached_property
    def field(self) -> str:
        """The column's name in events: its own, unless Avro or the stage would not take that."""
        if _USABLE_AS_FIELD.fullmatch(self.name):
            return self.name
        readable = re.sub(r"[^A-Za-z0-9]", "_", self.name)[:36]
        return f"_{readable}_{hashlib.sha256(self.name.encode()).hexdigest()[:12]}"

    @cached_property
    def codec(self) -> Codec:
        if not self.type.parts:
            return SCALARS[self.type.kind]
        return Codec(
            "string", partial(to_json, self.type), lambda text: from_json(self.type, text) or b""
        )

    def __getstate__(self) -> dict[str, object]:
        """For another process, which makes the codec's functions anew."""
        return {name: value for name, value in vars(self).items() if name != "codec"}


@dataclass(frozen=True)
class Table:
    name: TableName
    id: UUID
    """Changes when the table is dropped and made again."""
    columns: tuple[Column, ...]
    """The partition key and the clustering key, each in its order, then the rest."""
    excluded: tuple[Column, ...] = ()
    """Not replicated, though a value in one keeps its row alive."""
    chosen_destination: Destination | None = field(default=None, compare=False)
    is_compact: bool = field(default=False, compare=False)
    """COMPACT STORAGE, in which an INSERT leaves no marker, and is logged as an UPDATE."""

    @cached_property
    def destination(self) -> Destination:
        return self.chosen_destination or Destination.usual(self.name)

    def _of_kind(self, kind: Kind) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.kind is kind)

    @cached_property
    def partition_key(self) -> tuple[Column, ...]:
        return self._of_kind(Kind.PARTITION_KEY)

    @cached_property
    def clustering(self) -> tuple[Column, ...]:
        return self._of_kind(Kind.CLUSTERING)

    @cached_property
    def primary_key(self) -> tuple[Column, ...]:
        return self.partition_key + self.clustering

    @cached_property
    def cells(self) -> tuple[Column, ...]:
        """The columns outside the primary key."""
        return self.columns[len(self.primary_key) :]

    @cached_property
    def shapes(self) -> tuple["RowShape", ...]:
        """The ordinary rows, and the static ones if the table has any."""
        rows, statics = self.shape(static=False), self.shape(static=True)
        return (rows, statics) if statics.cells else (rows,)

    def shape(self, *, static: bool) -> "RowShape":
        if static:
            return RowShape(self, True, self.partition_key, self._of_kind(Kind.STATIC))
        return RowShape(self, False, self.primary_key, self._of_kind(Kind.REGULAR))


@dataclass(frozen=True, eq=False)
class RowShape:
    """One kind of row. Static columns form a row of their own, one to a partition."""

    table: Table
    static: bool
    key: tuple[Column, ...]
    cells: tuple[Column, ...]

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self.key + self.cells

    @cached_property
    def hidden(self) -> tuple[Column, ...]:
        """The excluded columns that can make a SELECT of the others show this row."""
        return tuple(c for c in self.table.excluded if c.kind is Kind.REGULAR and not self.static)

    def shows(self, selected: Sequence[object]) -> bool:
        """Whether what a SELECT of `columns` returned is a row of this kind.

        A partition with static cells alone shows as a row without a clustering key.
        """
        if self.static:
            return any(cell is not None for cell in selected[len(self.key) : len(self.columns)])
        return selected[len(self.key) - 1] is not None
