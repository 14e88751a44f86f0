"""A node's verified copies of the files that a restore will load."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from messina.config.backup import NodeSettings
from messina.errors import MessinaError, UnavailableError
from messina.repository.manifest import Blob
from messina.repository.objects import Objects, in_parallel, read_file

_OUR_FILES = "*.object*"


class Staging:
    def __init__(self, node: NodeSettings, objects: Objects) -> None:
        self._node = node
        self._objects = objects

    def path(self, blob: Blob) -> Path:
        return self._node.staging_directory / f"{blob.hash}.object"

    def fill(self, blobs: set[Blob], checkpoint: Callable[[], None]) -> None:
        """Download what an earlier attempt has not left here intact."""
        self._node.staging_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.discard(keep=blobs)
        intact = in_parallel(self._is_intact, blobs)
        wanted = [blob for blob, is_intact in zip(blobs, intact, strict=True) if not is_intact]
        self._check_space(sum(b.size for b in wanted), sum(b.size for b in blobs))
        in_parallel(lambda blob: self._download(blob, checkpoint), wanted)

    def discard(self, keep: Iterable[Blob] = ()) -> None:
        for path in set(self._node.staging_directory.glob(_OUR_FILES)) - set(map(self.path, keep)):
            path.unlink()

    def _is_intact(self, blob: Blob) -> bool:
        path = self.path(blob)
        return path.exists() and self._objects.identify(read_file(path)) == blob

    # boto3 retries a request, but not a body that breaks off.
    @retry(
        retry=retry_if_exception_type(UnavailableError),
        stop=stop_after_attempt(3),
        wait=wait_exponential(),
        reraise=True,
    )
    def _download(self, blob: Blob, checkpoint: Callable[[], None]) -> None:
        partial = self.path(blob).with_suffix(".object-partial")
        try:
            with partial.open("wb") as file:
                for chunk in self._objects.read(blob):
                    checkpoint()
                    file.write(chunk)
            partial.replace(self.path(blob))
        finally:
            partial.unlink(missing_ok=True)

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
