"""Keeping snapshots from filling the disk that ScyllaDB writes to."""

import os
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from messina.backup.create.local_snapshots import LocalSnapshots, OwnedSnapshot
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.backup.verify import is_share_stored
from messina.clients.scylla.rest import Rest
from messina.config.backup import NodeSettings
from messina.core.errors import DataError, MessinaError

_QUICK_WALK_SECONDS = 0.3
_RECHECK_SECONDS = 3600

# The agent asks twice a minute.
_pinned: dict[Path, tuple[int, float]] = {}
_unsafe_until: dict[str, float] = {}


@dataclass(frozen=True)
class FreedSpace:
    usage: float
    """The share of the disk that was in use at first."""
    cleared: list[str]
    is_enough: bool

    def __str__(self) -> str:
        done = f"Cleared {', '.join(self.cleared)}" if self.cleared else "Cleared no snapshot"
        rest = (
            ""
            if self.is_enough
            else " No other snapshot is verified in the repository. Add disk space."
        )
        return f"ScyllaDB's data disk is {self.usage:.0%} full. {done}.{rest}"


def usage(node: NodeSettings) -> float:
    return used_share(node.data_directory)


def used_share(path: Path) -> float:
    found = shutil.disk_usage(path)
    return found.used / (found.used + found.free)


def pinned_by_snapshots(node: NodeSettings) -> int:
    """The bytes that clearing every snapshot would free. Those of others count too.

    The answer of a slow walk is given again for a while, so that walking takes 1% of a core.
    """
    began, data = monotonic(), node.data_directory
    size, good_until = _pinned.get(data, (0, began))
    if began < good_until:
        return size
    tables = (table for keyspace in _entries(data) for table in _entries(keyspace))
    size = sum(_pinned_in(Path(table)) for table in tables)
    seconds = monotonic() - began
    _pinned[data] = size, began + (100 * seconds if seconds > _QUICK_WALK_SECONDS else 0)
    return size


def _pinned_in(table: Path) -> int:
    """A directory tells its files' inodes, so only those that the table has lost cost a stat."""
    if not (snapshots := _entries(table / "snapshots")):
        return 0
    live, links = {file.inode() for file in _entries(table)}, Counter[int]()
    files: dict[int, os.DirEntry[str]] = {}
    for snapshot in snapshots:
        lost = [file for file in _entries(snapshot) if file.inode() not in live]
        links.update(file.inode() for file in lost)
        files |= {file.inode(): file for file in lost}
    size = 0
    for inode, file in files.items():
        with suppress(OSError):
            found = os.lstat(file)
            size += found.st_size if links[inode] >= found.st_nlink else 0
    return size


def _entries(directory: os.PathLike[str]) -> list[os.DirEntry[str]]:
    with suppress(OSError):  # it may be a file, or go during the walk
        return list(os.scandir(directory))
    return []


def free_space(node: NodeSettings, rest: Rest, repository: Repository) -> FreedSpace | None:
    """Above the threshold, clear our oldest snapshots that are safe in the repository."""
    if (found := usage(node)) <= node.max_disk_usage:
        return None
    snapshots, cleared = LocalSnapshots(node, rest), []
    for record in snapshots.ours():
        if usage(node) > node.max_disk_usage and _is_safe(repository, record, rest.host_id()):
            snapshots.clear(record)
            cleared.append(record.tag)
    return FreedSpace(found, cleared, usage(node) <= node.max_disk_usage)


def require_room(node: NodeSettings) -> None:
    data = node.data_directory
    if not (data / "system").is_dir():
        raise MessinaError(
            f"{data} holds no ScyllaDB data",
            "Set node.data_directory to the data_file_directories of scylla.yaml.",
        )
    if (free := shutil.disk_usage(data).free) < node.min_free_space:
        raise MessinaError(
            f"{data} has {free:,} bytes free, and a snapshot needs {node.min_free_space:,}",
            "Add space, or clear snapshots (`nodetool listsnapshots`). See node.min_free_space.",
        )


def _is_safe(repository: Repository, record: OwnedSnapshot, host_id: str) -> bool:
    """If retention has pruned its backup since, the newest must vouch for it."""
    ids = repository.backup_ids()
    was_pruned = record.was_published and record.owner not in ids
    manifests = map(repository.manifest, ids if was_pruned else [record.owner])
    try:
        manifest = next(m for m in manifests if m.id == record.owner or m.status != "partial")
    except (NoSuchBackupError, DataError, StopIteration):
        return False
    if (share := manifest.shares.get(host_id)) is None:
        return False
    if not (was_pruned or {t.name.dotted for t in record.tables} <= share.table_bytes.keys()):
        return False  # the backup went on without a table, whose only copy this may be
    file_list = repository.store.url(repository.objects.key(share.files))
    if monotonic() < _unsafe_until.get(file_list, 0):
        return False
    if not (is_stored := is_share_stored(repository, share)):
        _unsafe_until[file_list] = monotonic() + _RECHECK_SECONDS
    return is_stored
