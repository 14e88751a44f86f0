"""Where a snapshot waits when it is taken by one call and uploaded by another."""

from datetime import datetime
from urllib.parse import quote

from pydantic import Field

from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import Document, Part, id_at
from messina.backup.repository.manifest import Instant, LocalSnapshot
from messina.backup.repository.repository import Repository
from messina.core.errors import MessinaError

Moves = tuple[tuple[str, ...], ...]
"""Each set of hosts that one of a table's tablets left. An empty one if nobody knows."""


class Scope(Part):
    """What a backup is not of."""

    is_partial: bool = False
    left_out: tuple[str, ...] = ()
    left_out_datacenters: tuple[str, ...] = ()
    lost: dict[str, str] = Field(default_factory=dict)
    """Why each of some tables that were chosen cannot be saved at all."""
    warnings: tuple[str, ...] = ()


class Draft(Document):
    """Snapshots that are on the nodes, and not yet a backup."""

    id: str
    instant: Instant
    catalog: Catalog
    snapshots: dict[str, LocalSnapshot]
    scylla_versions: dict[str, str]
    missing: dict[str, str]
    scope: Scope = Field(default_factory=Scope)
    dropped: tuple[str, ...] = ()
    failed: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By host id and table, why the snapshot lacks it."""
    moved: dict[str, Moves] = Field(default_factory=dict)


def keep(repository: Repository, draft: Draft) -> None:
    repository.write(_key(draft.id), draft)


def find(repository: Repository, backup_id: str) -> Draft:
    draft = repository.read(Draft, _key(backup_id))
    if draft is None:
        raise MessinaError(
            f"No snapshot has the id {backup_id!r}", "Pass the id that scylla_snapshot returned."
        )
    return draft


def discard(repository: Repository, backup_id: str) -> None:
    repository.store.delete(_key(backup_id))


def expire(repository: Repository, before: datetime) -> None:
    """Discard those whose snapshots the nodes have cleared by now."""
    for backup_id in repository.names("drafts"):
        if backup_id < id_at(before):
            discard(repository, backup_id)


def _key(backup_id: str) -> str:
    return f"drafts/{quote(backup_id, safe='')}.json"
