"""The hosts: systemd-nspawn containers, each an overlay on the shared image."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from messina.core.errors import MessinaError
from messina.core.waiting import attempts
from messina_lab import apt_proxy, files, image, network, ssh
from messina_lab.daemons import Daemon, listens
from messina_lab.programs import SYSTEM_PATH, run, succeeds
from messina_lab.state import STATE, Lab
from messina_lab.topology import Host

_SHUTDOWN_SECONDS = 300
_NSPAWN_LEFTOVERS = Path("/run/systemd/nspawn")
# The nodes share this machine's fs.aio-max-nr, which their packages cannot raise from inside, and
# by default the first of them would take nearly all of it.
_FEWER_IO_BLOCKS = "SEASTAR_IO=--max-networking-io-control-blocks=1000\n"

# Arguments: the host's directory, the image, then nspawn's options. The mount is private to this
# script, so it ends with it. nspawn exits with 133 when the host asks for a reboot.
_BOOT = """
set -e
cd "$1"
mount -t overlay overlay -o "lowerdir=$2,upperdir=$1/changes,workdir=$1/work" root
shift 2
until systemd-nspawn --directory=root "$@"; do [ $? = 133 ]; done
"""


def start(lab: Lab, host: Host) -> None:
    """Boot a host, unless it is running. `wait` says when it is ready."""
    if _init_pid(lab, host):
        return
    daemon = Daemon(lab.name, host.name)
    daemon.kill()
    directory = lab.directory / "hosts" / host.name
    for name in ("changes", "work", "root"):
        (directory / name).mkdir(parents=True, exist_ok=True)
    _personalise(lab, host, directory / "changes")
    network.connect(lab, host)
    daemon.start(
        [
            *("unshare", "--mount", "sh", "-c", _BOOT, "sh", directory, image.path(lab)),
            # A console that nobody reads fills up, and then systemd hangs on its next line.
            *("--boot", "--register=no", "--keep-unit", "--console=read-only"),
            *("--resolv-conf=off", "--timezone=off", "--link-journal=no"),
            f"--machine={host.name}.{lab.name}.messina-lab",
            f"--hostname={host.name}",
            f"--network-namespace-path={network.NAMESPACES / network.namespace(lab.name, host)}",
        ],
        env={"SYSTEMD_NSPAWN_LOCK": "0"},
    )


def wait(lab: Lab, host: Host) -> None:
    Daemon(lab.name, host.name).wait_until(lambda: listens(lab.address(host), 22))


def entry_command(lab: Lab, host: Host) -> list[str]:
    """The words that make the command after them run on a host, as root."""
    pid = _init_pid(lab, host)
    if pid is None:
        raise MessinaError(f"{host.name} is not running", "Start it with `messina-lab up`.")
    return [
        *("nsenter", f"--target={pid}", "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup"),
        *("env", "--ignore-environment", "--chdir=/root"),
        *(f"PATH={SYSTEM_PATH}", "HOME=/root", "USER=root", "LANG=C.UTF-8", "TERM=xterm"),
    ]


def reboot(lab: Lab, host: Host) -> None:
    enter, before = entry_command(lab, host), _init_pid(lab, host)
    # The shutdown may kill the command that asked for it.
    succeeds(*enter, "systemctl", "reboot")
    for _ in attempts(_SHUTDOWN_SECONDS):
        if _init_pid(lab, host) != before:
            return wait(lab, host)
    jobs = run(*enter, "systemctl", "list-jobs")
    raise MessinaError(f"{host.name} is still shutting down:\n{jobs}", "See what holds those up.")


def crash(lab: Lab, host: Host) -> None:
    """The cable goes first, or the kernel would tell the host's peers that it has gone."""
    network.unplug(lab, host)
    Daemon(lab.name, host.name).kill()


def limit_disk(lab_name: str, host: Host, size: int) -> None:
    """Keep a host's disk in memory, where it can be made full. First call it before `up`."""
    directory = STATE / lab_name / "hosts" / host.name
    directory.mkdir(parents=True, exist_ok=True)
    again = "remount," if directory.is_mount() else ""
    run("mount", "-t", "tmpfs", "-o", f"{again}size={size},mode=755", "tmpfs", directory)


def remove_leftovers(lab_name: str) -> None:
    """Remove disks in memory, and what nspawn leaves on this machine when it is killed."""
    for directory in filter(Path.is_mount, STATE.glob(f"{lab_name}/hosts/*")):
        run("umount", directory)
    for pattern in (f"*/*.{lab_name}.messina-lab", f"*.{lab_name}.messina-lab"):
        for path in _NSPAWN_LEFTOVERS.glob(pattern):
            shutil.rmtree(path, ignore_errors=True)


def _personalise(lab: Lab, host: Host, root: Path) -> None:
    if not (root / "etc/machine-id").exists():
        files.write(root / "etc/machine-id", f"{uuid.uuid4().hex}\n")
    files.write(root / "etc/hostname", f"{host.name}\n")
    files.write(root / "etc/hosts", f"127.0.0.1 localhost\n{lab.address(host)} {host.name}\n")
    files.write(root / "etc/apt/apt.conf.d/10lab-proxy", apt_proxy.client_settings(lab))
    if "scylla" in host.groups:
        files.write(root / "etc/scylla.d/lab.conf", _FEWER_IO_BLOCKS)
    ssh.install_keys(lab, host, root)


def _init_pid(lab: Lab, host: Host) -> int | None:
    """Find the host's systemd: process 1 of the pid namespace just below ours."""
    depth = len(_pids_by_namespace("self")) + 1
    for pid in sorted(Daemon(lab.name, host.name).pids()):
        with suppress(OSError):
            pids = _pids_by_namespace(str(pid))
            if len(pids) == depth and pids[-1] == "1":
                return pid
    return None


def _pids_by_namespace(process: str) -> list[str]:
    status = Path("/proc", process, "status").read_text(errors="replace")
    return status.partition("NSpid:")[2].partition("\n")[0].split()
