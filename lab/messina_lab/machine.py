"""What the lab needs of the machine that it runs on."""

import os
import platform
import shutil
from pathlib import Path

from messina.cli.common import note
from messina.core.errors import MessinaError
from messina_lab.daemons import unified_hierarchy
from messina_lab.programs import SYSTEM_PATH, run, succeeds

_APT_SECONDS = 1200
_CAP_NET_ADMIN, _CAP_SYS_ADMIN = 12, 21

DEBIAN_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

_PACKAGE_OF_PROGRAM = {
    "apt-cacher-ng": "apt-cacher-ng",
    "ip": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "mount": "mount",
    "openssl": "openssl",
    "ssh": "openssh-client",
    "systemd-nspawn": "systemd-container",
}
_REPOSITORY_PACKAGE_OF_PROGRAM = {
    "apt-ftparchive": "apt-utils",
    "gpg": "gpg",
    "gpg-agent": "gpg-agent",
}
_DEFAULT_JDK_TOO_OLD = ("bullseye", "jammy")


def require_root() -> None:
    if platform.system() != "Linux":
        raise MessinaError("The lab needs Linux", "Run it in a Debian or Ubuntu virtual machine.")
    if os.geteuid() != 0:
        raise MessinaError(
            "The lab needs root, because its hosts are containers with their own networks",
            "Run the command again with sudo.",
        )


def require_suitable() -> None:
    require_root()
    unified = unified_hierarchy()
    needs = {
        "apt-get": _installed("apt-get"),
        "an x86-64 processor": platform.machine() == "x86_64",
        "the capabilities CAP_SYS_ADMIN and CAP_NET_ADMIN": _capable(),
        "a writable cgroup v2 hierarchy": unified is not None and os.access(unified, os.W_OK),
        "overlayfs": "overlay" in Path("/proc/filesystems").read_text().split()
        or succeeds("modprobe", "overlay"),
    }
    if missing := [need for need, met in needs.items() if not met]:
        raise MessinaError(
            f"This machine cannot run the lab. It lacks {', '.join(missing)}",
            "Use Debian or Ubuntu on a real or virtual machine, not in an unprivileged container.",
        )


def codename() -> str:
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "")


def missing_for_hosts() -> list[str]:
    keyring = [] if DEBIAN_KEYRING.exists() else ["debian-archive-keyring"]
    return [*_missing(_PACKAGE_OF_PROGRAM), *keyring]


def missing_for_repository() -> list[str]:
    return _missing(_REPOSITORY_PACKAGE_OF_PROGRAM)


def missing_for_standin() -> list[str]:
    jdk = "openjdk-17" if codename() in _DEFAULT_JDK_TOO_OLD else "default"
    return _missing({"javac": f"{jdk}-jdk-headless"})


def install(packages: list[str]) -> None:
    if packages:
        _apt("install", "--yes", "--no-install-recommends", *packages)
    if "apt-cacher-ng" in packages:
        # The package starts a proxy for the whole network. Each lab runs a private one.
        run("update-rc.d", "apt-cacher-ng", "disable")
        run("invoke-rc.d", "apt-cacher-ng", "stop")


def update_package_lists() -> None:
    try:
        _apt("update")
    except MessinaError as error:
        # One broken third-party source fails the command, although the others were read.
        note(f"Carrying on with the package lists that could be read: {error}")


def _apt(*arguments: str) -> None:
    run(
        *("apt-get", "--quiet", "-o", "DPkg::Lock::Timeout=300", *arguments),
        timeout=_APT_SECONDS,
        env={"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"},
    )


def _missing(package_of_program: dict[str, str]) -> list[str]:
    return [package for program, package in package_of_program.items() if not _installed(program)]


def _installed(program: str) -> bool:
    return shutil.which(program, path=SYSTEM_PATH) is not None


def _capable() -> bool:
    status = Path("/proc/self/status").read_text()
    effective = int(status.partition("CapEff:")[2].split()[0], 16)
    return all(effective >> bit & 1 for bit in (_CAP_NET_ADMIN, _CAP_SYS_ADMIN))
