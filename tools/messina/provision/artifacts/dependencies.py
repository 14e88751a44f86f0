"""Download the locked Python dependencies for a host, which may be unlike the controller."""

import hashlib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from packaging.markers import Marker

from messina.core.errors import MessinaError, UnavailableError
from messina.provision.artifacts import bundles, cache

_DOWNLOAD_SECONDS = 900
_OLDEST_GLIBC_MINOR = 17


@dataclass(frozen=True)
class Platform:
    python: str
    """Such as 3.11.2."""
    machine: str
    glibc: str

    @property
    def python_series(self) -> str:
        return ".".join(self.python.split(".")[:2])

    @property
    def tags(self) -> list[str]:
        """Every wheel platform that runs here, best first. pip does not work out the older ones."""
        minors = range(int(self.glibc.split(".")[1]), _OLDEST_GLIBC_MINOR - 1, -1)
        kinds = [*(f"manylinux_2_{minor}" for minor in minors), "manylinux2014"]
        return [f"{kind}_{self.machine}" for kind in kinds]

    @property
    def markers(self) -> dict[str, str]:
        return {
            "implementation_name": "cpython",
            "implementation_version": self.python,
            "os_name": "posix",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "platform_system": "Linux",
            "python_full_version": self.python,
            "python_version": self.python_series,
            "sys_platform": "linux",
        }


def select(lock: str, platform: Platform) -> str:
    """Keep the requirements that apply to `platform`. pip would judge markers by our own."""
    kept = []
    for line in lock.replace("\\\n", " ").splitlines():
        if text := line.partition("#")[0].strip():
            head, *hashes = (part.strip() for part in text.split("--hash="))
            pin, _, marker = head.partition(";")
            if not marker or Marker(marker).evaluate(platform.markers):
                kept.append(" --hash=".join([pin.strip(), *hashes]))
    return "\n".join(kept) + "\n"


def identify(lock: Path, platform: Platform) -> str:
    """Name the set of wheels, without downloading it."""
    inputs = [select(lock.read_text(), platform), platform.python_series, *platform.tags]
    return hashlib.sha256("\n".join(inputs).encode()).hexdigest()


def build(lock: Path, platform: Platform) -> Path:
    """Return an archive of the wheels, each checked against the lock."""
    entry = f"bundles/python-{identify(lock, platform)}.tar"
    return cache.once(entry, lambda path: _download(lock, platform, path))


def _download(lock: Path, platform: Platform, archive: Path) -> None:
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        requirements = Path(scratch, "requirements.txt")
        requirements.write_text(select(lock.read_text(), platform))
        command = [
            *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"),
            *("--no-input", "--no-deps", "--require-hashes", "--only-binary=:all:"),
            *("--implementation=cp", f"--python-version={platform.python}"),
            *(f"--platform={tag}" for tag in platform.tags),
            *(f"--requirement={requirements}", f"--dest={scratch}"),
        ]
        failure = f"Cannot download the wheels for Python {platform.python} on {platform.machine}"
        hint = "Check the controller's network, or name a mirror in PIP_INDEX_URL."
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=_DOWNLOAD_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"{failure} within {_DOWNLOAD_SECONDS} s", hint) from None
        if done.returncode:
            raise MessinaError(f"{failure}: {done.stderr.strip()[-1000:]}", hint)
        bundles.pack(archive, sorted(Path(scratch).glob("*.whl")))
