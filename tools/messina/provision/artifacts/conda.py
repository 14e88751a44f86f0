"""What py-rattler knows about conda packages.

It can crash while the interpreter exits, so it runs in a child that leaves without cleaning up.
"""

import subprocess
import sys
from pathlib import Path

from messina.core.errors import MessinaError

_SECONDS = 300


def channel_url() -> str:
    return _run("print(rattler.Channel('conda-forge').base_url, flush=True)").strip()


def unpack(package: Path, directory: Path) -> None:
    """Extract a `.conda` or `.tar.bz2` package, without its dependencies."""
    function = "extract" if package.suffix == ".conda" else "extract_tar_bz2"
    _run(f"rattler.package_streaming.{function}(*sys.argv[1:])", str(package), str(directory))


def _run(statement: str, *arguments: str) -> str:
    program = f"import os, sys, rattler.package_streaming; {statement}; os._exit(0)"
    hint = "Check that the Python package py-rattler is installed and the disk is not full."
    try:
        done = subprocess.run(
            [sys.executable, "-c", program, *arguments],
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise MessinaError(f"py-rattler did not finish in {_SECONDS} s", hint) from None
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise MessinaError(f"py-rattler failed: {reason}", hint)
    return done.stdout
