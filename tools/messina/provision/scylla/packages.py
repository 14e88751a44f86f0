"""Upgrading ScyllaDB's Debian packages, which the role has pinned."""

from contextlib import closing, suppress

from messina.clients.scylla.rest import Rest, SnapshotExistsError
from messina.core.programs import run_program

_APT_SECONDS = 1800
_APT = (
    *("env", "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C", "apt-get", "--yes"),
    *("--option=DPkg::Lock::Timeout=300", "--option=Dpkg::Options::=--force-confold"),
)


def is_outdated(package: str) -> bool:
    """`package` is as apt takes it, such as `scylla=2026.1.*`."""
    run_program(*_APT, "update", "--error-on=any", seconds=_APT_SECONDS)
    return "\nInst " in _install("--simulate", package)


def download(package: str) -> None:
    _install("--download-only", package)


def install(package: str) -> None:
    _install(package)


def snapshot_own_tables(api_url: str) -> None:
    """The vendor's way back from an upgrade needs these, and no backup has them."""
    with closing(Rest(api_url)) as rest:
        tag = f"before_upgrade_from_{rest.version().partition('-')[0]}"
        for keyspace in ("system", "system_schema"):
            with suppress(SnapshotExistsError):
                rest.take_snapshot(tag, keyspace, ())


def _install(*words: str) -> str:
    return run_program(*_APT, "--allow-downgrades", "install", *words, seconds=_APT_SECONDS)
