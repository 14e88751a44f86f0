"""Work out what a host's copy of Messina lacks, and get it ready on the controller.

The host may be unlike the controller, so the locked dependencies are downloaded for its platform.
"""

import base64
import hashlib
import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.markers import Marker

import messina
from messina.core.errors import MessinaError, UnavailableError
from messina.provision.artifacts import bundles, cache

_DOWNLOAD_SECONDS = 900
_OLDEST_GLIBC_MINOR = 17
_PACKAGE = Path(messina.__file__).parent
_INFO = f"messina-{messina.__version__}.dist-info"
_METADATA = {
    "METADATA": f"Metadata-Version: 2.1\nName: messina\nVersion: {messina.__version__}\n",
    "WHEEL": "Wheel-Version: 1.0\nGenerator: messina\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "entry_points.txt": "[console_scripts]\nmessina = messina.cli.app:main\n",
}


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


def select_requirements(lock: str, platform: Platform) -> str:
    """Keep the requirements that apply to `platform`. pip would judge markers by our own."""
    kept = []
    for line in lock.replace("\\\n", " ").splitlines():
        if text := line.partition("#")[0].strip():
            head, *hashes = (part.strip() for part in text.split("--hash="))
            pin, _, marker = head.partition(";")
            if not marker or Marker(marker).evaluate(platform.markers):
                kept.append(" --hash=".join([pin.strip(), *hashes]))
    return "\n".join(kept) + "\n"


def _identify_dependencies(lock: Path, platform: Platform) -> str:
    """Name the set of wheels, without downloading it."""
    inputs = [
        select_requirements(lock.read_text(), platform),
        platform.python_series,
        *platform.tags,
    ]
    return hashlib.sha256("\n".join(inputs).encode()).hexdigest()


def build_dependencies(lock: Path, platform: Platform) -> Path:
    """Return an archive of the wheels, each checked against the lock."""
    entry = f"bundles/python-{_identify_dependencies(lock, platform)}.tar"
    return cache.once(entry, lambda path: _download(lock, platform, path))


def _download(lock: Path, platform: Platform, archive: Path) -> None:
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        requirements = Path(scratch, "requirements.txt")
        requirements.write_text(select_requirements(lock.read_text(), platform))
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


def prepare(
    lock: Path, platform: Platform, installed: Collection[str], *, download: bool
) -> dict[str, Any]:
    """`installed` holds the ids of the parts that the host has finished installing."""
    package = build_wheel()
    dependencies_id = _identify_dependencies(lock, platform)
    has_dependencies = dependencies_id in installed
    needed = download and not has_dependencies
    return {
        "current": has_dependencies and package.parent.name in installed,
        "package_id": package.parent.name,
        "dependencies_id": dependencies_id,
        "files": [str(package), *([str(build_dependencies(lock, platform))] if needed else [])],
    }


def build_wheel(package: Path = _PACKAGE) -> Path:
    """Return the wheel. Its directory is named by the SHA-256 of its content.

    Its bytes depend only on the package's files, not on how or where they were installed.
    """
    files = {
        f"messina/{path.relative_to(package)}": path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and _is_source(path.relative_to(package))
    }
    files |= {f"{_INFO}/{name}": text.encode() for name, text in _METADATA.items()}
    record = [
        f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in sorted(files.items())
    ]
    files[f"{_INFO}/RECORD"] = "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    identity = hashlib.sha256(files[f"{_INFO}/RECORD"]).hexdigest()
    entry = f"wheels/{identity}/messina-{messina.__version__}-py3-none-any.whl"
    return cache.once(entry, lambda path: path.write_bytes(_zip(files)))


def _is_source(path: Path) -> bool:
    return not any(part.startswith((".", "__pycache__")) or part[-1] == "~" for part in path.parts)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _zip(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()
