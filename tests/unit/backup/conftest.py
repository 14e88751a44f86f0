import os
from itertools import count

import pytest
from tests.support.small_cluster import SmallCluster


@pytest.fixture(autouse=True)
def _without_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def new_cluster(tmp_path):
    """Each has a store of its own."""
    numbers = count()
    return lambda *args, **options: SmallCluster(tmp_path / str(next(numbers)), *args, **options)


@pytest.fixture
def cluster(new_cluster):
    return new_cluster()
