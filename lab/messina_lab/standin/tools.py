"""Run the programs that build the stand-in."""

import subprocess
from pathlib import Path

from messina.core.errors import MessinaError

_SECONDS = 600


def run(*command: str | Path, cwd: Path | None = None) -> bytes:
    """Return the command's standard output."""
    program = command[0]
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, timeout=_SECONDS, check=False)
    except FileNotFoundError as error:
        raise MessinaError(
            f"Building the stand-in needs {program}", "Run `messina-lab up`, which installs it."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise MessinaError(
            f"{program} did not finish within {_SECONDS} s", "Try again on a quieter machine."
        ) from error
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise MessinaError(f"{program} failed:\n{output}", "Correct that, and build again.")
    return done.stdout
