"""A node's share of a backup."""

from pathlib import Path

from messina.backup.local_snapshots import LocalSnapshots
from messina.backup.sstables import list_components, read_component
from messina.errors import MessinaError
from messina.repository.manifest import Blob, FileList, LocalSnapshot, Upload
from messina.repository.objects import in_parallel, read_file
from messina.repository.orders import SetBalancing, TakeSnapshot, UploadSnapshot
from messina.repository.worker import Handlers, Workplace


def _set_balancing(place: Workplace, order: SetBalancing) -> None:
    place.rest.set_balancing(enabled=order.enabled)


def _take_snapshot(place: Workplace, order: TakeSnapshot) -> LocalSnapshot:
    return LocalSnapshots(place.node, place.rest).take(order)


def _upload_snapshot(place: Workplace, order: UploadSnapshot) -> Upload:
    ours = LocalSnapshots(place.node, place.rest).ours()
    if not any((record.owner, record.tag) == (order.backup_id, order.tag) for record in ours):
        raise MessinaError(f"The snapshot {order.tag} has been cleared", "Take a new backup.")
    objects = place.repository.objects
    components = {
        table.name.dotted: list_components(place.node.data_directory, table, order.tag)
        for table in order.tables
    }

    def identify(path: Path) -> tuple[Path, Blob]:
        place.stop_if_withdrawn()
        return path, objects.identify(read_component(path))

    def send(item: tuple[Blob, Path]) -> int:
        place.stop_if_withdrawn()
        blob, path = item
        return objects.add(blob, read_file(path), str(path))

    blobs = dict(in_parallel(identify, [path for paths in components.values() for path in paths]))
    files = FileList(
        tables={name: {p.name: blobs[p] for p in paths} for name, paths in components.items()}
    )
    claimed = [*blobs.values(), objects.identify([files.encode()])]
    place.repository.announce(order.backup_id, place.host_id, claimed, order.announce_until)
    sent = sum(in_parallel(send, {blob: path for path, blob in blobs.items()}.items()))
    return Upload(
        files=objects.add_document(files),
        table_bytes={name: sum(blobs[p].size for p in paths) for name, paths in components.items()},
        bytes_sent=sent,
    )


HANDLERS: Handlers = {
    SetBalancing: _set_balancing,
    TakeSnapshot: _take_snapshot,
    UploadSnapshot: _upload_snapshot,
}
