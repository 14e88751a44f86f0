"""What the leader of a backup asks of a node."""

from pydantic import Field

from messina.backup.cluster.orders import Order
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.claims import Attempt
from messina.backup.repository.manifest import LocalSnapshot
from messina.model.names import TableName


class SetBalancing(Order):
    enabled: bool


class Flush(Order):
    keyspaces: tuple[str, ...]


class TakeSnapshot(Order):
    """Answered with `Taken`, unless every table fails. The node lengthens a tag that is taken."""

    owner: str
    """The backup or restore that it is for."""
    tag: str
    tables: tuple[TableRef, ...]
    views: tuple[TableName, ...] = ()
    """Those of the tables. Some releases snapshot them unasked, and they must be cleared too."""
    check_files: bool = True
    """Whether the snapshot must be in node.data_directory. A restore goes on without that."""


class Taken(LocalSnapshot):
    failed: dict[str, str] = Field(default_factory=dict)
    """Why each of some tables is not in it."""


class UploadSnapshot(Order):
    """Answered with `Upload`, unless every table fails."""

    attempt: Attempt
    tag: str
    tables: tuple[TableRef, ...]
    is_partial: bool = False
    """The next backup will be of other tables too."""


class WatchSnapshots(Order):
    """Note which snapshots some tables and views have, before they are truncated or dropped."""

    subject: str
    """The table or view that the run is about."""
    tables: tuple[str, ...]


class AdoptSnapshots(Order):
    """Own the snapshots that ScyllaDB has taken of them by itself since, so that they expire."""

    subject: str
