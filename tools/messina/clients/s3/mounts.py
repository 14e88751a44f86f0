"""Telling a mounted file system from the empty directory that it is mounted on."""

import re
from contextlib import suppress
from pathlib import Path

FSTAB = Path("/etc/fstab")


def expected_mount(directory: Path) -> Path | None:
    """The mount point of the file system that fstab gives the directory."""
    points = []
    with suppress(OSError):
        for line in FSTAB.read_text(errors="replace").splitlines():
            fields = line.split()
            # A bind mount can look the same whether it is mounted or not.
            if len(fields) > 3 and line.lstrip()[0] != "#" and "bind" not in fields[3]:
                points.append(Path(re.sub(r"\\(\d{3})", lambda m: chr(int(m[1], 8)), fields[1])))
    return max(filter(directory.resolve().is_relative_to, points), default=None)
