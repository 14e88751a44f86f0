"""Keeping snapshots from filling the disk that ScyllaDB writes to."""

import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from messina.backup.create.local_snapshots import LocalSnapshots, OwnedSnapshot
from messina.backup.repository.repository import NoSuchBackupError, Repository
from messina.backup.verify import verify_files
from messina.clients.scylla.rest import Rest
from messina.config.backup import NodeSettings
from messina.core.errors import DataError, MessinaError


@dataclass(frozen=True)
class FreedSpace:
    usage: float
    """The share of the disk that was in use at first."""
    cleared: list[str]
    is_enough: bool

    def __str__(self) -> str:
        done = f"Cleared {', '.join(self.cleared)}" if self.cleared else "Cleared no snapshot"
        rest = "" if self.is_enough else " No other is verified in the repository. Add space."
        return f"The data's disk is {self.usage:.0%} full. {done}.{rest}"


def usage(node: NodeSettings) -> float:
    return used_share(node.data_directory)


def used_share(path: Path) -> float:
    found = shutil.disk_usage(path)
    return found.used / (found.used + found.free)


def pinned_by_snapshots(node: NodeSettings) -> int:
    """The bytes that clearing every snapshot would free. Those of others count too."""
    links: Counter[tuple[int, int, int]] = Counter()
    with suppress(OSError):  # a table's directory can go during the walk
        for path in node.data_directory.glob("*/*/snapshots/*/*"):
            with suppress(OSError):
                found = path.lstat()
                links[found.st_ino, found.st_nlink, found.st_size] += 1
    return sum(size for (_, in_all, size), seen in links.items() if seen >= in_all)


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
    was_pruned = record.was_published and ids and record.owner not in ids
    try:
        manifest = repository.manifest(ids[0] if was_pruned else record.owner)
    except (NoSuchBackupError, DataError):
        return False
    return host_id in manifest.shares and not verify_files(repository, manifest, "size").problems
