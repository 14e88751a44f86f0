"""What the leader of a restore asks of a node."""

from messina.backup.cluster.orders import Order
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.documents import Part
from messina.backup.repository.manifest import Blob


class SafetyFiles(Part):
    """A snapshot on the node itself."""

    table: TableRef
    tag: str


class TableFiles(Part):
    source: str
    """The table, as the backup names it."""
    file_lists: tuple[Blob, ...]
    snapshot: SafetyFiles | None = None


class StagedTable(TableFiles):
    target: TableRef | None
    """The table that will be loaded, if it exists yet."""


class StageFiles(Order):
    """Download and verify the files of some tables, and touch no live data."""

    tables: tuple[StagedTable, ...]
    archive: str | None = None
    """The month, if the backup is in an archive."""


class LoadFiles(Order, TableFiles):
    archive: str | None = None
    target: TableRef
    primary_only: bool


class CountWrites(Order):
    """Answered with `WriteCounts`."""

    tables: tuple[TableRef, ...]


class WriteCounts(Part):
    by_table: dict[str, int]


class ClearScratch(Order):
    """Delete the snapshots that ScyllaDB took when the scratch tables were dropped."""


class Repair(Order):
    table: TableRef
    tablets: bool
    """Whether this one node repairs all of the table's tablets."""


class AwaitViews(Order):
    keyspace: str
    views: tuple[str, ...]


class DiscardStaged(Order):
    """Free the space that `StageFiles` took."""
