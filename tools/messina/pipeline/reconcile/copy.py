"""What a source table is compared with."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.compare.cells import Row
from messina.pipeline.compare.mirror import Mirror
from messina.pipeline.reconcile.scope import Scope


@dataclass
class Copy(ABC):
    db: Connection
    mirrors: Sequence[Mirror]
    """That of the ordinary rows comes first."""
    target: str = field(default="", kw_only=True)
    """In the audit tables: another tool's table, or nothing for the replica."""
    column_map: dict[str, str | None] | None = field(default=None, kw_only=True)
    soft_delete: str = field(default="", kw_only=True)
    """What marks a row as deleted, if the copy keeps such rows."""

    @property
    def table(self) -> Table:
        return self.mirrors[0].shape.table

    @property
    def name(self) -> TableName:
        return self.table.name

    @cached_property
    def key_layout(self) -> str:
        return ", ".join(f"{column.name} {column.type}" for column in self.table.primary_key)

    @abstractmethod
    def wait_past(self, moment: int) -> None:
        """Return once it should hold every write that the source had at `moment`."""

    def watermark(self) -> datetime | None:
        """Until when it has the source's writes, where that can be known."""
        return None

    def note_differences(self) -> None:  # noqa: B027
        """Call before logging some that outlasted `wait_past`. Raise if they may yet be lag."""

    def prove_running(self) -> None:  # noqa: B027
        """Raise if what fills it has stood still since it was opened, where that can be known."""

    def changed_since(
        self, mirror: Mirror, row_keys: list[bytes], moment: int
    ) -> Collection[bytes]:
        """Those of the rows that it knows to have been written at the source since `moment`."""
        return ()

    def foresee_obstacles(self, scope: Scope) -> list[str]:
        """What would stop the repair of the differences that are logged there."""
        return []

    def should_hold(self, mirror: Mirror, row: Row) -> bool:
        """Whether a row of the source is one that is meant to be copied."""
        return True
