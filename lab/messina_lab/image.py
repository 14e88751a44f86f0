"""The Debian file system that every host starts from."""

import shutil
from pathlib import Path

from messina.cli.common import note
from messina_lab import files, machine
from messina_lab.programs import run
from messina_lab.state import CACHE, Choices, Debian

_SUITES = {Debian.BOOKWORM: "bookworm", Debian.TRIXIE: "trixie"}
_BUILD_SECONDS = 1800

_PACKAGES = (
    "ca-certificates,cron,dbus,iproute2,openssh-server,procps,python3,python3-apt,python3-venv,"
    "sudo,systemd,systemd-sysv"
)
_QUICK_INSTALLS = (
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*/LC_MESSAGES/*",
    "--dpkgopt=path-exclude=/usr/share/man/*/*.gz",
    '--aptopt=Acquire::Languages "none"',
    '--aptopt=APT::Install-Recommends "false"',
)
# These would take apt's lock, or the processor, in the middle of a test.
_MASKED_UNITS = "apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer console-getty.service"


def path(lab: Choices) -> Path:
    """Hosts are overlays on it, so it never changes. Another recipe needs another number."""
    return CACHE / "images" / f"{_SUITES[lab.debian]}-1"


def ensure(lab: Choices) -> None:
    image, suite = path(lab), _SUITES[lab.debian]
    with files.locked(image.parent):
        if image.exists():
            return
        note(f"Building the hosts' Debian {lab.debian.value} image in {image} (once)")
        draft = image.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        run(
            # In a namespace of its own, a killed build leaves no mount behind.
            *("unshare", "--mount", "mmdebstrap", "--mode=root", "--variant=minbase"),
            f"--keyring={machine.DEBIAN_KEYRING}",
            f"--include={_PACKAGES}",
            *_QUICK_INSTALLS,
            f'--customize-hook=chroot "$1" systemctl mask {_MASKED_UNITS}',
            '--customize-hook=cd "$1" && rm -f etc/ssh/ssh_host_* etc/resolv.conf etc/hostname',
            suite,
            draft,
            *_own_debian_sources(suite),
            timeout=_BUILD_SECONDS,
        )
        run("sync", "--file-system", draft, timeout=_BUILD_SECONDS)
        draft.rename(image)


def _own_debian_sources(wanted: str) -> list[str]:
    """The mirrors that this machine uses. With none, mmdebstrap uses its default."""
    if (own := machine.codename()) not in _SUITES.values():
        return []
    if not _package_indexes():
        machine.update_package_lists()
    return [
        f"deb {url} {suite.replace(own, wanted)} main"
        for url, suite in _package_indexes()
        if url.startswith(("http://", "https://"))
        and suite in (own, f"{own}-updates", f"{own}-security")
    ]


def _package_indexes() -> list[tuple[str, str]]:
    listing = run(
        *("apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)"),
        *("Origin: Debian", "Identifier: Packages", "Component: main"),
    )
    return [(url, suite) for url, suite in map(str.split, dict.fromkeys(listing.splitlines()))]
