"""Compile the Java plug-in."""

import os
import tempfile
import zipfile
from pathlib import Path

from messina.provision.artifacts import fetch
from messina_lab.standin import tools

_HERE = Path(__file__).parent
# Cassandra's jars name other jars and annotations that they do not ship: that is what path and
# classfile would report.
_LINT = ("-Xlint:all,-path,-classfile", "-Werror")
_QUICK_JVM = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")


def libraries() -> list[Path]:
    return fetch.fetch(_HERE / "jars.lock")


def lint() -> None:
    with tempfile.TemporaryDirectory() as classes:
        _compile(Path(classes), *_LINT)


def build_jar(jar: Path, version: str) -> None:
    with tempfile.TemporaryDirectory() as classes, zipfile.ZipFile(jar, "w") as archive:
        _compile(Path(classes))
        manifest = f"Manifest-Version: 1.0\nImplementation-Version: {version}\n"
        archive.writestr("META-INF/MANIFEST.MF", manifest)
        for file in sorted(Path(classes).rglob("*.class")):
            archive.write(file, file.relative_to(classes))


def _compile(classes: Path, *options: str) -> None:
    class_path = os.pathsep.join(map(str, libraries()))
    sources = sorted((_HERE / "java").rglob("*.java"))
    javac = ("javac", *_QUICK_JVM, "--release", "17", "-proc:none", "-encoding", "UTF-8")
    tools.run(*javac, *options, "-cp", class_path, "-d", classes, *sources)
