"""Local files that several processes share, or that must survive a crash."""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from messina.core.errors import MessinaError
from messina.core.waiting import attempts


def replace_file(path: Path, chunks: Iterable[bytes], mode: int = 0o600, group: int = -1) -> None:
    """Readers see the old content or the new. Meanwhile the new has a name with a dot first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            if group >= 0:
                os.fchown(descriptor, -1, group)
            os.fchmod(descriptor, mode)
            file.writelines(chunks)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


@contextmanager
def lock_if_free(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Yield whether the lock was had within `seconds`. It ends with the block, or the process."""
    with path.open("a") as lock:
        for _ in attempts(seconds, 0.01):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield True
            return
        yield False


@contextmanager
def locked(path: Path, seconds: float) -> Iterator[None]:
    with lock_if_free(path, seconds) as is_ours:
        if not is_ours:
            raise MessinaError(
                f"{path} stays locked", "End the process that holds the lock on that file."
            )
        yield


@contextmanager
def open_report(path: Path, mode: str = "w") -> Iterator[IO[str]]:
    def privately(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600)  # it holds rows' values

    try:
        with open(path, mode, encoding="utf-8", newline="", opener=privately) as file:
            if path.is_file():
                os.fchmod(file.fileno(), 0o600)
            yield file
    except OSError as error:
        raise MessinaError(
            f"Cannot write the report {path}: {error.strerror}", "Name another file."
        ) from error


def check_report_is_writable(path: Path) -> None:
    """Before a long run. An earlier report stays until the new one is ready."""
    with open_report(path, "a"):
        pass
