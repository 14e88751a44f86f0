"""The controller's cache. Anything in it can be made again, so it is safe to delete."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from messina.errors import MessinaError, UnavailableError
from messina.waiting import attempts

_LOCK_SECONDS = 1800


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "messina"


def once(entry: str, make: Callable[[Path], object]) -> Path:
    """Return the cached file or directory `entry`, calling `make(path)` if it is missing.

    It appears whole or not at all, and concurrent callers wait for the first one's result.
    """
    target = root() / entry
    if not target.exists():
        with _locked(target):
            if not target.exists():
                with tempfile.TemporaryDirectory(dir=target.parent, prefix=".part-") as scratch:
                    draft = Path(scratch, target.name)
                    make(draft)
                    draft.rename(target)
    return target


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = target.with_name(f".{target.name}.lock").open("w")
    except OSError as error:
        raise MessinaError(
            f"Cannot write to the cache in {root()}: {error.strerror}",
            "Point XDG_CACHE_HOME at a directory that you can write.",
        ) from error
    with lock:
        for _ in attempts(_LOCK_SECONDS):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield
            return
    raise UnavailableError(f"Another run is still writing {target}", "Let it end, and try again.")
