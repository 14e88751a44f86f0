"""Pack a locked set of artefacts as one archive, to be pushed to hosts."""

import tarfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from messina.core.errors import MessinaError
from messina.provision.artifacts import cache, fetch

# Raise this when the same lock would be packed differently.
_LAYOUT = 1
_JAVA_HOME = "lib/jvm"
_NOT_NEEDED_TO_RUN_JAVA = {"ct.sym", "fonts", "include", "jmods", "man", "src.zip"}


def build(lock: Path, machine: str) -> Path:
    """Return an archive of a lock's jars, of its one `.tar.gz`, or of its one JDK's runtime."""
    files = fetch.fetch(lock, machine)
    if len(files) == 1 and files[0].name.endswith(".tar.gz"):
        return files[0]
    entry = f"bundles/{lock.stem}-{machine}-{fetch.sha256_of(lock)}-{_LAYOUT}.tar"
    return cache.once(entry, lambda path: pack(path, _members(files, lock)))


def pack(archive: Path, members: Iterable[Path]) -> None:
    """Write `members` side by side, owned by root and readable by all whatever our umask."""
    # Wheels and jars are compressed already.
    with tarfile.open(archive, "w") as tar:
        for member in members:
            tar.add(member, member.name, filter=_normalise)


def _members(files: Sequence[Path], lock: Path) -> Sequence[Path]:
    if files[0].name.startswith("openjdk-"):
        return sorted((fetch.unpack_conda(files[0]) / _JAVA_HOME).iterdir())
    if len({file.name for file in files}) < len(files):
        raise MessinaError(f"Two artefacts of {lock} have the same file name", "Exclude one.")
    return files


def _normalise(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if Path(member.name).name in _NOT_NEEDED_TO_RUN_JAVA:
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
