"""Installing the working tree as users do, into environments of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.lab import REPOSITORY

_UV = Path(sys.executable).with_name("uv")


def from_wheel(scratch):
    _run(sys.executable, REPOSITORY / "scripts/build_dist.py", scratch)
    (wheel,) = scratch.glob("*.whl")
    return _install(scratch, wheel)


def from_git(scratch):
    """From a new repository, so that changes which are not committed yet are tested too."""
    clone = scratch / "repository"
    listed = _run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(None, listed.split("\0")):
        if os.path.lexists(REPOSITORY / name):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name, follow_symlinks=False)
    git = ("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "--message=test"]):
        _run(*git, *command)
    return _install(scratch, f"git+{clone.as_uri()}")


def of_release(scratch, commit):
    """An earlier release, with the dependencies that it had locked."""
    clone = scratch / "repository"
    _run("git", "clone", "--quiet", "--no-checkout", REPOSITORY, clone)
    _run("git", "-C", clone, "checkout", "--quiet", commit)
    return _install(scratch, f"git+{clone.as_uri()}@{commit}", clone / "requirements.lock")


def _install(scratch, requirement, lock=REPOSITORY / "requirements.lock"):
    """Return the environment's `bin`. It has the declared dependencies, at the locked versions."""
    venv = scratch / "venv"
    _run(_UV, "venv", "--quiet", "--python", sys.executable, venv)
    _run(_UV, "pip", "install", "--quiet", "--python", venv, "--constraints", lock, requirement)
    return venv / "bin"


def _run(*command):
    env = os.environ | {"UV_SYSTEM_CERTS": "true"}
    done = subprocess.run(
        command, cwd=REPOSITORY, env=env, capture_output=True, text=True, timeout=900, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
