"""The files that a snapshot is stored as, and their hashes, which a node works out only once."""

import hashlib
import json
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.create.sstables import is_data, prefix_of, read_pieces
from messina.backup.repository import bundles
from messina.backup.repository.manifest import Fingerprint, size_of
from messina.backup.repository.objects import Objects, SourceChangedError
from messina.backup.repository.progress import Progress
from messina.backup.repository.transfers import TransferLimit, in_parallel, read_file
from messina.clients.s3.store import Source
from messina.core.errors import DataError
from messina.core.files import replace_file

_PIECE_BYTES = 128 << 20
"""What an interrupted upload can lose, for each transfer."""
_SMALL_BYTES = 1 << 20
"""A bundle is made in memory, of some ten components."""

Pieces = tuple[Fingerprint, ...]


@dataclass(frozen=True, slots=True)
class StoredFile:
    """A component, or the bundle of an SSTable's small ones."""

    name: str
    directory: Path
    components: tuple[str, ...]
    size: int
    """Of its components."""
    identity: str
    """Names come back with other bytes. A snapshot's hard link keeps the inode and its time."""

    def pieces(self) -> Iterator[Iterable[bytes]]:
        if bundles.is_bundle(self.name):
            return iter([self._read(0, 0)])
        return read_pieces(self.directory / self.name, _PIECE_BYTES)

    def sources(self, pieces: Pieces) -> Iterator[tuple[Fingerprint, Source]]:
        start = 0
        for piece in pieces:
            yield piece, partial(self._read_again, start, piece.size)
            start += piece.size

    def _read(self, start: int, size: int) -> Iterable[bytes]:
        if bundles.is_bundle(self.name):
            return [bundles.pack(self.directory / name for name in self.components)]
        return read_file(self.directory / self.name, start, size)

    def _read_again(self, start: int, size: int) -> Iterator[bytes]:
        try:
            yield from self._read(start, size)
        except OSError as error:  # which the store would take for its own
            cause = f"{self.directory / self.name} can no longer be read: {error.strerror}"
            raise SourceChangedError(cause, "Check that node's disk.") from error


def stored_files(components: Sequence[Path]) -> list[StoredFile]:
    """Of one directory's components, in which those of an SSTable are next to each other."""
    files: list[StoredFile] = []
    directory = components[0].parent if components else Path()
    for prefix, paths in groupby(components, lambda path: prefix_of(path.name)):
        small: list[StoredFile] = []
        for path in paths:
            found = path.stat()
            identity = f"{path.name} {found.st_ino} {found.st_size} {found.st_mtime_ns}"
            file = StoredFile(path.name, directory, (path.name,), found.st_size, identity)
            is_small = file.size <= _SMALL_BYTES and not is_data(path)
            (small if is_small else files).append(file)
        if small:
            identity = hashlib.sha256("/".join(f.identity for f in small).encode()).hexdigest()
            names, size = tuple(f.name for f in small), sum(f.size for f in small)
            files.append(StoredFile(prefix + bundles.SUFFIX, directory, names, size, identity))
    return files


class Fingerprints:
    """A JSON line for each file. A line that is lost or torn only costs another read."""

    def __init__(
        self, state: NodeState, objects: Objects, limit: TransferLimit, progress: Progress
    ) -> None:
        self._objects = objects
        self._limit = limit
        self._progress = progress
        self._writing = threading.Lock()
        # Hashes depend on the repository's key, and so does that of nothing.
        self._path = state.file(f"fingerprints-{objects.identify(()).hash[:16]}.jsonl")
        self._known = dict(self._remembered())

    def __getitem__(self, file: StoredFile) -> Pieces:
        return self._known[file.identity]

    def learn(
        self, tables: Mapping[str, Collection[StoredFile]], threads: int
    ) -> dict[str, DataError]:
        """Read the files that are new. Return what is wrong with each table that has a bad one."""
        failures: dict[str, DataError] = {}

        def read(table_and_file: tuple[str, StoredFile]) -> None:
            table, file = table_and_file
            try:
                if table in failures:
                    self._progress.advance(file.size)
                else:
                    self._read(file)
            except DataError as error:
                failures[table] = error

        unread = [(t, file) for t, files in tables.items() for file in files if self._is_new(file)]
        self._progress.expect(sum(file.size for _, file in unread))
        in_parallel(read, sorted(unread, key=lambda pair: -pair[1].size), threads)
        return failures

    def keep_only(self, files: Iterable[StoredFile]) -> None:
        kept = {file.identity for file in files} & self._known.keys()
        if len(kept) != len(self._known):
            self._known = {identity: self._known[identity] for identity in kept}
            replace_file(self._path, (_line(*entry) for entry in self._known.items()))

    def _is_new(self, file: StoredFile) -> bool:
        pieces = self._known.get(file.identity)
        return not (pieces and (bundles.is_bundle(file.name) or size_of(pieces) == file.size))

    def _read(self, file: StoredFile) -> None:
        def hashed(chunks: Iterable[bytes]) -> Fingerprint:
            return self._objects.identify(self._limit.applied_to(chunks))

        try:
            if bundles.is_bundle(file.name):
                pieces = tuple(map(hashed, file.pieces()))
                self._progress.advance(file.size)
            else:
                pieces = tuple(hashed(self._progress.counting(piece)) for piece in file.pieces())
        except OSError as error:
            cause = f"Cannot read {file.directory / file.name}: {error.strerror}"
            raise DataError(cause, "Check that node's disk.") from error
        with self._writing, self._path.open("ab") as memory:
            memory.write(_line(file.identity, pieces))
            self._known[file.identity] = pieces

    def _remembered(self) -> Iterator[tuple[str, Pieces]]:
        with self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    identity, pieces = json.loads(line)
                    yield str(identity), tuple(Fingerprint(hash=h, size=n) for h, n in pieces)


def _line(identity: str, pieces: Pieces) -> bytes:
    return b"\n" + json.dumps([identity, [(piece.hash, piece.size) for piece in pieces]]).encode()
