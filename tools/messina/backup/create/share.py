"""A node's share of a backup."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.cluster.worker import Handlers, NodeContext
from messina.backup.create import disk
from messina.backup.create.expiry import expiry_spans
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.orders import (
    AdoptSnapshots,
    Flush,
    SetBalancing,
    TakeSnapshot,
    UploadSnapshot,
    WatchSnapshots,
)
from messina.backup.create.sstables import (
    is_encrypted,
    list_components,
    read_pieces,
    snapshot_stamp,
)
from messina.backup.repository.manifest import (
    FileList,
    Fingerprint,
    LocalSnapshot,
    Span,
    Upload,
    size_of,
)
from messina.backup.repository.objects import Objects, SourceChangedError
from messina.backup.repository.transfers import TransferLimit, in_parallel, read_file
from messina.backup.repository.uploader import Uploader
from messina.clients.s3.store import Source
from messina.core.errors import MessinaError
from messina.core.files import replace_file

_READS_PER_BYTE_SENT = 4
"""Hashing competes with ScyllaDB for the disk, so it has a limit too."""
_PIECE_BYTES = 128 << 20
"""What an interrupted upload can lose, for each transfer."""

_Pieces = tuple[Fingerprint, ...]


class _Fingerprints:
    """A JSON line for each file. A line that is lost or torn only costs another read."""

    def __init__(self, state: NodeState, objects: Objects, limit: TransferLimit) -> None:
        self._objects = objects
        self._limit = limit
        self._writing = threading.Lock()
        # Hashes depend on the repository's key, and so does that of nothing.
        self._path = state.file(f"fingerprints-{objects.identify(()).hash[:16]}.jsonl")

    def of(self, paths: Sequence[Path], threads: int) -> dict[Path, _Pieces]:
        known = dict(self._remembered())
        identities = {path: _identity(path) for path in paths}
        found = {
            path: known[identity]
            for path, identity in identities.items()
            if identity in known and size_of(known[identity]) == path.stat().st_size
        }
        if len(found) != len(known):
            replace_file(self._path, (_line(identities[path], found[path]) for path in found))
        unread = sorted(set(paths) - found.keys(), key=lambda path: -path.stat().st_size)
        read = in_parallel(lambda path: self._read(path, identities[path]), unread, threads)
        return found | dict(zip(unread, read, strict=True))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _read(self, path: Path, identity: str) -> _Pieces:
        pieces = tuple(
            self._objects.identify(self._limit.applied_to(chunks))
            for chunks in read_pieces(path, _PIECE_BYTES)
        )
        with self._writing, self._path.open("ab") as file:
            file.write(_line(identity, pieces))
        return pieces

    def _remembered(self) -> Iterator[tuple[str, _Pieces]]:
        with self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    identity, pieces = json.loads(line)
                    yield identity, tuple(Fingerprint(hash=h, size=size) for h, size in pieces)


def _identity(path: Path) -> str:
    """Names come back with other bytes. A snapshot's hard link keeps the inode and its time."""
    found = path.stat()
    return f"{path.name} {found.st_ino} {found.st_size} {found.st_mtime_ns}"


def _line(identity: str, pieces: _Pieces) -> bytes:
    return b"\n" + json.dumps([identity, [(piece.hash, piece.size) for piece in pieces]]).encode()


def _set_balancing(context: NodeContext, order: SetBalancing) -> None:
    context.rest.set_balancing(enabled=order.enabled)


def _flush(context: NodeContext, order: Flush) -> None:
    disk.require_room(context.node)
    for keyspace in order.keyspaces:
        context.rest.flush(keyspace)


def _take_snapshot(context: NodeContext, order: TakeSnapshot) -> LocalSnapshot:
    try:
        disk.require_room(context.node)
    except MessinaError:
        with suppress(MessinaError, OSError):
            disk.free_space(context.node, context.rest, context.repository)
        disk.require_room(context.node)
    return LocalSnapshots(context.node, context.rest).take(order)


def _watch_snapshots(context: NodeContext, order: WatchSnapshots) -> None:
    LocalSnapshots(context.node, context.rest).watch(order.subject, order.tables)


def _adopt_snapshots(context: NodeContext, order: AdoptSnapshots) -> None:
    LocalSnapshots(context.node, context.rest).adopt(order.subject)


def _upload_snapshot(context: NodeContext, order: UploadSnapshot) -> Upload:
    snapshots = LocalSnapshots(context.node, context.rest)
    snapshots.require(order.attempt.backup, order.tag)
    components = {
        table.name.dotted: list_components(context.node.data_directory, table, order.tag)
        for table in order.tables
    }
    rate, threads = context.settings.max_bytes_per_second, context.settings.parallel_transfers
    reading = TransferLimit(rate * _READS_PER_BYTE_SENT, context.stop_if_withdrawn)
    memory = _Fingerprints(
        NodeState(context.node.state_directory), context.repository.objects, reading
    )
    pieces = memory.of([path for paths in components.values() for path in paths], threads)
    expiries = _expiries(context.node.data_directory, order, components)
    snapshots.require(order.attempt.backup, order.tag)

    sending = TransferLimit(rate, context.stop_if_withdrawn)
    uploader = Uploader(context.repository, order.attempt, context.host_id, sending, threads)
    try:
        blobs = uploader.store(_sources(pieces))
    except SourceChangedError:
        memory.forget()
        raise
    tables = {
        name: {path.name: tuple(blobs[piece] for piece in pieces[path]) for path in paths}
        for name, paths in components.items()
    }
    return Upload(
        files=uploader.store_document(FileList(tables=tables)),
        table_bytes={name: sum(map(size_of, files.values())) for name, files in tables.items()},
        bytes_sent=size_of(uploader.sent),
        encrypted_tables=tuple(
            n for n, paths in components.items() if any(map(is_encrypted, paths))
        ),
        expiries=expiries,
    )


def _expiries(
    data_directory: Path, order: UploadSnapshot, components: dict[str, list[Path]]
) -> dict[str, tuple[Span, ...]]:
    found = {}
    for table in order.tables:
        taken = snapshot_stamp(data_directory / table.directory, order.tag) or 0
        if spans := expiry_spans(components[table.name.dotted], since=taken // 10**9):
            found[table.name.dotted] = spans
    return found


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
