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
    load: str | None = None
    """Under this id a node notes how far it has come, and goes on from there."""


class Growth(Part):
    """What a table takes on a node, in multiples of the average node's share of its files."""

    settled: float = 1
    unmerged: float = 1
    """At most, if nothing is compacted meanwhile."""
    in_rounds: float = 1
    """At most, if it is loaded in rounds."""


class StagedTable(TableFiles):
    target: TableRef | None
    """The table that will be loaded, if it exists yet."""
    verifies: bool = False
    """Every byte must be known to be right before the load, which destroys something."""
    share: int = 0
    growth: Growth = Growth()


class BackupPlace(Part):
    archive: str | None = None
    """The month, if the backup is in an archive."""
    origin: str | None = None
    """The cluster, if it is another's. Each node has its own settings for that."""


class StageFiles(Order, BackupPlace):
    """Find room for some tables, verify those that ask for it, and touch no live data."""

    tables: tuple[StagedTable, ...]


class Staged(Part):
    """The answer to that: how the node means to load."""

    kept: tuple[str, ...] = ()
    """The tables whose files it has. It downloads the others as it loads them."""
    batch_bytes: int
    in_rounds: bool = False


class LoadFiles(Order, TableFiles, BackupPlace):
    target: TableRef
    primary_only: bool
    is_kept: bool = False
    batch_bytes: int | None = None
    round: int = 0
    rounds: int = 1


class Compact(Order):
    table: TableRef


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
