"""Replacing a node from its peers: the steps on that node, and those on a peer."""

import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from messina.backup.cluster import following
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.node_state import NodeState
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import Document, id_at, new_id, now
from messina.clients.scylla.rest import Rest
from messina.config.backup import NodeSettings
from messina.config.settings import Settings
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.recovery import data_directory
from messina.recovery.connection import connect
from messina.recovery.table import filling, preparation

_NOTICE_SECONDS = 180
_SET_ASIDE = "before_replacement_"
_STATE = "replacement.json"
_STOP_SECONDS = 1000  # The vendor's unit allows 900 s.
_REPAIR_TIME = timedelta(days=7)
_BESIDE_THE_DATA = ("commitlog", "hints", "view_hints", "saved_caches")


class _Replacement(Document):
    """Kept until the node is repaired, so that a rerun does not empty it again."""

    host_id: str
    kept_in: Path
    keeps_files: bool = True
    is_emptied: bool = False
    joined_at: datetime | None = None


def _refuse_only_copies(live: Catalog) -> None:
    alone = [
        keyspace
        for keyspace, options in live.replication.items()
        if sum(int(factor) for factor in options.values() if factor.isdigit()) == 1
        and any(table.ref.keyspace == keyspace for table in live.tables.values())
    ]
    if alone:
        raise MessinaError(
            f"{', '.join(alone)} has one replica, so no peer holds this node's rows",
            "Restore a damaged table with `messina restore`. If the disk is gone, drop that"
            " keyspace, run this again, and restore the keyspace with `messina restore"
            " 'KEYSPACE.*'`.",
        )


def unfinished(node: NodeSettings) -> _Replacement | None:
    """What an earlier run began, unless the node has since been lost again."""
    found = NodeState(node.state_directory).read(_Replacement, _STATE)
    if found and found.joined_at:
        has_data = any(node.data_directory.glob("*"))
        return found if has_data and now() - found.joined_at < _REPAIR_TIME else None
    return found


def bytes_to_set_aside(node: NodeSettings, *, keep: bool = True) -> int:
    """To `keep` them, the disk must hold them twice."""
    if unfinished(node):
        return 0
    size = data_directory.size_of(node.data_directory, without="snapshots")
    try:
        if keep:
            data_directory.require_room(node.data_directory, size)
    except MessinaError as error:
        hint = (
            "Its peers hold its rows: to delete its files instead, set recovery_keep_files=false."
        )
        raise MessinaError(error.cause, hint) from None
    return size


def set_aside(node: NodeSettings, host_id: str, *, keep: bool = True) -> Path | None:
    """Stop the node and leave it blank. Return where its files are kept."""
    state, home = NodeState(node.state_directory), node.data_directory.parent
    new = _Replacement(host_id=host_id, kept_in=home / f"{_SET_ASIDE}{new_id()}", keeps_files=keep)
    if not (found := unfinished(node) or new).is_emptied:
        state.write(_STATE, found)
        _stop()
        for directory in (node.data_directory, *(home / name for name in _BESIDE_THE_DATA)):
            if found.keeps_files:
                data_directory.move_content(directory, found.kept_in / directory.name)
            else:
                data_directory.delete_content(directory)
        state.write(_STATE, found.model_copy(update={"is_emptied": True}))
    return found.kept_in if found.keeps_files else None


def note_joined(node: NodeSettings) -> None:
    if found := unfinished(node):
        joined = found.model_copy(update={"joined_at": found.joined_at or now()})
        NodeState(node.state_directory).write(_STATE, joined)


def note_repaired(node: NodeSettings) -> None:
    NodeState(node.state_directory).delete(_STATE)


def expire_set_aside(node: NodeSettings) -> None:
    """Not while a replacement is under way, which may yet need them."""
    oldest = f"{_SET_ASIDE}{id_at(now() - timedelta(days=data_directory.SET_ASIDE_DAYS))}"
    for directory in node.data_directory.parent.glob(f"{_SET_ASIDE}[0-9]*Z"):
        if directory.name < oldest and not unfinished(node):
            shutil.rmtree(directory)


def _stop() -> None:
    command = ["systemctl", "stop", "scylla-server.service"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_STOP_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise MessinaError(
            "scylla-server did not stop", "Kill the scylla process, and run this again."
        ) from error
    if done.returncode not in (0, 5):  # 5: a new machine has no such unit
        raise MessinaError(f"scylla-server did not stop: {done.stderr.decode(errors='replace')}")


def check_replaceable(settings: Settings, address: str) -> str:
    """Return its host id."""
    with connect(settings) as cluster:
        member, down = _rest(cluster).member_at(address), _rest(cluster).down_members()
        _refuse_only_copies(read_catalog(cluster.cql))
        run = read_lock(cluster.repository).live
    if run and not run.gives_way and run.purpose != _purpose(address):
        raise MessinaError(
            f"The cluster is busy with a {run}",
            "Wait for that run to end. `messina recover watch` follows it.",
        )
    if others := sorted(set(down) - set(member or ())):
        raise MessinaError(
            f"{', '.join(others)} is down too, so some rows may have no quorum left",
            "Bring that node back first. If it is lost as well, follow"
            " docs/runbook.md#every-node-is-lost.",
        )
    if member is None:
        raise MessinaError(
            f"The cluster has no node at {address}",
            "A new machine must take the address of the one that it replaces.",
        )
    return member[0]


def await_state(settings: Settings, address: str, *, down: bool) -> None:
    with connect(settings) as cluster:
        for _ in attempts(_NOTICE_SECONDS, 1):
            known_as = (_rest(cluster).member_at(address) or [address])[-1]
            if (known_as in _rest(cluster).down_addresses()) == down:
                return
    raise UnavailableError(
        f"Its peers still see {address} as {'up' if down else 'down'}", "Run this again."
    )


def repair_after(settings: Settings, address: str) -> list[str]:
    """A replacement copies each row from one peer, which may have missed a write."""
    await_state(settings, address, down=False)
    with connect(settings) as cluster:
        if run := following.join(cluster.repository, _purpose(address), quiet):
            return list(run.summary)
        with cluster.leading(_purpose(address), quiet) as leader:
            live = read_catalog(cluster.cql)
            preparation.require_every_node(leader, live)
            for table in live.tables.values():
                filling.repair(leader, sorted(live.nodes), table)
            summary = (
                f"Replaced {address} from its peers, and repaired {len(live.tables)} table(s)."
            )
            leader.lock.note(summary=(summary,))
    return [summary]


def _purpose(address: str) -> str:
    return f"repair after the replacement of {address}"


def _rest(cluster: Cluster) -> Rest:
    if cluster.worker is None:
        raise MessinaError("This step needs a node's REST API", "Run this step on a ScyllaDB node.")
    return cluster.worker.rest
