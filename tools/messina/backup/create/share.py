"""A node's share of a backup."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.orders import (
    AdoptSnapshots,
    Flush,
    SetBalancing,
    TakeSnapshot,
    UploadSnapshot,
    WatchSnapshots,
)
from messina.backup.cluster.worker import Handlers, Workplace
from messina.backup.create import disk
from messina.backup.create.fingerprints import Fingerprints
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.sstables import is_encrypted, list_components
from messina.backup.repository.intake import Intake
from messina.backup.repository.manifest import FileList, Fingerprint, LocalSnapshot, Upload, size_of
from messina.backup.repository.objects import SourceChangedError
from messina.backup.repository.transfers import Pace, read_file
from messina.clients.s3.store import Source
from messina.core.errors import MessinaError

_READS_PER_BYTE_SENT = 4
"""Hashing competes with ScyllaDB for the disk, so it has a limit too."""


def _set_balancing(place: Workplace, order: SetBalancing) -> None:
    place.rest.set_balancing(enabled=order.enabled)


def _flush(place: Workplace, order: Flush) -> None:
    disk.require_room(place.node)
    for keyspace in order.keyspaces:
        place.rest.flush(keyspace)


def _take_snapshot(place: Workplace, order: TakeSnapshot) -> LocalSnapshot:
    try:
        disk.require_room(place.node)
    except MessinaError:
        with suppress(MessinaError, OSError):
            disk.relieve(place.node, place.rest, place.repository)
        disk.require_room(place.node)
    return LocalSnapshots(place.node, place.rest).take(order)


def _watch_snapshots(place: Workplace, order: WatchSnapshots) -> None:
    LocalSnapshots(place.node, place.rest).watch(order.subject, order.tables)


def _adopt_snapshots(place: Workplace, order: AdoptSnapshots) -> None:
    LocalSnapshots(place.node, place.rest).adopt(order.subject)


def _upload_snapshot(place: Workplace, order: UploadSnapshot) -> Upload:
    snapshots = LocalSnapshots(place.node, place.rest)
    snapshots.require(order.attempt.backup, order.tag)
    components = {
        table.name.dotted: list_components(place.node.data_directory, table, order.tag)
        for table in order.tables
    }
    rate, threads = place.settings.max_bytes_per_second, place.settings.parallel_transfers
    reading = Pace(rate * _READS_PER_BYTE_SENT, place.stop_if_withdrawn)
    memory = Fingerprints(NodeState(place.node.state_directory), place.repository.objects, reading)
    pieces = memory.of([path for paths in components.values() for path in paths], threads)
    snapshots.require(order.attempt.backup, order.tag)

    sending = Pace(rate, place.stop_if_withdrawn)
    intake = Intake(place.repository, order.attempt, place.host_id, sending, threads)
    try:
        blobs = intake.store(_sources(pieces))
    except SourceChangedError:
        memory.forget()
        raise
    tables = {
        name: {path.name: tuple(blobs[piece] for piece in pieces[path]) for path in paths}
        for name, paths in components.items()
    }
    return Upload(
        files=intake.store_document(FileList(tables=tables)),
        table_bytes={name: sum(map(size_of, files.values())) for name, files in tables.items()},
        bytes_sent=size_of(intake.sent),
        encrypted_tables=tuple(
            n for n, paths in components.items() if any(map(is_encrypted, paths))
        ),
    )


def _sources(pieces: dict[Path, tuple[Fingerprint, ...]]) -> dict[Fingerprint, Source]:
    sources: dict[Fingerprint, Source] = {}
    for path, fingerprints in pieces.items():
        start = 0
        for piece in fingerprints:
            sources[piece] = partial(read_file, path, start, piece.size)
            start += piece.size
    return sources


HANDLERS: Handlers = {
    SetBalancing: _set_balancing,
    Flush: _flush,
    TakeSnapshot: _take_snapshot,
    WatchSnapshots: _watch_snapshots,
    AdoptSnapshots: _adopt_snapshots,
    UploadSnapshot: _upload_snapshot,
}
