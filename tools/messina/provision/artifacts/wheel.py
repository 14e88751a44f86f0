"""Make a wheel of the running `messina` package, for the hosts.

Its bytes depend only on the package's files, not on how or where they were installed.
"""

import base64
import hashlib
import io
import zipfile
from pathlib import Path

import messina
from messina.provision.artifacts import cache

_PACKAGE = Path(messina.__file__).parent
_INFO = f"messina-{messina.__version__}.dist-info"
_METADATA = {
    "METADATA": f"Metadata-Version: 2.1\nName: messina\nVersion: {messina.__version__}\n",
    "WHEEL": "Wheel-Version: 1.0\nGenerator: messina\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "entry_points.txt": "[console_scripts]\nmessina = messina.cli.app:main\n",
}


def build(package: Path = _PACKAGE) -> Path:
    """Return the wheel. Its directory is named by the SHA-256 of its content."""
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
