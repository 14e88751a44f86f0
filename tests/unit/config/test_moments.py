from datetime import datetime, timedelta, timezone

import pytest

from messina.cli.table_options import instant
from messina.core.errors import MessinaError
from messina.recovery.table.request import Request

READERS = [
    instant,
    lambda text, overwrites=False: (
        Request.parse("a.b", until=text, confirm="lab" if overwrites else None).until
    ),
]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("text", ["90m", "1h30m", "90 minutes ago"])
def test_a_duration_is_that_long_ago(read, text):
    expected = datetime.now(timezone.utc) - timedelta(minutes=90)
    assert abs(read(text) - expected) < timedelta(seconds=30)


@pytest.mark.parametrize("read", READERS)
def test_what_overwrites_takes_only_a_time_that_stays_put(read):
    with pytest.raises(MessinaError, match=r"moves with the clock.* stands for 20\d\d-.*Z\.$"):
        read("10m", overwrites=True)
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone.utc)
    assert read("2026-03-01 13:00+01", overwrites=True) == noon
