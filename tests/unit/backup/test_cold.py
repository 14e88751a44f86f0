"""Waiting for a thaw, in a store where every object takes a set number of polls."""

from collections import Counter
from types import SimpleNamespace

import pytest

from messina.backup.repository import cold
from messina.core.errors import InconclusiveError


@pytest.mark.parametrize(("polls", "is_in_time"), [(21, True), (20, False)])
def test_a_poll_asks_about_one_batch_and_not_about_all(monkeypatch, polls, is_in_time):
    asked, clock = Counter(), [0]

    def attempts(*_):
        for clock[0] in range(polls):
            yield

    def thaw(key):
        asked[key] += 1
        return key == "warm" or clock[0] >= (20 if key == "57" else 10)

    monkeypatch.setattr(cold, "_BATCH", 10)
    monkeypatch.setattr(cold, "attempts", attempts)
    archive = SimpleNamespace(
        store=SimpleNamespace(thaw=thaw), objects=SimpleNamespace(key=str), url="there"
    )
    blobs = iter([*range(100), "warm"])
    if is_in_time:
        cold.thaw(archive, blobs, 1, print)
        assert asked == {"warm": 1, **{str(n): 11 if n < 10 else 2 for n in range(100)}, "57": 12}
    else:
        with pytest.raises(InconclusiveError, match="41 object"):
            cold.thaw(archive, blobs, 1, print)
