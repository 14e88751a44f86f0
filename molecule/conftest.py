"""Gives each scenario's tests the fixtures of tests/lab, on the lab that Molecule converged."""

import pytest
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import Lab


@pytest.fixture(scope="session")
def lab():
    return Lab()
