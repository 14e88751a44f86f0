"""A node's share of a restore: download and verify its files, then hand them to ScyllaDB."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import Handlers, NodeContext
from messina.backup.create import sstables
from messina.backup.repository import bundles
from messina.backup.repository.catalog import TableRef, is_scratch
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import Blob, FileList, FileName, Pieces, size_of
from messina.backup.repository.objects import Objects
from messina.backup.repository.progress import Progress
from messina.backup.repository.transfers import in_parallel, read_file
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.core.retry import retried
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.recovery.table.orders import (
    AwaitViews,
    ClearScratch,
    CountWrites,
    DiscardStaged,
    LoadFiles,
    Repair,
    StageFiles,
    TableFiles,
    WriteCounts,
)

_OUR_FILES = "*.object"
_HANDOVER = "handover.json"
_WORTH_LINKING = 1 << 20
_DELETE_SECONDS = 60
_PIECE_BYTES = 1 << 30


class _Slot(NamedTuple):
    """Where in which file an object belongs."""

    path: Path
    start: int
    blob: Blob


class Downloads:
    def __init__(self, node: NodeSettings) -> None:
        self._node = node

    def path(self, pieces: Pieces) -> Path:
        """The file is whole only once `fill` has returned."""
        name = hashlib.sha256("".join(piece.hash for piece in pieces).encode()).hexdigest()
        return self._node.staging_directory / f"{name}.object"

    def fill(
        self,
        files: Collection[Pieces],
        objects: Objects,
        checkpoint: Callable[[], None],
        threads: int = 4,
        progress: Progress | None = None,
    ) -> None:
        """Download the pieces that an earlier attempt has not left here intact."""

        def is_intact(slot: _Slot) -> bool:
            held = read_file(slot.path, slot.start, slot.blob.size)
            return slot.path.exists() and objects.identify(held) == slot.blob.fingerprint

        @retried
        def download(slot: _Slot) -> None:
            with os.fdopen(os.open(slot.path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(slot.start)
                for chunk in objects.read(slot.blob):
                    checkpoint()
                    file.write(chunk)
            counted.advance(slot.blob.size)

        counted = progress or Progress()
        self._node.staging_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.discard(keep=files)
        by_path = {self.path(pieces): pieces for pieces in files}
        slots = [
            _Slot(path, end - blob.size, blob)
            for path, pieces in by_path.items()
            for blob, end in zip(pieces, accumulate(p.size for p in pieces), strict=True)
        ]
        intact = in_parallel(is_intact, slots, threads)
        wanted = [slot for slot, is_there in zip(slots, intact, strict=True) if not is_there]
        self._check_space(size_of(s.blob for s in wanted), sum(map(size_of, files)))
        counted.expect(size_of(slot.blob for slot in wanted))
        in_parallel(download, wanted, threads)
        for path, pieces in by_path.items():
            os.truncate(path, size_of(pieces))

    def discard(self, keep: Iterable[Pieces] = ()) -> None:
        for path in set(self._node.staging_directory.glob(_OUR_FILES)) - set(map(self.path, keep)):
            path.unlink()

    def _check_space(self, to_download: int, to_load: int) -> None:
        """TRUNCATE frees nothing, because the safety snapshot keeps the old files."""
        staging, data = self._node.staging_directory, self._node.data_directory
        needs = {staging: to_download, data: to_load}
        if staging.stat().st_dev == data.stat().st_dev:
            needs = {data: to_download + to_load}
        for directory, needed in needs.items():
            if (free := shutil.disk_usage(directory).free) < needed:
                raise MessinaError(
                    f"{directory} has {free:,} bytes free, and the restore needs {needed:,}",
                    "Clear old snapshots (`nodetool listsnapshots`), or add space.",
                )


class _Handover(Document):
    """The files that we put in `upload/`, so that a rerun can tell them from anybody else's."""

    table: TableRef
    names: tuple[FileName, ...]


def _prepare_upload(context: NodeContext, table: TableRef) -> None:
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
    _prepare_upload(context, table)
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


def _stage_files(context: NodeContext, order: StageFiles) -> None:
    objects = _objects(context, order.archive)
    wanted: list[Pieces] = []
    for table in order.tables:
        if table.target:
            _prepare_upload(context, table.target)
        for path in _snapshot_files(context, table).values():
            for piece in sstables.read_pieces(path, _PIECE_BYTES):
                deque(piece, maxlen=0)  # for its check of the digest
        wanted += [pieces for files in _batches(objects, table) for pieces in files.values()]
    threads = context.settings.parallel_transfers
    Downloads(context.node).fill(
        wanted, objects, context.stop_if_withdrawn, threads, context.progress
    )


def _snapshot_files(context: NodeContext, table: TableFiles) -> dict[str, Path]:
    if (snapshot := table.snapshot) is None:
        return {}
    data = context.node.data_directory
    if sstables.snapshot_stamp(data / snapshot.table.directory, snapshot.tag) is None:
        raise MessinaError(
            f"The safety snapshot {snapshot.tag} has expired, or was cleared",
            "Restore to a time just before the restore that took it.",
        )
    return {p.name: p for p in sstables.list_components(data, snapshot.table, snapshot.tag)}


def _load_files(context: NodeContext, order: LoadFiles) -> None:
    if kept := _snapshot_files(context, order):
        load_into_table(context, order.target, kept, primary_only=order.primary_only)
    batches = _batches(_objects(context, order.archive), order)
    context.progress.expect(sum(size_of(pieces) for files in batches for pieces in files.values()))
    for files in batches:
        context.stop_if_withdrawn()
        paths = {name: Downloads(context.node).path(pieces) for name, pieces in files.items()}
        load_into_table(context, order.target, paths, primary_only=order.primary_only)
        context.progress.advance(sum(map(size_of, files.values())))


def _repair(context: NodeContext, order: Repair) -> None:
    repair = context.rest.repair_tablets if order.tablets else context.rest.repair_primary_ranges
    repair(order.table.name, context.settings.time_limit)


def _await_views(context: NodeContext, order: AwaitViews) -> None:
    building = [TableName(order.keyspace, view) for view in order.views]
    for _ in attempts(context.settings.time_limit, 0.3):
        context.stop_if_withdrawn()
        building = [view for view in building if not _is_built(context, view)]
        if not building:
            return
    raise MessinaError(f"{building[0]} is not built yet", "See `nodetool viewbuildstatus`.")


def _discard_staged(context: NodeContext, _: DiscardStaged) -> None:
    Downloads(context.node).discard()


def _count_writes(context: NodeContext, order: CountWrites) -> WriteCounts:
    return WriteCounts(
        by_table={str(t.name): context.rest.write_count(t.name) for t in order.tables}
    )


def _clear_scratch(context: NodeContext, _: ClearScratch) -> None:
    for tag, tables in context.rest.snapshots().items():
        others = {table.keyspace for table in tables if not is_scratch(table)}
        # By keyspace, since ScyllaDB may refuse a dropped table's name. So a snapshot that has
        # other tables there is left whole, to whoever took it.
        for keyspace in {table.keyspace for table in tables} - others:
            context.rest.clear_snapshot(tag, keyspace)


def _is_built(context: NodeContext, view: TableName) -> bool:
    statuses = list(context.rest.view_build_statuses(view).values())
    return set(statuses) == {"SUCCESS"} and len(statuses) >= len(context.rest.members())


def _batches(objects: Objects, table: TableFiles) -> list[dict[str, Pieces]]:
    lists = (objects.read_document(FileList, blob) for blob in table.file_lists)
    return [files for file_list in lists if (files := file_list.tables[table.source])]


def _objects(context: NodeContext, archive: str | None) -> Objects:
    return (context.repository.archive(archive) if archive else context.repository).objects


HANDLERS: Handlers = {
    StageFiles: _stage_files,
    LoadFiles: _load_files,
    Repair: _repair,
    AwaitViews: _await_views,
    DiscardStaged: _discard_staged,
    CountWrites: _count_writes,
    ClearScratch: _clear_scratch,
}
