"""A store in a directory, such as a mount that every node shares."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from messina.clients.s3.store import (
    CHUNK_BYTES,
    DEFAULT_PUT,
    Content,
    ListedObject,
    MissingObjectError,
    PutOptions,
    Versioned,
)
from messina.core.errors import MessinaError
from messina.core.files import locked, replace_file

_LOCK_SECONDS = 30
_ABANDONED_SECONDS = 600
_FSTAB = Path("/etc/fstab")


class DirectoryStore:
    """Names that start with a dot are its own: the lock, and files still being written."""

    def __init__(self, mount: Path, prefix: str) -> None:
        self._mount = mount
        self._prefix = prefix
        self._root = mount / prefix
        self._mount_point = _expected_mount(mount)

    def url(self, key: str) -> str:
        return f"{self._root}/{key}"

    def within(self, folder: str) -> "DirectoryStore":
        return DirectoryStore(self._mount, f"{self._prefix}/{folder}")

    def put(self, key: str, content: Content, put_options: PutOptions = DEFAULT_PUT) -> None:
        with self._translated_errors():
            replace_file(self._root / key, content.source())

    def put_if(
        self, key: str, body: bytes, version: str | None, put_options: PutOptions = DEFAULT_PUT
    ) -> str | None:
        with self._translated_errors(), locked(self._mount / ".lock", _LOCK_SECONDS):
            found = self.get(key)
            if (found.version if found else None) != version:
                return None
            replace_file(self._root / key, [body])
            return _version(body)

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

    def entries(self, folder: str) -> Iterator[ListedObject]:
        return self.entries_beginning(f"{folder}/")

    def entries_beginning(self, prefix: str) -> Iterator[ListedObject]:
        folder, _, name = prefix.rpartition("/")
        with self._translated_errors():
            for path, status in _files_below(self._root / folder, name):
                if not path.name.startswith("."):
                    yield ListedObject(str(path.relative_to(self._root)), status.st_size)

    def folders(self, folder: str) -> list[str]:
        with self._translated_errors(), suppress(FileNotFoundError):
            return sorted(path.name for path in (self._root / folder).iterdir() if path.is_dir())
        return []

    def delete(self, key: str) -> None:
        with self._translated_errors():
            (self._root / key).unlink(missing_ok=True)

    def delete_many(self, keys: Sequence[str]) -> None:
        for key in keys:
            self.delete(key)

    def tidy(self) -> int:
        with self._translated_errors():
            for path, status in _files_below(self._root):
                if path.name.startswith(".") and status.st_mtime < time.time() - _ABANDONED_SECONDS:
                    path.unlink(missing_ok=True)
        return 0

    def extend_lock(self, key: str, until: datetime) -> None:
        raise MessinaError(f"{self._mount} cannot lock files", "Use a bucket with Object Lock.")

    def thaw(self, key: str) -> bool:
        return True

    def check_room(self, size: int) -> None:
        with self._translated_errors():
            free = shutil.disk_usage(self._mount).free
        if free < size:
            raise MessinaError(
                f"{self._mount} has {free:,} bytes free, and the backup needs {size:,}",
                "Add space, or keep fewer backups and run `messina backup prune`.",
            )

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            # Creating it would put backups on the local disk whenever the mount is absent.
            self._mount.stat()
            if self._mount_point and not self._mount_point.is_mount():
                raise MessinaError(
                    f"{self._mount_point} is not mounted",
                    "Mount the repository's file system on this host.",
                )
            yield
        except OSError as error:
            raise MessinaError(
                f"Cannot use the repository in {self._mount}: {error.strerror}",
                "Check that the directory exists, is writable and has free space.",
            ) from error


def _files_below(directory: Path, beginning: str = "") -> Iterator[tuple[Path, os.stat_result]]:
    """Unlike a glob, it fails on a folder that it cannot read: prune must see every manifest."""
    with suppress(FileNotFoundError):
        entries = [e for e in os.scandir(directory) if e.name.startswith(beginning)]
        for entry in sorted(entries, key=lambda e: e.name + "/" * e.is_dir()):  # as their keys sort
            if entry.is_dir():
                yield from _files_below(Path(entry.path))
            else:
                with suppress(FileNotFoundError):
                    yield Path(entry.path), entry.stat()


def _version(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def _expected_mount(directory: Path) -> Path | None:
    """The mount point of the file system that fstab gives the directory."""
    points = []
    with suppress(OSError):
        for line in _FSTAB.read_text(errors="replace").splitlines():
            fields = line.split()
            # A bind mount can look the same whether it is mounted or not.
            if len(fields) > 3 and line.lstrip()[0] != "#" and "bind" not in fields[3]:
                points.append(Path(re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), fields[1])))
    return max(filter(directory.resolve().is_relative_to, points), default=None)
