"""What `make dist` builds, used outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from tests.support.lab import REPOSITORY


def run(program, *arguments, cwd, **env):
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        cwd=cwd,
        env=os.environ | env,
        input="",
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    built = tmp_path_factory.mktemp("elsewhere") / "dist"
    run("python", REPOSITORY / "scripts/build_dist.py", built, cwd=built.parent)
    return built


def test_the_tarball_alone_provides_the_collection(dist, tmp_path):
    (tarball,) = dist.glob("messina-stack-*.tar.gz")
    alone = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "0"}
    run(
        "ansible-galaxy",
        "collection",
        "install",
        "--no-deps",
        "--offline",
        tarball,
        cwd=tmp_path,
        **alone,
    )
    output = run(
        *("ansible-playbook", "messina.stack.validate", "-vv"),
        *("--inventory", REPOSITORY / "inventories/existing_cluster"),
        cwd=tmp_path,
        SCYLLA_ADMIN_PASSWORD="sesame",
        ANSIBLE_SSH_EXECUTABLE="/bin/false",
        **alone,
    )
    assert f"task path: {tmp_path}/ansible_collections/messina/stack/roles/" in output


def test_the_builder_accepts_the_execution_environment(dist):
    shutil.copy(REPOSITORY / "execution-environment.yml", dist.parent)
    run("ansible-builder", "create", cwd=dist.parent)
    (wheel,) = dist.glob("*.whl")
    assert (dist.parent / "context/_build/messina" / wheel.name).is_file()
