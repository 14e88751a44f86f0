"""Gives each scenario's tests the fixtures of tests/lab, on the lab that Molecule converged."""

import os

import pytest
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import Lab

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def lab():
    return Lab()
