"""The lab's long-running processes.

Each runs in a control group of its own, and that group is the only record of it. So there is
no pid file to go stale, and no way to signal a stranger that inherited a pid.
"""

import os
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina_lab.programs import SYSTEM_PATH, tail
from messina_lab.state import STATE

_CGROUPS = Path("/sys/fs/cgroup")
_START_SECONDS = 120
_KILL_SECONDS = 60

# Arguments: the groups to join, `--`, then the command.
_JOIN_AND_RUN = (
    'until [ "$1" = -- ]; do echo $$ >"$1/cgroup.procs" || exit; shift; done; shift; exec "$@"'
)


def unified_hierarchy() -> Path | None:
    for root in (_CGROUPS, _CGROUPS / "unified"):
        if (root / "cgroup.controllers").exists():
            return root
    return None


def _groups(lab_name: str) -> list[Path]:
    """A lab's group in each hierarchy that systemd tracks processes in."""
    roots = [unified_hierarchy(), _CGROUPS / "systemd"]
    return [
        root / f"messina-lab-{lab_name}"
        for root in roots
        if root and (root / "cgroup.procs").exists()
    ]


@dataclass(frozen=True)
class Daemon:
    lab_name: str
    name: str

    @property
    def log(self) -> Path:
        return STATE / self.lab_name / "logs" / f"{self.name}.log"

    @property
    def groups(self) -> list[Path]:
        return [group / self.name for group in _groups(self.lab_name)]

    def pids(self) -> set[int]:
        found: set[int] = set()
        for group in self.groups:
            for directory, _, _ in os.walk(group):
                with suppress(OSError):  # A host's systemd removes groups as we read.
                    found.update(map(int, Path(directory, "cgroup.procs").read_text().split()))
        return found - {0}  # 0 stands for a process outside our pid namespace.

    def start(self, command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
        self.kill()
        for group in self.groups:
            group.mkdir(parents=True)
        self.log.parent.mkdir(exist_ok=True)
        with self.log.open("wb") as log:
            subprocess.run(
                ["sh", "-c", _JOIN_AND_RUN, "sh", *self.groups, "--", "setsid", "--fork", *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"PATH": SYSTEM_PATH, **(env or {})},
                timeout=_START_SECONDS,
                check=False,  # `wait_until` reports a failure, with the log.
            )

    def wait_until(self, ready: Callable[[], bool]) -> None:
        for _ in attempts(_START_SECONDS, 0.1):
            if ready():
                return
            # Look twice, since a process that moves between groups can be missed once.
            if not (self.pids() or self.pids()):
                break
        raise MessinaError(
            f"{self.name} did not start",
            f"Its log, {self.log}, ends:\n{tail(self.log.read_text(errors='replace'))}",
        )

    def kill(self) -> None:
        """End every process in the group, and remove the group."""
        for _ in attempts(_KILL_SECONDS, 0.05):
            for pid in self.pids():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if all(_remove(group) for group in self.groups):
                return
        raise MessinaError(
            f"{self.name} did not stop: processes {sorted(self.pids())} outlived SIGKILL",
            "They are stuck in the kernel; `dmesg` may say why.",
        )


def kill_all(lab_name: str) -> None:
    groups = _groups(lab_name)
    for name in {child.name for group in groups for child in group.glob("*/") if child.is_dir()}:
        Daemon(lab_name, name).kill()
    for group in groups:
        _remove(group)


def listens(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        return False
    return True


def _remove(group: Path) -> bool:
    for directory, _, _ in os.walk(group, topdown=False):
        with suppress(OSError):
            Path(directory).rmdir()
    return not group.exists()
