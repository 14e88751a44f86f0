"""An SSTable's small components as one file, since a store charges by the object.

A bundle is a plain tar file. In a file list it stands in the place of its members.
"""

import io
import shutil
import tarfile
from collections.abc import Iterable
from pathlib import Path

from messina.core.errors import DataError

SUFFIX = "Small.tar"


def is_bundle(name: str) -> bool:
    return name.endswith(SUFFIX)


def pack(components: Iterable[Path]) -> bytes:
    """It holds no time or owner, so the same files always give the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as bundle:
        for path in sorted(components):
            member, content = tarfile.TarInfo(path.name), path.read_bytes()
            member.size = len(content)
            bundle.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def names(bundle: Path) -> list[str]:
    with tarfile.open(bundle, "r:") as packed:
        return [_checked(bundle, member) for member in packed]


def extract(bundle: Path, name: str, destination: Path) -> None:
    with tarfile.open(bundle, "r:") as packed, destination.open("wb") as file:
        shutil.copyfileobj(packed.extractfile(name) or io.BytesIO(), file)


def _checked(bundle: Path, member: tarfile.TarInfo) -> str:
    """A name becomes a path on a node, so it may not leave its directory."""
    if not member.isfile() or "/" in member.name or member.name.startswith("."):
        raise DataError(f"{bundle} holds {member.name!r}, which is no component of an SSTable")
    return member.name
