"""A store in a directory, such as a mount that every node shares."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from messina.errors import MessinaError
from messina.s3.store import CHUNK_BYTES, MissingObjectError, Versioned
from messina.waiting import attempts

_LOCK_SECONDS = 30


class DirectoryStore:
    """Names that start with a dot are its own: the lock, and files still being written."""

    def __init__(self, mount: Path, prefix: str = "") -> None:
        self._mount = mount
        self._root = mount / prefix

    def url(self, key: str) -> str:
        return str(self._root / key)

    def put(self, key: str, body: bytes) -> None:
        self.put_stream(key, [body], len(body))

    def put_if(self, key: str, body: bytes, version: str | None) -> str | None:
        with self._translated_errors(), self._locked():
            found = self.get(key)
            if (found.version if found else None) != version:
                return None
            self.put(key, body)
            return _version(body)

    def put_stream(self, key: str, chunks: Iterable[bytes], size: int) -> None:
        path = self._root / key
        with self._translated_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".")
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.writelines(chunks)
                    file.flush()
                    os.fsync(descriptor)
                Path(partial).replace(path)
            finally:
                Path(partial).unlink(missing_ok=True)
            _sync_directory(path.parent)

    def get(self, key: str) -> Versioned | None:
        try:
            body = b"".join(self.stream(key))
        except MissingObjectError:
            return None
        return Versioned(body, _version(body))

    def stream(self, key: str) -> Iterator[bytes]:
        with self._translated_errors():
            try:
                with (self._root / key).open("rb") as file:
                    while chunk := file.read(CHUNK_BYTES):
                        yield chunk
            except FileNotFoundError:
                raise MissingObjectError(f"{self.url(key)} is missing") from None

    def size(self, key: str) -> int | None:
        with self._translated_errors():
            try:
                return (self._root / key).stat().st_size
            except FileNotFoundError:
                return None

    def keys(self, folder: str) -> Iterator[str]:
        with self._translated_errors():
            paths = [path for path in (self._root / folder).rglob("[!.]*") if path.is_file()]
        return iter(sorted(str(path.relative_to(self._root)) for path in paths))

    def delete(self, key: str) -> None:
        with self._translated_errors():
            (self._root / key).unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with (self._mount / ".lock").open("a") as lock:
            for _ in attempts(_LOCK_SECONDS, 0.01):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield
                return
            raise MessinaError(f"{lock.name} stays locked", "End the process that holds it.")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            # Creating it would put backups on the local disk whenever the mount is absent.
            self._mount.stat()
            yield
        except OSError as error:
            raise MessinaError(
                f"Cannot use the repository in {self._mount}: {error.strerror}",
                "Check that the directory exists, is writable and has free space.",
            ) from error


def _version(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
