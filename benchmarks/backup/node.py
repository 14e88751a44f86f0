"""The host on which both tools run."""

import json
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.labs import NODE
from benchmarks.programs import STOPWATCH, Run
from messina.core.errors import MessinaError
from messina_lab import hosts
from messina_lab.programs import tail
from messina_lab.state import Lab

DIRECTORY = "/opt/messina-bench"
NODETOOL = f"{DIRECTORY}/nodetool"

_STOPWATCH = f"{DIRECTORY}/stopwatch"
_SECONDS = 900


class Node:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.address = lab.address(lab.host(NODE))
        self._enter = [*hosts.entry_command(lab, lab.host(NODE)), "AWS_EC2_METADATA_DISABLED=true"]
        self.write(NODETOOL, Path(__file__).with_name("nodetool.py").read_text(), mode="0700")
        self.write(_STOPWATCH, STOPWATCH.read_text())

    def run(self, *command: str, stdin: bytes = b"", seconds: float = _SECONDS) -> str:
        # The deadline is kept on the host, where killing nsenter would leave the command running.
        words = [*self._enter, "timeout", "--verbose", "--kill-after=10", str(seconds), *command]
        done = subprocess.run(words, input=stdin, capture_output=True, timeout=seconds + 30)
        if done.returncode:
            said = tail((done.stdout + done.stderr).decode(errors="replace"))
            raise MessinaError(f"`{shlex.join(command)}` failed on {NODE}:\n{said}")
        return done.stdout.decode()

    def timed(self, *command: str) -> Run:
        self.run("sync")  # so that it does not pay for the writes of the one before
        stopwatch = ("python3", "-IS", _STOPWATCH, str(_SECONDS))
        return Run(**json.loads(self.run(*stopwatch, *command, seconds=_SECONDS + 10)))

    def write(self, path: str, text: str, mode: str = "0600") -> None:
        self.run("install", "-D", f"--mode={mode}", "/dev/stdin", path, stdin=text.encode())

    @contextmanager
    def stopped(self, *services: str) -> Iterator[None]:
        self.run("systemctl", "stop", *services)
        try:
            yield
        finally:
            self.run("systemctl", "start", *services)
