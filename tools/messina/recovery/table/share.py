"""A node's share of a restore."""

from messina.backup.cluster.orders import (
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
from messina.backup.cluster.worker import Handlers, Workplace
from messina.backup.repository.catalog import is_scratch
from messina.backup.repository.manifest import FileList, Pieces
from messina.backup.repository.objects import Objects
from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina.model.names import TableName
from messina.recovery.table import loading
from messina.recovery.table.downloads import Staging


def _stage_files(place: Workplace, order: StageFiles) -> None:
    objects = _objects(place, order.archive)
    wanted: list[Pieces] = []
    for table in order.tables:
        if table.target:
            loading.prepare(place, table.target)
        wanted += [pieces for files in _batches(objects, table) for pieces in files.values()]
    threads = place.settings.parallel_transfers
    Staging(place.node).fill(wanted, objects, place.stop_if_withdrawn, threads)


def _load_files(place: Workplace, order: LoadFiles) -> None:
    for files in _batches(_objects(place, order.archive), order):
        place.stop_if_withdrawn()
        paths = {name: Staging(place.node).path(pieces) for name, pieces in files.items()}
        loading.load(place, order.target, paths, primary_only=order.primary_only)


def _repair(place: Workplace, order: Repair) -> None:
    repair = place.rest.repair_tablets if order.tablets else place.rest.repair_primary_ranges
    repair(order.table.name, place.settings.time_limit)


def _await_views(place: Workplace, order: AwaitViews) -> None:
    building = [TableName(order.keyspace, view) for view in order.views]
    for _ in attempts(place.settings.time_limit, 0.3):
        place.stop_if_withdrawn()
        building = [view for view in building if not _is_built(place, view)]
        if not building:
            return
    raise MessinaError(f"{building[0]} is not built yet", "See `nodetool viewbuildstatus`.")


def _discard_staged(place: Workplace, _: DiscardStaged) -> None:
    Staging(place.node).discard()


def _count_writes(place: Workplace, order: CountWrites) -> WriteCounts:
    return WriteCounts(by_table={str(t.name): place.rest.write_count(t.name) for t in order.tables})


def _clear_scratch(place: Workplace, _: ClearScratch) -> None:
    for tag, tables in place.rest.snapshots().items():
        others = {table.keyspace for table in tables if not is_scratch(table)}
        # By keyspace, since ScyllaDB may refuse a dropped table's name. So a snapshot that has
        # other tables there is left whole, to whoever took it.
        for keyspace in {table.keyspace for table in tables} - others:
            place.rest.clear_snapshot(tag, keyspace)


def _is_built(place: Workplace, view: TableName) -> bool:
    statuses = list(place.rest.view_build_statuses(view).values())
    return set(statuses) == {"SUCCESS"} and len(statuses) >= len(place.rest.members())


def _batches(objects: Objects, table: TableFiles) -> list[dict[str, Pieces]]:
    lists = (objects.read_document(FileList, blob) for blob in table.file_lists)
    return [files for file_list in lists if (files := file_list.tables[table.source])]


def _objects(place: Workplace, archive: str | None) -> Objects:
    return (place.repository.archive(archive) if archive else place.repository).objects


HANDLERS: Handlers = {
    StageFiles: _stage_files,
    LoadFiles: _load_files,
    Repair: _repair,
    AwaitViews: _await_views,
    DiscardStaged: _discard_staged,
    CountWrites: _count_writes,
    ClearScratch: _clear_scratch,
}
