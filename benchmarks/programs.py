"""Measuring a program on this machine."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from messina.core.errors import MessinaError
from messina_lab.programs import tail

MESSINA = Path(sys.executable).with_name("messina")
STOPWATCH = Path(__file__).with_name("stopwatch.py")
LONGEST_SECONDS = 3600


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of its largest process."""


def measure(*command: object, env: Mapping[str, str] = {}) -> Run:
    done = subprocess.run(
        [sys.executable, "-IS", *map(str, (STOPWATCH, LONGEST_SECONDS, *command))],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        timeout=LONGEST_SECONDS + 30,
    )
    # Messina's status for a difference that it found.
    if done.returncode not in (0, int(command[0] == MESSINA)):
        raise MessinaError(f"{command[0]} failed:\n{tail(done.stdout + done.stderr)}")
    return Run(**json.loads(done.stdout))


def peak_megabytes(status: str) -> float:
    """From a running process's /proc/PID/status."""
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 10**6
