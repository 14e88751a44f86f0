"""Compiling the C files where they are first needed, so that one wheel serves every machine."""

import ctypes
import hashlib
import logging
import os
import platform
import subprocess
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

_SOURCES = ["cells.c", "compare.c"]
_FLAGS = ["-O2", "-std=gnu11", "-shared", "-fPIC"]
_COMPILE_SECONDS = 60

_log = logging.getLogger(__name__)


class Built(NamedTuple):
    kernel: ctypes.CDLL
    xxhash: ctypes.CDLL


def load() -> Built | None:
    """None where there is no C compiler or no libxxhash, or MESSINA_KERNEL is `python`."""
    return built if isinstance(built := _build(), Built) else None


def why_slow() -> str | None:
    """What makes comparisons fall back to Python here, unless that was asked for."""
    return built if isinstance(built := _build(), str) else None


@cache
def _build() -> Built | str | None:
    if os.environ.get("MESSINA_KERNEL") == "python":
        return None
    try:
        return Built(xxhash=ctypes.CDLL("libxxhash.so.0"), kernel=_load_kernel())
    except (OSError, subprocess.SubprocessError) as error:
        _log.info("Scanning in plain Python, as the compiled code cannot be built: %s", error)
        return f"the compiled code cannot be built: {error}"


def _load_kernel() -> ctypes.CDLL:
    source = b"".join((files(__package__) / name).read_bytes() for name in _SOURCES)
    name = f"kernel-{platform.machine()}-{hashlib.sha256(source).hexdigest()[:16]}.so"
    kept = _private_cache()
    if kept and (kept / name).exists():
        return ctypes.CDLL(str(kept / name))
    with tempfile.TemporaryDirectory(dir=kept) as scratch:
        built = Path(scratch, name)
        command = ["cc", *_FLAGS, "-o", str(built), "-x", "c", "-"]
        subprocess.run(
            command, input=source, capture_output=True, check=True, timeout=_COMPILE_SECONDS
        )
        return ctypes.CDLL(str(built.replace(kept / name) if kept else built))


def _private_cache() -> Path | None:
    """Code is loaded from it, so it must be one that no other user can write to."""
    try:
        root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        (path := root / "messina-kernel").mkdir(mode=0o700, parents=True, exist_ok=True)
        found = [path.lstat(), root.stat()]
    except (OSError, RuntimeError):
        return None
    is_private = all(s.st_uid == os.geteuid() and not s.st_mode & 0o022 for s in found)
    return path if is_private and os.access(path, os.W_OK) else None
