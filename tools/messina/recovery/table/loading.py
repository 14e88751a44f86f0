"""Hand staged files to ScyllaDB through a table's `upload/` directory."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import Workplace
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import FileName
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_HANDOVER = "handover.json"
_WORTH_LINKING = 1 << 20
_DELETE_SECONDS = 60


class Handover(Document):
    """The files that we put in `upload/`, so that a rerun can tell them from anybody else's."""

    table: TableRef
    names: tuple[FileName, ...]


def prepare(place: Workplace, table: TableRef) -> None:
    """Leave `upload/` empty, with no load running, or refuse."""
    state = NodeState(place.node.state_directory)
    handover = state.read(Handover, _HANDOVER)
    if handover:
        for name in handover.names:
            (_upload_directory(place, handover.table) / name).unlink(missing_ok=True)
    upload = _upload_directory(place, table)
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
        place.rest.load_and_stream(table.name, place.settings.time_limit, primary_only=False)
    state.delete(_HANDOVER)


def load(
    place: Workplace, table: TableRef, files: Mapping[str, Path], *, primary_only: bool
) -> None:
    """Load one source node's SSTables. Those of two nodes can have the same names."""
    prepare(place, table)
    state = NodeState(place.node.state_directory)
    state.write(_HANDOVER, Handover(table=table, names=tuple(files)))
    upload = _upload_directory(place, table)
    owner = upload.parent.stat()
    upload.mkdir(exist_ok=True)
    os.chown(upload, owner.st_uid, owner.st_gid, follow_symlinks=False)
    for name in sorted(files, key=lambda name: name.endswith("TOC.txt")):
        _link_or_copy(files[name], upload / name)
        (upload / name).chmod(0o644)
        os.chown(upload / name, owner.st_uid, owner.st_gid, follow_symlinks=False)
    place.rest.load_and_stream(table.name, place.settings.time_limit, primary_only=primary_only)
    if left := _files_left_by_load(upload):
        raise MessinaError(
            f"ScyllaDB reported success, but did not load {upload / left[0]}",
            "`journalctl -u scylla-server` on that node says why.",
        )
    state.delete(_HANDOVER)


def _upload_directory(place: Workplace, table: TableRef) -> Path:
    return place.node.data_directory / table.directory / "upload"


def _files_left_by_load(upload: Path) -> list[str]:
    """Some releases answer first, and delete the files that they loaded afterwards."""
    for _ in attempts(_DELETE_SECONDS):
        if not (left := _waiting_files(upload)):
            break
    return left


def _waiting_files(upload: Path) -> list[str]:
    names = {path.name for path in upload.glob("*") if path.is_file()}
    return sorted(names - {"manifest.json", "schema.cql"})  # ScyllaDB ignores these two


def _link_or_copy(staged: Path, destination: Path) -> None:
    # SSTables share small components, and ScyllaDB may rewrite those: each gets its own copy.
    if staged.stat().st_size >= _WORTH_LINKING:
        with suppress(OSError):
            destination.hardlink_to(staged)
            return
    shutil.copyfile(staged, destination)
