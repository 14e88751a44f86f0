"""Build the stand-in's apt repository: `python -m messina_lab.standin.build DIRECTORY | --lint`."""

import argparse
import hashlib
import shutil
import sys
from pathlib import Path

from messina.core.errors import MessinaError
from messina.provision.artifacts import cache
from messina_lab import apt_repository
from messina_lab.standin import debian, plugin

_HERE = Path(__file__).parent
# The ScyllaDB release that is imitated, and the date field of its package versions.
_IMITATED = "2026.1.11-0.20260816"


def release() -> str:
    """What `scylla --version` prints. It changes whenever any input of the build does."""
    digest = hashlib.sha256()
    for path in sorted(_HERE.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(f"{path.relative_to(_HERE)}\0".encode())
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return f"{_IMITATED}.standin{digest.hexdigest()[:12]}"


def build_repository(destination: Path, version: str | None = None) -> None:
    """Leave an apt repository in `destination`. Another `version` serves to test an upgrade."""
    version = version or release()
    built = cache.once(f"standin/{version}", lambda directory: _build(directory, version))
    destination.mkdir(parents=True, exist_ok=True)
    # The indexes go after the packages that they name, and stale packages after the indexes.
    for package in built.glob("*.deb"):
        if not (destination / package.name).exists():
            draft = shutil.copyfile(package, destination / f".{package.name}")
            draft.rename(destination / package.name)
    shutil.copytree(built, destination, ignore=shutil.ignore_patterns("*.deb"), dirs_exist_ok=True)
    for package in destination.glob("scylla*.deb"):
        if not (built / package.name).exists():
            package.unlink()


def _build(directory: Path, version: str) -> None:
    directory.mkdir()
    debian.build_packages(directory, version)
    apt_repository.index(directory)


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the ScyllaDB stand-in.")
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("directory", nargs="?", type=Path, help="where to leave the apt repository")
    job.add_argument("--lint", action="store_true", help="only compile, with warnings as errors")
    arguments = parser.parse_args()
    try:
        if arguments.lint:
            plugin.lint()
        else:
            build_repository(arguments.directory)
    except MessinaError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
