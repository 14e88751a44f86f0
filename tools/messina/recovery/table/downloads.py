"""A backup's files in a node's staging directory, each checked by its hash."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from threading import Event as Flag
from typing import NamedTuple

from messina.backup.cluster.worker import NodeContext
from messina.backup.repository.manifest import Blob, Pieces, size_of
from messina.backup.repository.objects import Objects
from messina.backup.repository.progress import Progress
from messina.backup.repository.transfers import in_parallel, read_file
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.core.retry import retried
from messina.recovery.table.batches import Batch

_OUR_FILES = "*.object"
_TURNS = ("even", "odd")


class _Slot(NamedTuple):
    """Where in which file an object belongs."""

    path: Path
    start: int
    blob: Blob


class Downloads:
    def __init__(self, node: NodeSettings, folder: str = "") -> None:
        self._directory = node.staging_directory / folder

    def path(self, pieces: Pieces) -> Path:
        """The file is whole only once `fill` has returned."""
        name = hashlib.sha256("".join(piece.hash for piece in pieces).encode()).hexdigest()
        return self._directory / f"{name}.object"

    def paths(self, batch: Batch) -> dict[str, Path]:
        return {name: self.path(pieces) for name, pieces in batch.files.items()}

    def fill(
        self,
        files: Collection[Pieces],
        objects: Objects,
        checkpoint: Callable[[], None],
        threads: int = 4,
        progress: Progress | None = None,
    ) -> None:
        """Download the pieces that an earlier attempt has not left here intact."""

        def is_intact(slot: _Slot) -> bool:
            held = read_file(slot.path, slot.start, slot.blob.size)
            return slot.path.exists() and objects.identify(held) == slot.blob.fingerprint

        @retried
        def download(slot: _Slot) -> None:
            with os.fdopen(os.open(slot.path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(slot.start)
                for chunk in objects.read(slot.blob):
                    checkpoint()
                    file.write(chunk)
            counted.advance(slot.blob.size)

        counted = progress or Progress()
        self._directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.discard(keep=files)
        by_path = {self.path(pieces): pieces for pieces in files}
        slots = [
            _Slot(path, end - blob.size, blob)
            for path, pieces in by_path.items()
            for blob, end in zip(pieces, accumulate(p.size for p in pieces), strict=True)
        ]
        intact = in_parallel(is_intact, slots, threads)
        wanted = [slot for slot, is_there in zip(slots, intact, strict=True) if not is_there]
        counted.expect(size_of(slot.blob for slot in wanted))
        in_parallel(download, wanted, threads)
        for path, pieces in by_path.items():
            os.truncate(path, size_of(pieces))

    def discard(self, keep: Iterable[Pieces] = ()) -> None:
        for path in set(self._directory.glob(_OUR_FILES)) - set(map(self.path, keep)):
            path.unlink()


def staged_bytes(node: NodeSettings) -> int:
    directories = (node.staging_directory / folder for folder in ("", *_TURNS))
    # By their blocks, since a file that was cut short may have holes.
    return sum(path.stat().st_blocks * 512 for d in directories for path in d.glob(_OUR_FILES))


def discard_batches(node: NodeSettings) -> None:
    for folder in _TURNS:
        Downloads(node, folder).discard()


def one_ahead(
    context: NodeContext, objects: Objects, batches: Sequence[Batch]
) -> Iterator[dict[str, Path]]:
    """Yield each batch's files, and download the next while the caller has those."""
    ended = Flag()

    def checkpoint() -> None:
        context.stop_if_withdrawn()
        if ended.is_set():
            raise MessinaError("The load has ended")

    def download(number: int) -> Downloads:
        place, batch = Downloads(context.node, _TURNS[number % 2]), batches[number]
        place.fill(batch.files.values(), objects, checkpoint, context.settings.parallel_transfers)
        return place

    try:
        with ThreadPoolExecutor(1) as pool:
            try:
                coming = [pool.submit(download, 0)] if batches else []
                for number, batch in enumerate(batches):
                    place = coming.pop().result()
                    if number + 1 < len(batches):
                        coming.append(pool.submit(download, number + 1))
                    yield place.paths(batch)
                    place.discard()
            finally:
                ended.set()
    finally:
        discard_batches(context.node)
