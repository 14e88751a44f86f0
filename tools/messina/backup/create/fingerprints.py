"""The hashes of a node's files, remembered so that an unchanged file is read only once."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from messina.backup.cluster.node_state import NodeState
from messina.backup.create.sstables import read_pieces
from messina.backup.repository.manifest import Fingerprint, size_of
from messina.backup.repository.objects import Objects
from messina.backup.repository.transfers import Pace, in_parallel
from messina.core.files import replace_file

PIECE_BYTES = 128 << 20
"""What an interrupted upload can lose, for each transfer."""

_Pieces = tuple[Fingerprint, ...]


class Fingerprints:
    """A JSON line for each file. A line that is lost or torn only costs another read."""

    def __init__(self, state: NodeState, objects: Objects, pace: Pace) -> None:
        self._objects = objects
        self._pace = pace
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
            self._objects.identify(self._pace.applied_to(chunks))
            for chunks in read_pieces(path, PIECE_BYTES)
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
