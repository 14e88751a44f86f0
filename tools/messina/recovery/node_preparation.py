"""Making a node ready to be replaced from its peers."""

import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import Document, new_id, now
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.recovery import data_directory

_STATE = "replacement.json"
_STOP_SECONDS = 1000  # The vendor's unit allows 900 s.
_REPAIR_TIME = timedelta(days=7)
_BESIDE_THE_DATA = ("commitlog", "hints", "view_hints", "saved_caches")


class Replacement(Document):
    """Kept until the node is repaired, so that a rerun does not empty it again."""

    host_id: str
    kept_in: Path
    is_emptied: bool = False
    joined_at: datetime | None = None


def refuse_only_copies(live: Catalog) -> None:
    alone = [
        keyspace
        for keyspace, options in live.replication.items()
        if sum(int(factor) for factor in options.values() if factor.isdigit()) == 1
        and any(table.ref.keyspace == keyspace for table in live.tables.values())
    ]
    if alone:
        raise MessinaError(
            f"{', '.join(alone)} has one replica, so no peer holds this node's rows",
            "Restore a damaged table with table.yml. If the disk is gone, drop that keyspace, run"
            " this again, and restore it with recovery_keyspace.",
        )


def unfinished(node: NodeSettings) -> Replacement | None:
    """What an earlier run began, unless the node has since been lost again."""
    found = NodeState(node.state_directory).read(Replacement, _STATE)
    if found and found.joined_at:
        has_data = any(node.data_directory.glob("*"))
        return found if has_data and now() - found.joined_at < _REPAIR_TIME else None
    return found


def bytes_to_set_aside(node: NodeSettings) -> int:
    """Refuse a disk that cannot hold them twice."""
    if unfinished(node):
        return 0
    size = data_directory.size_of(node.data_directory, without="snapshots")
    data_directory.require_room(node.data_directory, size)
    return size


def set_aside(node: NodeSettings, host_id: str) -> Path:
    """Stop the node and leave it blank. Return where its files are kept."""
    state, home = NodeState(node.state_directory), node.data_directory.parent
    new = Replacement(host_id=host_id, kept_in=home / f"before_replacement_{new_id()}")
    if (found := unfinished(node) or new).is_emptied:
        return found.kept_in
    state.write(_STATE, found)
    _stop()
    for directory in (node.data_directory, *(home / name for name in _BESIDE_THE_DATA)):
        data_directory.move_content(directory, found.kept_in / directory.name)
    state.write(_STATE, found.model_copy(update={"is_emptied": True}))
    return found.kept_in


def note_joined(node: NodeSettings) -> None:
    if found := unfinished(node):
        joined = found.model_copy(update={"joined_at": found.joined_at or now()})
        NodeState(node.state_directory).write(_STATE, joined)


def note_repaired(node: NodeSettings) -> None:
    NodeState(node.state_directory).delete(_STATE)


def _stop() -> None:
    command = ["systemctl", "stop", "scylla-server.service"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_STOP_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise MessinaError("scylla-server did not stop", "Kill it, and run this again.") from error
    if done.returncode not in (0, 5):  # 5: a new machine has no such unit
        raise MessinaError(f"scylla-server did not stop: {done.stderr.decode(errors='replace')}")
