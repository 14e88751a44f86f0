"""Lock files: which artefacts to fetch, and the SHA-256 of each.

One artefact a line, with `#` for comments:

    group:artifact:version[:type[:classifier]] SHA256     from a Maven repository
    conda-forge/PLATFORM/FILE SHA256                      from conda-forge, for one platform
"""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from messina.core.errors import MessinaError

_WORD = r"\w[\w.+-]*"
_MAVEN = re.compile(rf"({_WORD}):({_WORD}):({_WORD})(?::({_WORD})(?::({_WORD}))?)?")
_CONDA = re.compile(rf"conda-forge/({_WORD})/({_WORD})")
_CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


class Source(Enum):
    MAVEN = "maven"
    CONDA_FORGE = "conda-forge"


@dataclass(frozen=True)
class Artifact:
    source: Source
    location: str
    """The path below the repository's base URL."""
    sha256: str

    @property
    def file_name(self) -> str:
        return self.location.rpartition("/")[2]


def read(lock: Path, machine: str) -> list[Artifact]:
    """Return what `lock` lists for a `machine` such as x86_64, in the file's order."""
    try:
        lines = lock.read_text(encoding="utf-8").splitlines()
    except OSError as error:
        raise MessinaError(f"Cannot read {lock}: {error.strerror}", "Check the path.") from error
    listed = [
        _parse(text, f"{lock}, line {number}")
        for number, line in enumerate(lines, 1)
        if (text := line.partition("#")[0].strip())
    ]
    folders = ("noarch/", f"{_CONDA_PLATFORMS.get(machine)}/")
    wanted = [
        one for one in listed if one.source is Source.MAVEN or one.location.startswith(folders)
    ]
    if not wanted:
        raise MessinaError(
            f"{lock} lists nothing for {machine}",
            "Add a line for that platform, or use a host of another platform.",
        )
    return wanted


def _parse(text: str, where: str) -> Artifact:
    if entry := re.fullmatch(r"(\S+)\s+([0-9a-f]{64})", text):
        name, sha256 = entry.groups()
        if conda := _CONDA.fullmatch(name):
            return Artifact(Source.CONDA_FORGE, f"{conda[1]}/{conda[2]}", sha256)
        if maven := _MAVEN.fullmatch(name):
            group, artifact, version, kind, classifier = maven.groups()
            stem = "-".join(filter(None, (artifact, version, classifier)))
            folder = f"{group.replace('.', '/')}/{artifact}/{version}"
            return Artifact(Source.MAVEN, f"{folder}/{stem}.{kind or 'jar'}", sha256)
    raise MessinaError(
        f"{where} is not a locked artefact: {text!r}",
        "Write group:artifact:version[:type[:classifier]] or conda-forge/PLATFORM/FILE,"
        " then a space and the SHA-256.",
    )
