"""What a backup consists of. docs/backup.md describes the same for people."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from messina.repository.documents import Document, Part

# These names become paths on a node, so they may not leave their directory.
FileName = Annotated[str, Field(pattern=r"^[^/.][^/]*$")]


class Blob(Part):
    """An object's name and length."""

    hash: str = Field(pattern=r"^[0-9a-f]{64}$")
    size: int = Field(ge=0)


class FileList(Document):
    """One node's SSTable components, by `keyspace.table` and file name."""

    tables: dict[str, dict[FileName, Blob]]

    def blobs(self) -> set[Blob]:
        return {blob for files in self.tables.values() for blob in files.values()}


class LocalSnapshot(Part):
    tag: str
    started_at: datetime
    finished_at: datetime


class Upload(Part):
    files: Blob
    """Holds a `FileList`."""
    table_bytes: dict[str, int]
    bytes_sent: int


class Share(Upload):
    """One node's part of a backup."""

    address: str
    scylla_version: str
    snapshot: LocalSnapshot


class Manifest(Document):
    """Written last: a backup exists from the moment that this does."""

    id: str
    cluster: str
    status: Literal["complete", "degraded"]
    consistency: str = "eventual"
    started_at: datetime
    """Every write acknowledged before this is in the backup."""
    snapshot_ended_at: datetime
    """No write made after this is."""
    finished_at: datetime
    catalog: Blob
    """Holds a `Catalog`."""
    shares: dict[str, Share]
    """By host id."""
    missing: dict[str, str] = Field(default_factory=dict)
    """Why each node without a share has none."""
    skipped: tuple[str, ...] = ()
    """The views, indexes and internal tables whose files were left out."""

    def table_bytes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for share in self.shares.values():
            for table, size in share.table_bytes.items():
                sizes[table] = sizes.get(table, 0) + size
        return sizes


class Announcement(Document):
    """Objects that a backup in progress will rely on, and that nothing may delete meanwhile."""

    expires_at: datetime
    hashes: tuple[str, ...]
