"""One lab for all these tests, converged once. If it cannot start, they fail."""

import os

import pytest
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import Lab

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def lab():
    lab = Lab()
    lab.command("up")
    if os.environ.get("MESSINA_LAB_CONVERGED") != "1":
        lab.playbook("site.yml")
    return lab
