"""Lay out and pack the Debian packages, under the vendor's names."""

import shutil
import tempfile
from pathlib import Path

from messina_lab.standin import plugin, tools

_TREES = Path(__file__).with_name("packages")
_PARTS = (
    "scylla-server",
    "scylla-conf",
    "scylla-kernel-conf",
    "scylla-node-exporter",
    "scylla-python3",
    "scylla-cqlsh",
)
_CONTROL = """\
Package: {name}
Version: {version}
Architecture: all
Maintainer: Messina
Section: database
Priority: optional
Depends: {depends}
Description: ScyllaDB stand-in for Messina's lab; not ScyllaDB
"""


def build_packages(directory: Path, release: str) -> None:
    version = f"{release}-1"
    depends = {
        "scylla": [f"{part} (= {version})" for part in _PARTS],
        "scylla-server": [f"scylla-conf (= {version})", "openjdk-17-jre-headless", "passwd"],
    }
    for name in ("scylla", *_PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, name)
            _lay_out(root, name, release)
            needs = ", ".join(depends.get(name, []))
            control = _CONTROL.format(name=name, version=version, depends=needs)
            (root / "DEBIAN/control").write_text(control.replace("Depends: \n", ""))
            _set_modes(root)
            deb = directory / f"{name}_{version}_all.deb"
            # Jars are compressed already.
            tools.run("dpkg-deb", "--root-owner-group", "-Znone", "--build", root, deb)


def _lay_out(root: Path, name: str, release: str) -> None:
    (root / "DEBIAN").mkdir(parents=True)
    if (_TREES / name).is_dir():
        shutil.copytree(_TREES / name, root, dirs_exist_ok=True)
    if settings := sorted(path for path in root.glob("etc/**/*") if path.is_file()):
        lines = [f"/{path.relative_to(root)}\n" for path in settings]
        (root / "DEBIAN/conffiles").write_text("".join(lines))
    if name == "scylla-server":
        home = root / "opt/scylladb"
        plugin.build_jar(home / "standin.jar", release)
        (home / "lib").mkdir()
        for jar in plugin.libraries():
            shutil.copyfile(jar, home / "lib" / jar.name)


def _set_modes(root: Path) -> None:
    """Go by content, because neither a wheel's modes nor the umask can be relied on."""
    for path in (root, *root.rglob("*")):
        path.chmod(0o755 if path.is_dir() or _is_script(path) else 0o644)


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"
