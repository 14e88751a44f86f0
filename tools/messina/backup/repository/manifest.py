"""What a backup consists of. docs/backup-format.md describes the same for people."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, FiniteFloat

from messina.backup.repository.documents import Document, Part
from messina.config.backup import Consistency

# These names become paths on a node, so they may not leave their directory.
FileName = Annotated[str, Field(pattern=r"^[^/.\x00][^/\x00]*$")]


class Fingerprint(Part):
    hash: str = Field(pattern=r"^[0-9a-f]{64}$")
    size: int = Field(ge=0)

    def stored_by(self, origin: str) -> "Blob":
        return Blob(hash=self.hash, size=self.size, origin=origin)


class Blob(Fingerprint):
    """An object."""

    origin: str = Field(pattern=r"^[\w.-]+$")

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.model_construct(hash=self.hash, size=self.size)


Pieces = Annotated[tuple[Blob, ...], Field(min_length=1)]
"""A file: the content of these objects, one after the other."""


def size_of(pieces: Iterable[Fingerprint]) -> int:
    return sum(piece.size for piece in pieces)


class FileList(Document):
    """One node's SSTable components, by `keyspace.table` and file name."""

    format: Literal[1, 2] = 2  # type: ignore[assignment]
    """2 may have bundles, which a reader of 1 would take for components."""
    tables: dict[str, dict[FileName, Pieces]]

    def pieces(self) -> Iterator[tuple[str, str, Blob]]:
        """Each object, after its table and its file."""
        for table, files in self.tables.items():
            for name, pieces in files.items():
                yield from ((table, name, piece) for piece in pieces)


class LocalSnapshot(Part):
    tag: str
    started_at: AwareDatetime
    finished_at: AwareDatetime


Span = tuple[int, int]
"""A first and a last second since the epoch, both included."""


class Upload(Part):
    files: Blob
    """Holds a `FileList`."""
    table_bytes: dict[str, int]
    bytes_sent: int
    encrypted_tables: tuple[str, ...] = ()
    """Those with files that ScyllaDB encrypted, which were not checked against its digests."""
    expiries: dict[str, tuple[Span, ...]] = Field(default_factory=dict)
    """When cells may expire, for each table that is known to have some that will."""
    failed: dict[str, str] = Field(default_factory=dict)
    """Why the node could not give each of some tables. It lists no file of those."""


class Share(Upload):
    """One node's part of a backup."""

    address: str
    scylla_version: str
    snapshot: LocalSnapshot


class Marker(Part):
    """One of the two bounds of a snapshot."""

    at: AwareDatetime
    """By the clock of the node that is furthest out on that side."""
    value: str | None = None
    """What the user's `marker_command` printed."""


class Instant(Part):
    """When the nodes' snapshots were taken, and how closely they agree."""

    started_at: AwareDatetime
    """Every write acknowledged before this is in the backup."""
    snapshot_ended_at: AwareDatetime
    """No write made after this is."""
    consistency: Consistency = "eventual"
    markers: tuple[Marker, Marker] | None = None
    shortfall: str | None = None
    """Why the consistency is not the one that was asked for."""


class Manifest(Document, Instant):
    """Written last: a backup exists from the moment that this does."""

    id: str
    cluster: str
    status: Literal["complete", "degraded", "partial"]
    """A degraded one lacks a node or a table. A partial one is of what a command chose for once:
    whatever it holds or lacks, it never counts as the cluster's newest backup.
    """
    spread_seconds: FiniteFloat
    """From the start of the first node's snapshot to the end of the last one's."""
    finished_at: AwareDatetime
    attempt: str
    """Which attempt at storing it in this repository succeeded."""
    locked_until: AwareDatetime | None = None
    catalog: Blob
    """Holds a `Catalog`."""
    shares: dict[str, Share]
    """By host id."""
    missing: dict[str, str] = Field(default_factory=dict)
    """Why each node without a share has none."""
    short_keyspaces: tuple[str, ...] = ()
    """Those of which the shares may lack a quorum of some range."""
    skipped: tuple[str, ...] = ()
    """The views, indexes and internal tables whose files were left out."""
    failed: dict[str, str] = Field(default_factory=dict)
    """By table, why some of it or all of it is lacking."""
    short_tables: tuple[str, ...] = ()
    """Those of `failed` of which the shares may lack a quorum. Older backups must serve them."""
    dropped: tuple[str, ...] = ()
    """Those of `short_tables` that had ceased to exist."""
    left_out: tuple[str, ...] = ()
    """The tables that were not chosen, or have no replica in the datacenters that were."""
    left_out_datacenters: tuple[str, ...] = ()
    """Their nodes have no share, and are not `missing`."""
    warnings: tuple[str, ...] = ()
    """Of the choice: a pattern that matched nothing, or a keyspace that lives elsewhere."""

    def table_bytes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for share in self.shares.values():
            for table, size in share.table_bytes.items():
                sizes[table] = sizes.get(table, 0) + size
        return sizes

    def can_restore(self, table: str) -> bool:
        held = any(table in share.table_bytes for share in self.shares.values())
        is_short = table in self.short_tables or table.split(".")[0] in self.short_keyspaces
        return held and not is_short

    def why_lacking(self, table: str) -> str | None:
        """Why it cannot restore a table that the cluster had. None if it can, or had no such."""
        if table in self.left_out:
            return "It was not chosen"
        if table in self.short_tables:
            return self.failed[table]
        if table in self.table_bytes() and not self.can_restore(table):
            return "; ".join(self.missing.values())
        return None

    def cluster_tables(self) -> set[str]:
        """What a restore of everything must bring back, from this backup or from older ones."""
        unchosen = self.left_out if self.status == "partial" else ()
        return {*self.table_bytes(), *self.failed, *unchosen} - {*self.dropped}

    def expires_between(self, table_dotted: str, after: datetime, until: datetime) -> bool:
        """Whether a cell of the table may be live at `after`, and have expired by `until`."""
        return any(
            max(first, int(after.timestamp()) + 1) <= min(last, until.timestamp())
            for share in self.shares.values()
            for first, last in share.expiries.get(table_dotted, ())
        )

    @property
    def is_restorable(self) -> bool:
        """Whether it can stand for the whole cluster, but for its `short_tables`."""
        return self.status != "partial" and not self.short_keyspaces
