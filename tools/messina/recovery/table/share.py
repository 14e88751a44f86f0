"""A node's share of a restore: verify its files, and load them batch by batch."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import Handlers, NodeContext
from messina.backup.create import sstables
from messina.backup.repository.catalog import is_scratch
from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import Blob, FileList, size_of
from messina.backup.repository.objects import Objects
from messina.backup.repository.transfers import in_parallel
from messina.config.source import SourceSettings
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.recovery import data_directory, origin
from messina.recovery.table import batches, downloads, handover, space
from messina.recovery.table.batches import Batch
from messina.recovery.table.downloads import Downloads
from messina.recovery.table.orders import (
    AwaitViews,
    BackupPlace,
    ClearScratch,
    Compact,
    CountWrites,
    DiscardStaged,
    LoadFiles,
    Repair,
    Staged,
    StagedTable,
    StageFiles,
    TableFiles,
    WriteCounts,
)

_LOADED = "loaded.json"
_PIECE_BYTES = 1 << 30

_ReadList = Callable[[Blob], FileList]


class _Loaded(Document):
    """How far the node's last load came."""

    load: str
    sstables: int


def _loaded(context: NodeContext, table: TableFiles) -> int:
    found = NodeState(context.node.state_directory).read(_Loaded, _LOADED)
    return found.sstables if found and found.load == table.load else 0


def _stage_files(source: SourceSettings | None, context: NodeContext, order: StageFiles) -> Staged:
    objects = _objects(source, context, order)
    read_list = cache(partial(objects.read_document, FileList))
    loads = [_examine(context, table, read_list) for table in order.tables]
    way = space.choose(context.node, loads)
    downloads.discard_batches(context.node)
    kept, unread = [], set[Blob]()
    for load in loads:
        files = [pieces for one in load.sstables for pieces in one.files.values()]
        if load.table.source in way.kept:
            kept += files
        elif load.table.verifies and not load.table.load:  # or the first attempt has done that
            unread.update(*files)

    def read_through(blob: Blob) -> None:
        context.stop_if_withdrawn()
        objects.read_through(blob)
        context.progress.advance(blob.size)

    threads = context.settings.parallel_transfers
    context.progress.expect(size_of(unread))
    Downloads(context.node).fill(
        kept, objects, context.stop_if_withdrawn, threads, context.progress
    )
    in_parallel(read_through, unread, threads)
    return way


def _examine(context: NodeContext, table: StagedTable, read_list: _ReadList) -> space.TableLoad:
    share, present = table.share, 0
    if table.target:
        handover.prepare_upload(context, table.target)
        if table.load:
            directory = context.node.data_directory / table.target.directory
            present = data_directory.size_of(directory, without="snapshots")
    for path in _snapshot_files(context, table).values():
        share += path.stat().st_size
        for piece in sstables.read_pieces(path, _PIECE_BYTES):
            deque(piece, maxlen=0)  # for its check of the digest
    left = _sstables(table, read_list)[_loaded(context, table) :]
    return space.TableLoad(table, left, share, present)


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


def _load_files(source: SourceSettings | None, context: NodeContext, order: LoadFiles) -> None:
    load = partial(handover.load_into_table, context, order.target, primary_only=order.primary_only)
    if snapshot := _of_round(_snapshot_files(context, order), order):
        load(snapshot)
    objects, done = _objects(source, context, order), _loaded(context, order)
    every = _sstables(order, partial(objects.read_document, FileList))
    left = (one for one in batches.of_round(every, order.round, order.rounds) if one.first >= done)
    wanted = batches.joined(left, order.batch_bytes)
    context.progress.expect(sum(batch.size for batch in wanted))

    def downloaded() -> Generator[dict[str, Path], None, None]:
        if order.is_kept:
            yield from map(Downloads(context.node).paths, wanted)
        else:
            yield from downloads.one_ahead(context, objects, wanted)

    with closing(downloaded()) as each:
        for batch, paths in zip(wanted, each, strict=True):
            context.stop_if_withdrawn()
            load(paths)
            context.progress.advance(batch.size)
            if order.load:
                loaded = _Loaded(load=order.load, sstables=batch.first + batch.sstables)
                NodeState(context.node.state_directory).write(_LOADED, loaded)


def _of_round(snapshot: dict[str, Path], order: LoadFiles) -> dict[str, Path]:
    prefixes = sorted({batches.sstable_of(name) for name in snapshot})
    chosen = set(prefixes[order.round :: order.rounds])
    return {name: path for name, path in snapshot.items() if batches.sstable_of(name) in chosen}


def _compact(context: NodeContext, order: Compact) -> None:
    context.rest.compact(order.table.name, context.settings.time_limit)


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
    downloads.discard_batches(context.node)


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


def _sstables(table: TableFiles, read_list: _ReadList) -> list[Batch]:
    """A node that could not give the table lists no file of it."""
    lists = map(read_list, table.file_lists)
    return batches.one_by_one(listed.tables.get(table.source, {}) for listed in lists)


def _objects(source: SourceSettings | None, context: NodeContext, place: BackupPlace) -> Objects:
    found = origin.open_origin(source, place.origin) if place.origin else context.repository
    return (found.archive(place.archive) if place.archive else found).objects


def handlers(source: SourceSettings | None = None) -> Handlers:
    return {
        StageFiles: partial(_stage_files, source),
        LoadFiles: partial(_load_files, source),
        Compact: _compact,
        Repair: _repair,
        AwaitViews: _await_views,
        DiscardStaged: _discard_staged,
        CountWrites: _count_writes,
        ClearScratch: _clear_scratch,
    }
