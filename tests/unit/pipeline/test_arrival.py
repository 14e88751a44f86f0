"""The log keeps a row for 1,000 s, and is read between 5,000.2 and 5,000.4 s."""

from types import SimpleNamespace

import pytest

from messina.clients.scylla.raw import TimedPage
from messina.pipeline.capture.arrival import Arrivals

SECOND = 10**6


def arrival(stamp, ttl_left, *, host_is_behind=0, log_ttl=1000):
    arrivals = Arrivals(SimpleNamespace(ahead=lambda: host_is_behind * SECOND), log_ttl)
    arrivals.set_clock()
    page = TimedPage([], *(round((at - host_is_behind) * SECOND) for at in (5000.2, 5000.4)))
    found = arrivals.of(round(stamp * SECOND), ttl_left and ttl_left.to_bytes(4, "big"), page)
    return found and found / SECOND


@pytest.mark.parametrize("host_is_behind", [0, 60, -60])
def test_only_a_write_that_did_not_land_at_its_timestamp_has_one(host_is_behind):
    expected = {4990.0: None, 4990.9: None, 4989.5: None, 4980: 4990, 100: 4990, 4994: 4991}
    assert {at: arrival(at, 990, host_is_behind=host_is_behind) for at in expected} == expected


def test_a_row_with_another_ttl_or_none_tells_nothing():
    assert [arrival(4990, left) for left in (None, 50, 5000)] == [None] * 3
    assert arrival(4000, 990, log_ttl=0) is None
