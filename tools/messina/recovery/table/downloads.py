"""A node's verified copies of the files that a restore will load."""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from messina.backup.repository.manifest import Blob, Pieces, size_of
from messina.backup.repository.objects import Objects
from messina.backup.repository.transfers import in_parallel, persistently, read_file
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError

_OUR_FILES = "*.object"


class _Slot(NamedTuple):
    """Where in which file an object belongs."""

    path: Path
    start: int
    blob: Blob


class Staging:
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
    ) -> None:
        """Download the pieces that an earlier attempt has not left here intact."""

        def is_intact(slot: _Slot) -> bool:
            held = read_file(slot.path, slot.start, slot.blob.size)
            return slot.path.exists() and objects.identify(held) == slot.blob.fingerprint

        @persistently
        def download(slot: _Slot) -> None:
            with os.fdopen(os.open(slot.path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(slot.start)
                for chunk in objects.read(slot.blob):
                    checkpoint()
                    file.write(chunk)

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
