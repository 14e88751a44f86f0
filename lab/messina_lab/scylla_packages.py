"""Where the `scylla` role gets its packages: the stand-in, a directory, a mirror or the vendor."""

import re
import sys
from pathlib import Path

from messina.cli.common import note
from messina.core.errors import MessinaError
from messina_lab import apt_repository, hosts, machine, network
from messina_lab.daemons import Daemon, listens
from messina_lab.programs import run
from messina_lab.standin.build import build_repository, release
from messina_lab.state import Choices, Engine, Lab

_PORT = 80
_UPGRADE_SECONDS = 600
_INSTALLED_VERSION = "dpkg-query --show --showformat='${Version}' scylla || true"
# Versions end in a hash, which has no order, so each package is asked for by its exact version.
_UPGRADE = (
    "export DEBIAN_FRONTEND=noninteractive; apt-get update"
    " && apt-get install --yes --allow-downgrades -o Dpkg::Options::=--force-confold"
    """ $(dpkg-query --show --showformat="\\${Package}=$1-1 " 'scylla*')"""
    " && systemctl try-restart scylla-server"
)


def check(choices: Choices) -> None:
    """Refuse choices that could only fail minutes later, in the role."""
    if choices.engine is Engine.STANDIN and (choices.packages or choices.scylla_version):
        raise MessinaError(
            "The stand-in has its own packages and version", "Leave out --engine standin."
        )
    if choices.mirror and not choices.mirror.startswith(("http://", "https://")):
        raise MessinaError(
            f"apt cannot reach {choices.mirror} from the lab's hosts",
            "Give --packages an http or https address, or a directory.",
        )
    if not re.fullmatch(r"[1-9]\d*[MG]", choices.scylla_memory):
        raise MessinaError(
            f"{choices.scylla_memory!r} is not an amount of memory",
            "Give --scylla-memory in M or G, such as 1536M or 2G.",
        )
    _version(choices)


def missing_tools(choices: Choices) -> list[str]:
    """The packages that this machine lacks for `gather`."""
    if choices.engine is Engine.STANDIN:
        return machine.missing_for_repository() + machine.missing_for_standin()
    return machine.missing_for_repository() if choices.package_directory else []


def role_variables(lab: Lab) -> dict[str, str]:
    url, key = lab.mirror, lab.packages_key
    if _is_served(lab):
        url = f"http://{lab.bridge_address}"
        key = f"{url}/key.asc"
    variables = {
        "scylla_version": _version(lab),
        "scylla_repository_url": url,
        "scylla_repository_key_url": key,
    }
    return {name: value for name, value in variables.items() if value}


def gather(lab: Lab) -> None:
    """Fill the lab's own repository, if it has one."""
    machine.install(missing_tools(lab))
    if lab.engine is Engine.STANDIN:
        build_repository(directory(lab))
    elif source := lab.package_directory:
        directory(lab).mkdir(exist_ok=True)
        for link in directory(lab).glob("*.deb"):
            link.unlink()
        for package in source.glob("*.deb"):
            (directory(lab) / package.name).symlink_to(package)
        apt_repository.index(directory(lab))


def serve(lab: Lab) -> None:
    if not _is_served(lab):
        return
    daemon = Daemon(lab.name, "packages")
    if not daemon.pids():
        # Not the virtual environment's link to it: the lab may outlive the checkout.
        python = Path(sys.executable).resolve()
        daemon.start(
            [
                *network.on_bridge(lab),
                *(python, "-I", "-u", "-m", "http.server", "--directory", directory(lab)),
                *("--bind", lab.bridge_address, str(_PORT)),
            ]
        )
    daemon.wait_until(lambda: listens(lab.bridge_address, _PORT))


def upgrade_standin(lab: Lab) -> None:
    """site.yml never upgrades a node, but tests must run on the stand-in of this checkout."""
    for host in lab.hosts:
        if "scylla" in host.groups:
            shell = [*hosts.entry_command(lab, host), "sh", "-c"]
            installed = run(*shell, _INSTALLED_VERSION)
            if installed and not installed.startswith(release()):
                note(f"The stand-in has changed: upgrading and restarting it on {host.name}")
                run(*shell, _UPGRADE, "upgrade", release(), timeout=_UPGRADE_SECONDS)


def directory(lab: Lab) -> Path:
    return lab.directory / "packages"


def _is_served(choices: Choices) -> bool:
    return choices.engine is Engine.STANDIN or choices.package_directory is not None


def _version(choices: Choices) -> str | None:
    """A directory's packages tell their release, unless it has several."""
    if not (source := choices.package_directory):
        return choices.scylla_version
    servers = source.glob("scylla-server_*.deb")
    found = sorted({server.name.split("_")[1].partition("-")[0] for server in servers})
    if not found:
        raise MessinaError(
            f"{source} has no scylla-server_VERSION_ARCHITECTURE.deb",
            "Give --packages a directory that has all the .deb files of a release of ScyllaDB.",
        )
    if len(found) > 1 and not choices.scylla_version:
        raise MessinaError(
            f"{source} has ScyllaDB {' and '.join(found)}", "Choose one with --scylla-version."
        )
    return choices.scylla_version or found[0]
