"""Running another program, with a deadline."""

import shlex
import subprocess

from messina.core.errors import MessinaError

_SHOWN_CHARACTERS = 1000


def run_program(*words: str, seconds: float, check: bool = True) -> str:
    """Return what it printed. Errors quote the words, so pass no secret."""
    try:
        done = subprocess.run(
            words, capture_output=True, errors="replace", timeout=seconds, cwd="/", check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MessinaError(f"`{shlex.join(words)}` did not finish: {error}") from error
    if check and done.returncode:
        said = (done.stderr or done.stdout).strip()[-_SHOWN_CHARACTERS:]
        raise MessinaError(f"`{shlex.join(words)}` failed: {said}")
    return done.stdout.strip()
