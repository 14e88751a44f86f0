"""Resolve NAME.pom.xml with Maven, and write NAME.lock beside it.

Usage: python scripts/lock_jars.py POM...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from messina.provision.artifacts.fetch import sha256_of

_LIST = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:list"
_SETTINGS = Path(__file__).with_name("maven-settings.xml")
_RESOLVED = re.compile(r"^\s+(\S+):(?:compile|runtime):(/\S+)", re.MULTILINE)


def lock(pom: Path) -> None:
    with tempfile.NamedTemporaryFile("r") as listing:
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename=true"]
        options.append(f"-DoutputFile={listing.name}")
        command = ["mvn", "-B", "-q", "-C", "-gs", str(_SETTINGS), "-f", str(pom), _LIST]
        subprocess.run([*command, *options], check=True, timeout=1800)
        lines = sorted(_line(name, Path(file)) for name, file in _RESOLVED.findall(listing.read()))
    header = f"# Written by scripts/lock_jars.py from {pom.name}."
    target = pom.with_name(pom.name.removesuffix(".pom.xml") + ".lock")
    target.write_text("\n".join([header, *lines]) + "\n")
    print(f"{target}: {len(lines)} artefacts")


def _line(resolved: str, file: Path) -> str:
    group, artifact, *variant, version = resolved.split(":")
    parts = [group, artifact, version, *([] if variant == ["jar"] else variant)]
    return f"{':'.join(parts)} {sha256_of(file)}"


if __name__ == "__main__":
    if not sys.argv[1:] or not all(name.endswith(".pom.xml") for name in sys.argv[1:]):
        sys.exit(__doc__)
    for name in sys.argv[1:]:
        lock(Path(name))
