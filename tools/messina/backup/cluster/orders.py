"""What a run's leader can ask of a node. An order's class name is part of the stored format."""

from messina.backup.repository.catalog import TableRef
from messina.backup.repository.claims import Attempt
from messina.backup.repository.documents import Part
from messina.backup.repository.manifest import Blob
from messina.model.names import TableName


class Order(Part):
    """Carrying one out twice is harmless, because a node that is killed starts it again."""


class Survey(Order):
    """Answered with `Health`."""


class Health(Part):
    scylla_version: str
    members: dict[str, str]
    """Addresses by host id."""
    down: tuple[str, ...]
    tablet_keyspaces: tuple[str, ...]
    repairing: str | None = None


class SetBalancing(Order):
    enabled: bool


class Flush(Order):
    keyspaces: tuple[str, ...]


class TakeSnapshot(Order):
    """Answered with `LocalSnapshot`. The node lengthens a tag that is taken."""

    owner: str
    """The backup or restore that it is for."""
    tag: str
    tables: tuple[TableRef, ...]
    views: tuple[TableName, ...] = ()
    """Those of the tables. Some releases snapshot them unasked, and they must be cleared too."""
    check_files: bool = True
    """Off for a table that is about to be restored, whose files may well be damaged."""


class UploadSnapshot(Order):
    """Answered with `Upload`."""

    attempt: Attempt
    tag: str
    tables: tuple[TableRef, ...]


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


class WatchSnapshots(Order):
    """Note which snapshots some tables and views have, before they are truncated or dropped."""

    subject: str
    """The table or view that the run is about."""
    tables: tuple[str, ...]


class AdoptSnapshots(Order):
    """Own the snapshots that ScyllaDB has taken of them by itself since, so that they expire."""

    subject: str


class Repair(Order):
    table: TableRef
    tablets: bool
    """Whether this one node repairs all of the table's tablets."""


class AwaitViews(Order):
    keyspace: str
    views: tuple[str, ...]


class DiscardStaged(Order):
    """Free the space that `StageFiles` took."""
