"""Running this machine's programs."""

import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from messina.core.errors import MessinaError

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def run(*command: str | Path, timeout: float = 60, env: Mapping[str, str] | None = None) -> str:
    """Return what a command prints, or raise with the end of its complaint."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env={**os.environ, "PATH": SYSTEM_PATH, "LC_ALL": "C.UTF-8", **(env or {})},
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MessinaError(f"Cannot run {words[0]}: {error}") from error
    if done.returncode:
        raise MessinaError(f"`{shlex.join(words)}` failed:\n{tail(done.stderr or done.stdout)}")
    return done.stdout


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except MessinaError:
        return False
    return True


def tail(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-15:])
