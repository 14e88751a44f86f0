"""Handing SSTables to ScyllaDB, through a table's `upload/`."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import NodeContext
from messina.backup.repository import bundles
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import FileName
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_HANDOVER = "handover.json"
_WORTH_LINKING = 1 << 20
_DELETE_SECONDS = 60


class _Handover(Document):
    """The files that we put in `upload/`, so that a rerun can tell them from anybody else's."""

    table: TableRef
    names: tuple[FileName, ...]


def prepare_upload(context: NodeContext, table: TableRef) -> None:
    """Leave `upload/` empty, with no load running, or refuse."""
    state = NodeState(context.node.state_directory)
    handover = state.read(_Handover, _HANDOVER)
    if handover:
        for name in handover.names:
            (_upload_directory(context, handover.table) / name).unlink(missing_ok=True)
    upload = _upload_directory(context, table)
    if not upload.parent.is_dir():
        raise MessinaError(
            f"{upload.parent} does not exist", "Check that node.data_directory is ScyllaDB's."
        )
    if strays := _waiting_files(upload):
        raise MessinaError(
            f"{upload} holds {strays[0]}, which ScyllaDB would load along with the backup",
            "Move those files away.",
        )
    if handover and handover.table == table:
        # Loads nothing, and returns only once an interrupted load has ended.
        context.rest.load_and_stream(table.name, context.settings.time_limit, primary_only=False)
    state.delete(_HANDOVER)


def load_into_table(
    context: NodeContext, table: TableRef, files: Mapping[str, Path], *, primary_only: bool
) -> None:
    """Load one source node's SSTables. Those of two nodes can have the same names."""
    prepare_upload(context, table)
    state = NodeState(context.node.state_directory)
    components = _components(files)
    state.write(_HANDOVER, _Handover(table=table, names=tuple(components)))
    upload = _upload_directory(context, table)
    owner = upload.parent.stat()
    upload.mkdir(exist_ok=True)
    os.chown(upload, owner.st_uid, owner.st_gid, follow_symlinks=False)
    for name in sorted(components, key=lambda name: name.endswith("TOC.txt")):
        components[name](upload / name)
        (upload / name).chmod(0o644)
        os.chown(upload / name, owner.st_uid, owner.st_gid, follow_symlinks=False)
    context.rest.load_and_stream(table.name, context.settings.time_limit, primary_only=primary_only)
    if left := _files_left_by_load(upload):
        raise MessinaError(
            f"ScyllaDB reported success, but did not load {upload / left[0]}",
            "`journalctl -u scylla-server` on that node says why.",
        )
    state.delete(_HANDOVER)


def _components(files: Mapping[str, Path]) -> dict[str, Callable[[Path], None]]:
    """By name, what puts each at a path. A bundle stands for its members."""
    found: dict[str, Callable[[Path], None]] = {}
    for name, path in files.items():
        if bundles.is_bundle(name):
            found |= {each: partial(bundles.extract, path, each) for each in bundles.names(path)}
        else:
            found[name] = partial(_link_or_copy, path)
    return found


def _upload_directory(context: NodeContext, table: TableRef) -> Path:
    return context.node.data_directory / table.directory / "upload"


def _files_left_by_load(upload: Path) -> list[str]:
    """Some releases answer first, and delete the files that they loaded afterwards."""
    for _ in attempts(_DELETE_SECONDS):
        if not (left := _waiting_files(upload)):
            break
    return left


def _waiting_files(upload: Path) -> list[str]:
    names = {path.name for path in upload.glob("*") if path.is_file()}
    return sorted(names - {"manifest.json", "schema.cql"})  # ScyllaDB ignores these two


def _link_or_copy(downloaded: Path, destination: Path) -> None:
    # SSTables share small components, and ScyllaDB may rewrite those: each gets its own copy.
    if downloaded.stat().st_size >= _WORTH_LINKING:
        with suppress(OSError):
            destination.hardlink_to(downloaded)
            return
    shutil.copyfile(downloaded, destination)
