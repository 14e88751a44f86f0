"""Work out what a host's copy of Messina lacks, and get it ready on the controller."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from messina.provision.artifacts import dependencies, wheel


def prepare(
    lock: Path, platform: dependencies.Platform, installed: Collection[str], *, download: bool
) -> dict[str, Any]:
    """`installed` holds the ids of the parts that the host has finished installing."""
    package = wheel.build()
    dependencies_id = dependencies.identify(lock, platform)
    has_dependencies = dependencies_id in installed
    needed = download and not has_dependencies
    return {
        "current": has_dependencies and package.parent.name in installed,
        "package_id": package.parent.name,
        "dependencies_id": dependencies_id,
        "files": [str(package), *([str(dependencies.build(lock, platform))] if needed else [])],
    }
