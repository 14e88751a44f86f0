"""The controller's cache. Anything in it can be made again, so it is safe to delete."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from messina.core.errors import MessinaError
from messina.core.files import locked

_LOCK_SECONDS = 1800


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "messina"


def once(entry: str, make: Callable[[Path], object]) -> Path:
    """Return the cached file or directory `entry`, calling `make(path)` if it is missing.

    It appears whole or not at all, and concurrent callers wait for the first one's result.
    """
    target = root() / entry
    if not target.exists():
        with locked(_lock_file(target), _LOCK_SECONDS):
            if not target.exists():
                with tempfile.TemporaryDirectory(dir=target.parent, prefix=".part-") as scratch:
                    draft = Path(scratch, target.name)
                    make(draft)
                    draft.rename(target)
    return target


def _lock_file(target: Path) -> Path:
    lock = target.with_name(f".{target.name}.lock")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock.touch()
    except OSError as error:
        raise MessinaError(
            f"Cannot write to the cache in {root()}: {error.strerror}",
            "Point XDG_CACHE_HOME at a directory that you can write.",
        ) from error
    return lock
