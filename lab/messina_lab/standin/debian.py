"""Lay out and pack the Debian packages, under the vendor's names."""

import shutil
import tempfile
from pathlib import Path

from messina_lab.standin import plugin, tools

_TREES = Path(__file__).with_name("packages")
# The relations between the vendor's packages. Each needs the others at its own version.
_PARTS = {
    "scylla": ("scylla-server", "scylla-kernel-conf", "scylla-node-exporter", "scylla-cqlsh"),
    "scylla-server": ("scylla-conf", "scylla-python3"),
    "scylla-conf": (),
    "scylla-kernel-conf": (),
    "scylla-node-exporter": (),
    "scylla-python3": (),
    "scylla-cqlsh": (),
}
_CONFLICTS = {"scylla-node-exporter": ("prometheus-node-exporter",)}
_OWN_NEEDS = {"scylla-server": ("openjdk-17-jre-headless | openjdk-21-jre-headless", "passwd")}
_CONTROL = """\
Package: {name}
Version: {version}
Architecture: all
Maintainer: Messina
Section: database
Priority: optional
{relations}Description: ScyllaDB stand-in for Messina's lab; not ScyllaDB
"""


def build_packages(directory: Path, release: str) -> None:
    version = f"{release}-1"
    for name, parts in _PARTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, name)
            _lay_out(root, name, release)
            needs = [*(f"{part} (= {version})" for part in parts), *_OWN_NEEDS.get(name, ())]
            fields = {"Depends": needs, "Conflicts": _CONFLICTS.get(name, ())}
            relations = "".join(f"{key}: {', '.join(of)}\n" for key, of in fields.items() if of)
            control = _CONTROL.format(name=name, version=version, relations=relations)
            (root / "DEBIAN/control").write_text(control)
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
