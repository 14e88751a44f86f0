"""What the leader of a backup asks of a node."""

from messina.backup.cluster.orders import Order
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.claims import Attempt
from messina.model.names import TableName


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


class WatchSnapshots(Order):
    """Note which snapshots some tables and views have, before they are truncated or dropped."""

    subject: str
    """The table or view that the run is about."""
    tables: tuple[str, ...]


class AdoptSnapshots(Order):
    """Own the snapshots that ScyllaDB has taken of them by itself since, so that they expire."""

    subject: str
