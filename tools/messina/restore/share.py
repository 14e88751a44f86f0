"""A node's share of a restore."""

from messina.errors import MessinaError
from messina.model.names import TableName
from messina.repository.manifest import Blob, FileList
from messina.repository.orders import AwaitViews, DiscardStaged, LoadFiles, Repair, StageFiles
from messina.repository.worker import Handlers, Workplace
from messina.restore import loading
from messina.restore.staging import Staging
from messina.waiting import attempts


def _stage_files(place: Workplace, order: StageFiles) -> None:
    if order.target:
        loading.prepare(place, order.target)
    blobs = {blob for files in _batches(place, order) for blob in files.values()}
    _staging(place).fill(blobs, place.stop_if_withdrawn)


def _load_files(place: Workplace, order: LoadFiles) -> None:
    for files in _batches(place, order):
        place.stop_if_withdrawn()
        paths = {name: _staging(place).path(blob) for name, blob in files.items()}
        loading.load(place, order.target, paths, primary_only=order.primary_only)


def _repair(place: Workplace, order: Repair) -> None:
    repair = place.rest.repair_tablets if order.tablets else place.rest.repair_primary_ranges
    repair(order.table.name, place.time_limit)


def _await_views(place: Workplace, order: AwaitViews) -> None:
    building = [TableName(order.keyspace, view) for view in order.views]
    for _ in attempts(place.time_limit, 0.3):
        place.stop_if_withdrawn()
        building = [view for view in building if not _is_built(place, view)]
        if not building:
            return
    raise MessinaError(f"{building[0]} is not built yet", "See `nodetool viewbuildstatus`.")


def _discard_staged(place: Workplace, _: DiscardStaged) -> None:
    _staging(place).discard()


def _is_built(place: Workplace, view: TableName) -> bool:
    statuses = list(place.rest.view_build_statuses(view).values())
    return set(statuses) == {"SUCCESS"} and len(statuses) >= len(place.rest.members())


def _batches(place: Workplace, order: StageFiles | LoadFiles) -> list[dict[str, Blob]]:
    lists = (place.repository.objects.read_document(FileList, blob) for blob in order.file_lists)
    return [files for file_list in lists if (files := file_list.tables[order.source])]


def _staging(place: Workplace) -> Staging:
    return Staging(place.node, place.repository.objects)


HANDLERS: Handlers = {
    StageFiles: _stage_files,
    LoadFiles: _load_files,
    Repair: _repair,
    AwaitViews: _await_views,
    DiscardStaged: _discard_staged,
}
