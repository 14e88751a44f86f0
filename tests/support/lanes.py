"""Two pytest-xdist workers on one lab. Its tests mostly wait, so two take little longer than one.

A test runs in the main lane, unless it has `@pytest.mark.lane("backups")` or `lane("alone")`.
A backup fails beside another, or beside a DROP TABLE, so the tests that do either share a lane.
Those that break a service for long, or race the clock, run alone at the end.
"""

import fcntl
from contextlib import contextmanager

import pytest

_ORDER = ["backups", "main", "alone"]


def lane_of(item):
    mark = item.get_closest_marker("lane")
    return mark.args[0] if mark else "main"


def arrange(items):
    items.sort(key=lambda item: _ORDER.index(lane_of(item)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(lane_of(item)))


def shared_directory(request):
    own = request.getfixturevalue("tmp_path_factory").getbasetemp()
    return own.parent if hasattr(request.config, "workerinput") else own


@contextmanager
def holding(path, *, with_others=False):
    """The test's own timeout bounds the wait."""
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH if with_others else fcntl.LOCK_EX)
        yield
