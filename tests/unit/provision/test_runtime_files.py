import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from messina.provision.artifacts import runtime
from messina.provision.artifacts.runtime import Platform

LOCK = """\
# A comment.
always==1 \\
    --hash=sha256:aa \\
    --hash=sha256:bb
    # via something
old==1 ; python_full_version < '3.11' \\
    --hash=sha256:cc
new==2 ; python_full_version >= '3.11' and platform_machine == 'aarch64' \\
    --hash=sha256:dd
windows==1 ; sys_platform == 'win32' \\
    --hash=sha256:ee
"""
JAMMY = Platform("3.10.12", "x86_64", "2.35")
TRIXIE = Platform("3.13.5", "aarch64", "2.41")

pytestmark = pytest.mark.usefixtures("cache_home")


@pytest.fixture
def package(tmp_path):
    source = tmp_path / "source"
    (source / "sql").mkdir(parents=True)
    (source / "__init__.py").write_text("")
    (source / "sql" / "merge.sql").write_text("SELECT 1")
    return source


def test_markers_are_judged_for_the_host():
    always = "always==1 --hash=sha256:aa --hash=sha256:bb"
    assert runtime.select_requirements(LOCK, JAMMY).splitlines() == [
        always,
        "old==1 --hash=sha256:cc",
    ]
    assert runtime.select_requirements(LOCK, TRIXIE).splitlines() == [
        always,
        "new==2 --hash=sha256:dd",
    ]


def test_a_host_takes_wheels_for_its_glibc_and_older():
    assert {"manylinux_2_35_x86_64", "manylinux_2_28_x86_64"} <= set(JAMMY.tags)
    assert "manylinux_2_36_x86_64" not in JAMMY.tags


def test_the_wheel_is_the_same_from_another_installation(package, tmp_path, cache_home):
    first = runtime.build_wheel(package)
    content = first.read_bytes()
    shutil.rmtree(cache_home)
    installed = shutil.copytree(package, tmp_path / "site-packages")
    (installed / "__pycache__").mkdir()
    (installed / "__pycache__" / "x.pyc").write_text("compiled")
    (installed / "__init__.py").chmod(0o600)
    os.utime(installed / "__init__.py", (1, 1))

    assert runtime.build_wheel(installed) == first
    assert first.read_bytes() == content


def test_changed_code_makes_another_wheel(package):
    first = runtime.build_wheel(package)
    (package / "sql" / "merge.sql").write_text("SELECT 2")
    second = runtime.build_wheel(package)
    assert second.parent != first.parent
    assert zipfile.ZipFile(second).read("messina/sql/merge.sql") == b"SELECT 2"


def test_pip_installs_the_wheel_with_its_command(package, tmp_path):
    target = tmp_path / "target"
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-index", "--target", target]
    subprocess.run(
        [*pip, runtime.build_wheel(package)], check=True, capture_output=True, timeout=120
    )
    assert "messina.cli.app" in (target / "bin" / "messina").read_text()


def test_a_host_with_the_dependencies_gets_only_our_wheel(tmp_path):
    lock = tmp_path / "requirements.lock"
    lock.write_text(LOCK)
    blank = runtime.prepare(lock, JAMMY, [], download=False)
    both = [blank["dependencies_id"], blank["package_id"]]

    stale = runtime.prepare(lock, JAMMY, both[:1], download=True)

    assert not stale["current"]
    assert [file.rpartition(".")[2] for file in stale["files"]] == ["whl"]
    assert runtime.prepare(lock, JAMMY, both, download=True)["current"]
    assert not runtime.prepare(lock, TRIXIE, both, download=False)["current"]
