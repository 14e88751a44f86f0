"""The Debian 12 file system that every host starts from."""

import shutil

from messina.cli.common import note
from messina_lab import files, machine
from messina_lab.programs import run
from messina_lab.state import CACHE

_SUITE = "bookworm"
_BUILD_SECONDS = 1800
# Hosts are overlays on the image, so it never changes. Another recipe needs another number.
IMAGE = CACHE / "images" / f"{_SUITE}-1"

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


def ensure() -> None:
    with files.locked(IMAGE.parent):
        if IMAGE.exists():
            return
        note(f"Building the hosts' Debian 12 image in {IMAGE} (once)")
        draft = IMAGE.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        run(
            # In a namespace of its own, a killed build leaves no mount behind.
            *("unshare", "--mount", "mmdebstrap", "--mode=root", "--variant=minbase"),
            f"--keyring={machine.DEBIAN_KEYRING}",
            f"--include={_PACKAGES}",
            *_QUICK_INSTALLS,
            f'--customize-hook=chroot "$1" systemctl mask {_MASKED_UNITS}',
            '--customize-hook=cd "$1" && rm -f etc/ssh/ssh_host_* etc/resolv.conf etc/hostname',
            _SUITE,
            draft,
            *_own_debian_sources(),
            timeout=_BUILD_SECONDS,
        )
        run("sync", "--file-system", draft, timeout=_BUILD_SECONDS)
        draft.rename(IMAGE)


def _own_debian_sources() -> list[str]:
    """This machine's sources of Debian 12. With none, mmdebstrap uses its default."""
    if machine.codename() != _SUITE:
        return []
    if not _package_indexes():
        machine.update_package_lists()
    return [
        f"deb {url} {suite} main"
        for url, suite in _package_indexes()
        if url.startswith(("http://", "https://"))
        and suite in (_SUITE, f"{_SUITE}-updates", f"{_SUITE}-security")
    ]


def _package_indexes() -> list[tuple[str, str]]:
    listing = run(
        *("apt-get", "indextargets", "--format", "$(REPO_URI) $(CODENAME)"),
        *("Origin: Debian", "Identifier: Packages", "Component: main"),
    )
    return [(url, suite) for url, suite in map(str.split, dict.fromkeys(listing.splitlines()))]
