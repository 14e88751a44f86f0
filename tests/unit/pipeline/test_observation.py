"""How a row that a SELECT showed is dated. Capture starts at 100, and reads settle at 200."""

import struct
from unittest.mock import Mock

from tests.support.writes import TABLE

from messina.clients.scylla.rows import SourceRows
from messina.pipeline.scan.observation import Reading, present

FIRST_BACKFILL, RESYNC = Reading(205, 200, logged_from=100), Reading(205, 200)


def observe(reading, a_written=None, b_written=None):
    """(timestamp, operation, touched) for each event. A column with no write time is null."""
    source = SourceRows(Mock(), TABLE.shapes[0], with_times=True)
    cells = (a_written and bytes(4), b_written and b"text", None)
    times = [cell for at in (a_written, b_written) for cell in (at and struct.pack(">q", at), None)]
    events = present(source, (bytes(4), bytes(4), *cells, *times), b"key", reading)
    return sorted((e["commit_timestamp"], e["operation"], e["touched"]) for e in events)


def test_a_first_backfill_dates_a_row_by_its_newest_unlogged_cell():
    assert observe(FIRST_BACKFILL, 10, 20) == [(20, "INSERT", ["a", "b"])]
    assert observe(FIRST_BACKFILL, 10, 150) == [(10, "INSERT", ["a"]), (150, "UPDATE", ["b"])]


def test_a_first_backfill_writes_no_null_over_what_the_log_says_of_that_moment():
    assert observe(FIRST_BACKFILL, 150) == [(150, "INSERT", ["a"])]


def test_a_resync_outranks_what_came_before_it_but_not_what_came_after():
    assert observe(RESYNC, 10) == [(200, "INSERT", ["a", "b", "s"])]
    assert observe(RESYNC, 203) == [(200, "UPDATE", ["b", "s"]), (203, "INSERT", ["a"])]


def test_an_absurd_write_time_is_not_believed():
    assert observe(RESYNC, 10**18) == [(200, "INSERT", ["a", "b", "s"])]
    assert observe(FIRST_BACKFILL, 10**18) == [(200, "INSERT", ["a"])]
