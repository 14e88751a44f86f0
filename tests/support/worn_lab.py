"""A lab that some tests change for good, so that its tests can still run in any order.

A test with `@pytest.mark.wear(N)` copes with what those of a lower N leave, and no more.
"""

from contextlib import ExitStack

import pytest


class _WornLab(ExitStack):
    wear = made = None


@pytest.fixture(scope="module")
def worn_lab():
    with _WornLab() as lab:
        yield lab


@pytest.fixture
def worn(worn_lab, request, tmp_path_factory):
    """What the module's context manager `new_lab(directory)` yields, anew if it has to be."""
    mark = request.node.get_closest_marker("wear")
    wear = mark.args[0] if mark else 0
    if worn_lab.made is None or worn_lab.wear > wear:
        worn_lab.close()
        worn_lab.made = None
        new_lab = request.module.new_lab(tmp_path_factory.mktemp("lab"))
        worn_lab.made = worn_lab.enter_context(new_lab)
    worn_lab.wear = wear
    return worn_lab.made
