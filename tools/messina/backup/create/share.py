"""A node's share of a backup."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import Handlers, NodeContext
from messina.backup.create import disk
from messina.backup.create.expiry import expiry_spans
from messina.backup.create.fingerprints import Fingerprints, StoredFile, stored_files
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.orders import (
    AdoptSnapshots,
    Flush,
    SetBalancing,
    Taken,
    TakeSnapshot,
    UploadSnapshot,
    WatchSnapshots,
)
from messina.backup.create.sstables import is_encrypted, list_components, snapshot_stamp
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.manifest import FileList, Span, Upload, size_of
from messina.backup.repository.objects import SourceChangedError
from messina.backup.repository.transfers import TransferLimit
from messina.backup.repository.uploader import Uploader
from messina.clients.scylla.rest import RestRefusedError
from messina.core.errors import DataError, MessinaError

_READS_PER_BYTE_SENT = 4
"""Hashing competes with ScyllaDB for the disk, so it has a limit too."""


@dataclass(frozen=True)
class _Table:
    """One table's part of a snapshot."""

    files: list[StoredFile]
    is_encrypted: bool
    expiries: tuple[Span, ...]

    @classmethod
    def read(cls, data_directory: Path, table: TableRef, tag: str) -> "_Table":
        taken = snapshot_stamp(data_directory / table.directory, tag) or 0
        try:
            paths = list_components(data_directory, table, tag)
            expiries = expiry_spans(paths, since=taken // 10**9)
            return cls(stored_files(paths), any(map(is_encrypted, paths)), expiries)
        except OSError as error:
            cause = f"Cannot read {error.filename or table.directory}: {error.strerror}"
            raise DataError(cause, "Check that node's disk.") from error


def _set_balancing(context: NodeContext, order: SetBalancing) -> None:
    context.rest.set_balancing(enabled=order.enabled)


def _make_room(context: NodeContext) -> None:
    try:
        disk.require_room(context.node)
    except MessinaError:
        with suppress(MessinaError, OSError):
            disk.free_space(context.node, context.rest, context.repository)
        disk.require_room(context.node)


def _flush(context: NodeContext, order: Flush) -> None:
    _make_room(context)
    for keyspace in order.keyspaces:
        with suppress(RestRefusedError):  # its snapshot will tell what is wrong with it
            context.rest.flush(keyspace)


def _take_snapshot(context: NodeContext, order: TakeSnapshot) -> Taken:
    _make_room(context)
    return LocalSnapshots(context.node, context.rest).take(order)


def _watch_snapshots(context: NodeContext, order: WatchSnapshots) -> None:
    LocalSnapshots(context.node, context.rest).watch(order.subject, order.tables)


def _adopt_snapshots(context: NodeContext, order: AdoptSnapshots) -> None:
    LocalSnapshots(context.node, context.rest).adopt(order.subject)


def _upload_snapshot(context: NodeContext, order: UploadSnapshot) -> Upload:
    rate, threads = context.settings.max_bytes_per_second, context.settings.parallel_transfers
    reading = TransferLimit(rate * _READS_PER_BYTE_SENT, context.stop_if_withdrawn)
    state = NodeState(context.node.state_directory)
    hashes = Fingerprints(state, context.repository.objects, reading, context.progress)
    tables, failures = _sound_tables(context, order, hashes)
    files = [file for table in tables.values() for file in table.files]

    sending = TransferLimit(rate, context.stop_if_withdrawn)
    uploader = Uploader(
        context.repository, order.attempt, context.host_id, sending, threads, context.progress
    )
    try:
        blobs = uploader.store(dict(pair for f in files for pair in f.sources(hashes[f])))
    except SourceChangedError:
        hashes.keep_only(())
        raise
    listed = {
        name: {file.name: tuple(blobs[piece] for piece in hashes[file]) for file in table.files}
        for name, table in tables.items()
    }
    return Upload(
        files=uploader.store_document(FileList(tables=listed)),
        table_bytes={name: sum(f.size for f in table.files) for name, table in tables.items()},
        bytes_sent=size_of(uploader.sent),
        encrypted_tables=tuple(name for name, table in tables.items() if table.is_encrypted),
        expiries={name: table.expiries for name, table in tables.items() if table.expiries},
        failed={name: error.cause for name, error in failures.items()},
    )


def _sound_tables(
    context: NodeContext, order: UploadSnapshot, hashes: Fingerprints
) -> tuple[dict[str, _Table], dict[str, MessinaError]]:
    """With their files hashed, and what is wrong with each other. Raises if none is sound."""
    snapshots, tables = LocalSnapshots(context.node, context.rest), {}
    failures = snapshots.require(order.attempt.backup, order.tag, order.tables)
    for table in order.tables:
        context.stop_if_withdrawn()
        try:
            tables[table.name.dotted] = _Table.read(context.node.data_directory, table, order.tag)
        except MessinaError as error:
            failures.setdefault(table.name.dotted, error)
    files = {name: table.files for name, table in tables.items() if name not in failures}
    if not order.is_partial:  # or the next whole backup would read the other tables again
        hashes.keep_only(file for table in files.values() for file in table)
    failures |= hashes.learn(files, context.settings.parallel_transfers)
    failures |= snapshots.require(order.attempt.backup, order.tag, order.tables)
    if failures and len(failures) == len(order.tables):
        raise next(iter(failures.values()))
    return {name: table for name, table in tables.items() if name not in failures}, failures


HANDLERS: Handlers = {
    SetBalancing: _set_balancing,
    Flush: _flush,
    TakeSnapshot: _take_snapshot,
    WatchSnapshots: _watch_snapshots,
    AdoptSnapshots: _adopt_snapshots,
    UploadSnapshot: _upload_snapshot,
}
