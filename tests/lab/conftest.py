"""One lab for all these tests, provisioned once. If it cannot start, they fail."""

import os
import time

import pytest
from tests.support import installs, lanes, provisioned
from tests.support.connections import cql, postgres  # noqa: F401
from tests.support.lab import GivenCluster, Lab
from tests.support.worn_lab import worn, worn_lab  # noqa: F401

_OUTPUT = pytest.StashKey()


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the groups
def pytest_collection_modifyitems(items):
    lanes.arrange(items)


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The `bin` of an environment that has only the built wheel and its dependencies."""
    return installs.from_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def lab(request, tmp_path_factory):
    """Provisioned from the wheel, outside the checkout. The tests then use the checkout."""
    if description := os.environ.get("MESSINA_TEST_CLUSTER"):
        return GivenCluster(description, tmp_path_factory.mktemp("given"))
    lab = Lab()
    with lanes.holding(lanes.shared_directory(request) / "provisioning"):
        if not provisioned.is_current(lab):
            wheel = request.getfixturevalue("wheel")
            request.config.stash[_OUTPUT] = provisioned.provision(lab, wheel)
    return lab


@pytest.fixture
def provisioning_output(lab, request):
    return (
        request.config.stash.get(_OUTPUT, None)
        or lab.playbook("site.yml", *provisioned.VERBOSE).output
    )


@pytest.fixture(autouse=True)
def _clear_of_midnight():
    """At midnight UTC the days of a load move on."""
    if (left := (1 - time.time()) % 86_400) < 240:
        time.sleep(left)


@pytest.fixture(autouse=True)
def _only_where_it_applies(request):
    """On the stand-in, nothing is skipped."""
    if request.node.get_closest_marker("needs_standin"):
        server = request.getfixturevalue("lab").server
        if not server.is_standin:
            pytest.skip(f"it is for the stand-in, and this is {server.version}")
    if mark := request.node.get_closest_marker("needs_release"):
        server = request.getfixturevalue("lab").server
        if server.release < mark.args:
            pytest.skip(f"it is for {mark.args} or later, and this is {server.version}")
