"""Taking Messina's own services, jobs, settings and users off a host.

The servers that the roles installed go on running, so whatever they read stays.
"""

import os
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from messina.core.errors import MessinaError
from messina.core.programs import run_program
from messina.core.waiting import attempts
from messina.provision.change import as_plan
from messina.provision.tables.restoring import NOTHING, Restoring

_HEADER = "# Written by Ansible"
_COMMANDS = ("/opt/messina/venv/bin/messina", "/usr/local/bin/messina")
_RUNTIME = "opt/messina/venv"
# By name, since a directory that takes backups could be called /var/lib/messina-backups.
_STATE = (
    "opt/messina/keep-agent",
    "run/messina-agent.lock",
    "run/messina-agent.pid",
    "usr/local/bin/messina",
    "var/cache/messina-pipeline",
    "var/lib/messina-drill.status",
    "var/lib/messina-node",
    "var/lib/messina-node-repair",
    "var/lib/messina-postgres-backup",
    "var/lib/messina-verify-backup.status",
    "var/lib/prometheus/node-exporter/messina-backup.prom",
    "var/lib/scylla/messina-staging",
    "var/log/messina-agent.log",
)
_SETTINGS = ("alertmanager.yml", "exporter", "messina.yml", "prometheus", "secrets")
_METRICS = ("var/lib/messina-prometheus", "var/lib/messina-alertmanager")
_SERVERS = {
    "scylla": "ScyllaDB",
    "postgres": "PostgreSQL",
    "kafka": "Kafka",
    "schema-registry": "The Schema Registry",
    "kafka-connect": "Kafka Connect",
}
"""By the names of their certificates."""
_WHEN_STOPPED = {
    "messina-backup": "This node takes no more part in backups, and nothing clears its snapshots.",
    "messina-node-repair.timer": "Nothing repairs this node's ranges any more.",
    "messina-postgres": "PostgreSQL is no longer backed up. It goes on archiving its WAL, which"
    " nothing expires: turn archive_mode off, or schedule pgBackRest yourself.",
    "messina-capture.service": "Without another pipeline host, every replica stands still.",
}
_STOP_SECONDS = 300


@dataclass(frozen=True)
class Installed:
    """What a host has. The playbook removes the runtime itself, as this code is in it."""

    root: Path
    jobs: list[Path]
    units: list[Path]
    files: list[Path]
    users: list[str]
    servers: list[str]

    @property
    def removed(self) -> list[str]:
        # One note for each unit would bury the rest.
        files = [
            path for path in self.files if path.parent.name not in ("messina-started", "timers")
        ]
        kinds = {
            "Cron jobs": [job.name for job in self.jobs],
            "Services and timers": [unit.name for unit in self.units],
            "Files": [self._shown(path) for path in (*files, self.root / _RUNTIME)],
            "Users": self.users,
        }
        return [f"{kind}: {', '.join(names)}" for kind, names in kinds.items() if names]

    @property
    def kept(self) -> list[str]:
        kept = [f"{server}, with its data, settings and certificate" for server in self.servers]
        kept += [f"The data in {self._shown(path)}" for path in _existing(self.root, _METRICS)]
        return [*kept, "The backup repository, and the system's packages"]

    @property
    def plan(self) -> str:
        names = {path.name for path in (*self.jobs, *self.units)}
        after = [text for name, text in _WHEN_STOPPED.items() if name in names]
        return as_plan({"Removes": self.removed, "Keeps": self.kept, "Afterwards": after})

    def _shown(self, path: Path) -> str:
        return f"/{path.relative_to(self.root)}"


def find(root: Path = Path("/")) -> Installed:
    tls, systemd = root / "etc/messina/tls", root / "etc/systemd/system"
    servers = [title for name, title in _SERVERS.items() if (tls / f"{name}.pem").exists()]
    files = [
        *_existing(root, _STATE),
        *root.glob("var/lib/messina-started/messina-*"),
        *root.glob("var/lib/systemd/timers/stamp-messina-*.timer"),
        *_existing(root / "etc/messina", _SETTINGS if servers else (*_SETTINGS, "tls")),
        *(path for name in ("exporter", "prometheus") if servers for path in tls.glob(f"{name}.*")),
    ]
    return Installed(
        root,
        jobs=_written_by_a_role(root.glob("etc/cron.d/messina-*")),
        # Timers first, so that none starts a service that was just stopped.
        units=[
            *_written_by_a_role(systemd.glob("messina-*.timer")),
            *_written_by_a_role(systemd.glob("messina-*.service")),
        ],
        files=sorted(files),
        users=sorted(_users(root)),
        servers=servers,
    )


def require_idle(found: Installed, restoring: Restoring = NOTHING) -> None:
    """A backup or a restore that lost its program halfway could not clean up after itself."""
    for table, reason in restoring.reasons.items():
        raise MessinaError(f"Messina is still needed for the restore of {table}", reason)
    for pid, words in _processes(found.root):
        with suppress(OSError):  # it has just ended
            groups = (found.root / f"proc/{pid}/cgroup").read_text()
            if words != ["agent"] and not any(f"/{unit.name}" in groups for unit in found.units):
                raise MessinaError(
                    f"`messina {' '.join(words)}` is running on this host, as process {pid}",
                    "Wait for that process or end it, and run this again.",
                )


def remove(found: Installed) -> None:
    """In an order that leaves no job to start again, wherever it is cut short."""
    _delete(found.jobs)
    if names := [unit.name for unit in found.units]:
        run_program("systemctl", "disable", "--now", *names, seconds=_STOP_SECONDS)
        run_program("systemctl", "reset-failed", *names, seconds=60, check=False)
        _delete(found.units)
        run_program("systemctl", "daemon-reload", seconds=60)
    _stop_agent(found.root)
    _delete(found.files)
    for directory in _existing(found.root, _METRICS):
        # The next user to be made would get the old one's id. systemd hands these over again.
        run_program("chown", "-hR", "root:root", str(directory), seconds=_STOP_SECONDS)
    for user in found.users:
        run_program("userdel", user, seconds=60)
    for directory in _existing(found.root, ("etc/messina", "var/lib/messina-started")):
        with suppress(OSError):  # a server's files are in it
            directory.rmdir()


def _existing(directory: Path, names: Iterable[str]) -> list[Path]:
    return [directory / name for name in names if os.path.lexists(directory / name)]


def _written_by_a_role(paths: Iterable[Path]) -> list[Path]:
    """An operator's own job may be named like ours."""
    files = (path for path in paths if path.is_file())
    return sorted(p for p in files if p.read_text(errors="replace").lstrip().startswith(_HEADER))


def _users(root: Path) -> Iterator[str]:
    """Not a person's login of the same name, which has a home and a shell."""
    for line in (root / "etc/passwd").read_text(errors="replace").splitlines():
        name, *rest = line.split(":")
        if name.split("-")[0] == "messina" and rest[-2:] == ["/nonexistent", "/usr/sbin/nologin"]:
            yield name


def _processes(root: Path) -> Iterator[tuple[int, list[str]]]:
    """Each that runs Messina's command line, with the first word that it was given."""
    for path in root.glob("proc/[0-9]*/cmdline"):
        with suppress(OSError):
            words = path.read_text(errors="replace").split("\0")
            if words[1:] and words[1] in _COMMANDS and "python" in words[0]:
                yield int(path.parent.name), words[2:3]


def _stop_agent(root: Path) -> None:
    """Where there is no systemd, cron has started it."""
    for _ in attempts(_STOP_SECONDS, 1):
        if not (agents := [pid for pid, words in _processes(root) if words == ["agent"]]):
            return
        for pid in agents:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
    raise MessinaError("`messina agent` does not stop", "End that process, and run this again.")


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise MessinaError(
                f"Cannot remove {path}: {error.strerror}",
                "Remove that path by hand, and run this again.",
            ) from error
