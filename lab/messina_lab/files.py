"""Writing and locking the lab's files, so that a crash leaves none half done."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from messina.cli.common import note
from messina.core.errors import MessinaError
from messina.core.files import replace_file
from messina.core.waiting import attempts

_LOCK_SECONDS = 1800


def write(path: Path, text: str, mode: int = 0o644) -> bool:
    """Replace a file in one step. Return whether its content changed."""
    if path.exists() and path.read_text() == text:
        return False
    replace_file(path, [text.encode()], mode)
    return True


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Create a directory and keep other commands out of it. The lock ends with the process."""
    for attempt, _ in enumerate(attempts(_LOCK_SECONDS)):
        directory.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            if _take(descriptor, directory):
                yield
                return
        finally:
            os.close(descriptor)
        if attempt == 5:
            note(f"Waiting for another messina-lab command, which holds {directory}")
    raise MessinaError(f"Another messina-lab command still holds {directory}", "Stop it first.")


def _take(descriptor: int, directory: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have been `down`, which removes the directory.
        return os.path.samestat(os.fstat(descriptor), directory.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
