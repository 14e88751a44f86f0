"""Running the commands that an operator would, and showing their progress."""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Timer

from messina.core.errors import MessinaError
from messina_lab import info
from messina_lab.state import Lab

_LONGEST_SECONDS = 3600
_HEADING = re.compile(r"(PLAY|TASK) \[(?:\S+ : )?(?:\w+ \| )?(.*)\] \**")
_LINES_OF_A_FAILURE = 25


class Console:
    """Prints each line with the time since the start."""

    def __init__(self) -> None:
        self._began = time.monotonic()

    def step(self, title: str) -> None:
        self._print(title, before="\n")

    def say(self, text: str) -> None:
        for line in text.splitlines():
            self._print(f"  {line}")

    def passing(self, text: str) -> None:
        """Show a line that the next one replaces, where there is a terminal to replace it on."""
        if sys.stdout.isatty():
            print(f"\r\033[K           {text[:68]}", end="", flush=True)

    def _print(self, text: str, before: str = "") -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        erase = "\r\033[K" if sys.stdout.isatty() else ""
        print(f"{erase}{before}{minutes:3}:{seconds:02}  {text}", flush=True)


class Commands:
    def __init__(self, lab: Lab, console: Console) -> None:
        self._console = console
        self._log = lab.directory / "demo.log"
        self._log.write_text("")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self._env = os.environ | info.environment(lab) | info.WHOLE_OUTPUT | {"PATH": path}

    def playbook(self, name: str, *arguments: str) -> None:
        for line in self._lines("ansible-playbook", f"messina.stack.{name}", *arguments):
            if heading := _HEADING.fullmatch(line):
                show = self._console.say if heading[1] == "PLAY" else self._console.passing
                show(f"  {heading[2]}")
            elif " : ok=" in line:
                self._console.say("  " + " ".join(line.split()[:6]))

    def run(self, *command: str) -> None:
        for line in self._lines(*command):
            self._console.say(f"  {line}")

    def output(self, *command: str) -> list[str]:
        return list(self._lines(*command))

    def _lines(self, *command: str) -> Iterator[str]:
        self._console.say(f"$ {shlex.join(command)}")
        with (
            self._log.open("a", buffering=1) as log,
            subprocess.Popen(
                command,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            ) as process,
        ):
            deadline = Timer(_LONGEST_SECONDS, process.kill)
            deadline.daemon = True
            deadline.start()
            for line in process.stdout or ():
                log.write(line)
                yield line.rstrip()
            deadline.cancel()
        if process.returncode:
            ending = "\n".join(self._log.read_text().splitlines()[-_LINES_OF_A_FAILURE:])
            raise MessinaError(
                f"`{shlex.join(command)}` failed:\n{ending}\nThe whole output is in {self._log}",
                "Run the demo again to go on, or after `messina-lab down` to start afresh.",
            )
