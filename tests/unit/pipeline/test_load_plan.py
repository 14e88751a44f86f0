from datetime import date, datetime, timezone

import pytest

from messina.config.pipeline import TableSettings
from messina.pipeline.scan import loader
from messina.pipeline.state.loads import LoadedDay


def noon(day):
    return int(datetime(2026, 3, day, 12, tzinfo=timezone.utc).timestamp()) * 10**6


@pytest.mark.parametrize(
    ("read_on", "resync_on", "expected"),
    [
        ({}, None, range(1, 11)),
        (dict.fromkeys(range(1, 10), 9), None, [7, 8, 9, 10]),
        (dict.fromkeys([1, 2, 4, 5, 6], 9), None, [3, 7, 8, 9, 10]),
        (dict.fromkeys(range(1, 5), 4), None, range(2, 11)),
        (dict.fromkeys(range(1, 10), 10), None, [10]),
        ({1: 5, 2: 9}, 8, [1, *range(3, 11)]),
    ],
    ids=["first", "lookback", "gap", "after_an_outage", "resumed", "resync"],
)
def test_the_days_that_a_load_on_the_tenth_reads(read_on, resync_on, expected):
    days = [date(2026, 3, n) for n in range(1, 11)]
    loaded = {days[n - 1]: LoadedDay(1, noon(on)) for n, on in read_on.items()}
    resync_at = resync_on and noon(resync_on)
    found = loader.wanted_days(days, loaded, lookback=2, started_at=noon(10), resync_at=resync_at)
    assert [day.day for day in found] == list(expected)


@pytest.mark.parametrize(
    ("found", "held", "known", "complaint"),
    [
        (0, 1, 1, "is empty"),
        (49, 100, 100, "has shrunk from 100 rows to 49"),
        (501, 100, 100, "has grown from 100 rows to 501"),
        (50, 100, 100, None),
        (500, 100, 100, None),
        (10**6, 5, None, None),
        (1, 4, 4, None),
        (0, 0, 0, None),
    ],
)
def test_the_guard_on_row_counts(found, held, known, complaint):
    declared, said = TableSettings(name="ks.t", capture="compare"), ""
    try:
        loader.check_row_count(declared, "It", found=found, held=held, known=known)
    except loader.RowCountError as error:
        said = error.cause
    assert complaint in said if complaint else not said
