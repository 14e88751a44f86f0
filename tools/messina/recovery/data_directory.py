"""Emptying a server's data directory, and keeping its files as the way back."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from messina.core.errors import MessinaError
from messina.core.programs import run_program

SET_ASIDE_DAYS = 14
"""Then they go, since they hold rows that may have been erased. The postgres role has it too."""
_MOVE_SECONDS = 24 * 3600


def size_of(directory: Path, *, without: str = "") -> int:
    size = 0
    for folder, inside, files in os.walk(directory):
        inside[:] = [name for name in inside if name != without]
        for name in files:
            with suppress(OSError):  # a running server has removed it
                size += Path(folder, name).stat().st_size
    return size


def require_room(directory: Path, incoming: int) -> None:
    """For the old files beside the directory, and `incoming` bytes in it."""
    beside = next(parent for parent in directory.parents if parent.exists())
    is_mounted = directory.exists() and directory.stat().st_dev != beside.stat().st_dev
    needed = size_of(directory) if is_mounted else incoming
    if needed > (free := shutil.disk_usage(beside).free):
        raise MessinaError(
            f"Keeping the files of {directory} needs {needed:,} bytes in {beside}, which has"
            f" {free:,} free",
            "Stop the server, move its files to another disk, and run this again.",
        )


def _content(directory: Path) -> list[str]:
    """Not the directory itself, which has its owner and may be a mount point."""
    return [str(entry) for entry in directory.glob("*") if entry.name != "lost+found"]


def delete_content(directory: Path) -> None:
    if entries := _content(directory):
        run_program("rm", "-rf", "--", *entries, seconds=_MOVE_SECONDS)


def move_content(directory: Path, into: Path) -> None:
    if entries := _content(directory):
        into.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Unlike shutil, mv keeps the owners when it must copy.
        options = ("--backup=numbered", f"--target-directory={into}")
        run_program("mv", *options, "--", *entries, seconds=_MOVE_SECONDS)
