"""Gives each scenario's tests the fixtures of tests/lab, on the lab that Molecule converged."""

import pytest
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import Lab
from tests.support.worn_lab import worn, worn_lab  # noqa: F401


@pytest.fixture(scope="session")
def lab():
    return Lab()
