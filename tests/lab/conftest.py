"""One lab for all these tests, converged once. If it cannot start, they fail."""

import os
import subprocess

import pytest
from tests.support import installs
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import Lab

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The `bin` of an environment that has only the built wheel and its dependencies."""
    return installs.from_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def lab(request):
    """Provisioned from the wheel, outside the checkout. The tests then use the checkout."""
    lab = Lab()
    if os.environ.get("MESSINA_LAB_CONVERGED") == "1":
        lab.command("up")
        return lab
    programs = request.getfixturevalue("wheel")
    installed = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([programs / "messina-lab", "up"], cwd=programs, timeout=1800, check=True)
    lab.playbook("messina.stack.site", cwd=programs, env=installed)
    return lab
