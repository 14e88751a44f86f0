import pytest

from messina.core.errors import MessinaError
from messina.model.checkpoint import Checkpoint, Partway, Slice
from messina.model.names import TableName
from messina.pipeline.promote.watermark import PendingCheckpoints

HALVES = [Slice(TableName("ks", "t"), index, 2) for index in range(2)]


def time_reached(pending, *arguments):
    found = pending.watermark(*arguments)
    return found and found[0]


def test_the_watermark_waits_for_every_partition_of_every_slice():
    pending = PendingCheckpoints()
    for time, offsets in ((10, {"0": 4}), (20, {"0": 4, "1": 0}), (40, {"0": 9, "1": 0})):
        pending.add("ks.t/0/2", Checkpoint(time, offsets))
    assert time_reached(pending, HALVES, 1, {"0": 4}) is None
    pending.add("ks.t/1/2", Checkpoint(30, {}))
    promoted = [{"0": 3}, {"0": 9}, {"0": 8, "1": 0}, {"0": 9, "1": 0}]
    assert [time_reached(pending, HALVES, 1, offsets) for offsets in promoted] == [None, 10, 20, 30]


def test_offsets_of_one_topic_say_nothing_of_the_next():
    pending = PendingCheckpoints()
    pending.add("ks.t/0/2", Checkpoint(10, {"0": 4}))
    assert time_reached(pending, HALVES[:1], 2, {"0": 4}) is None
    pending.add("ks.t/0/2", Checkpoint(20, {"0": 1}, topic_version=2))
    assert time_reached(pending, HALVES[:1], 1, {"0": 4}) is None
    assert time_reached(pending, HALVES[:1], 2, {"0": 1}) == 20


def test_a_long_outage_never_puts_the_watermark_ahead():
    pending = PendingCheckpoints()
    for n in range(10_000):
        pending.add("ks.t/0/2", Checkpoint(n, {"0": n}))
    assert time_reached(pending, HALVES[:1], 1, {"0": 5000}) <= 5000
    assert time_reached(pending, HALVES[:1], 1, {"0": 9999}) == 9999


def test_a_stored_checkpoint_opens():
    stored = b"""{"format_version": 1, "time": 5, "offsets": {"0": 7},
        "partway": {"window_end": 9, "stream": "ab", "after": "cd"},
        "topic_version": 2, "truncated_at": 3, "log_ttl": 60, "whole_from": 4, "relayed": null,
        "diverted": {"time": 20, "offsets": {}, "partway": null, "whole_from": 20, "relayed": null,
            "topic_version": 1, "truncated_at": 0, "log_ttl": 0, "diverted": null}}"""
    expected = Checkpoint(
        5, {"0": 7}, Partway(9, "ab", "cd"), 2, 3, 60, Checkpoint(20, whole_from=20), 4
    )
    assert Checkpoint.from_json(stored) == expected
    assert Checkpoint.from_json(expected.to_json().encode()) == expected


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [(b'{"format_version": 2}', "newer Messina"), (b"x", "not a checkpoint")],
)
def test_another_format_is_refused(stored, complaint):
    with pytest.raises(MessinaError, match=complaint):
        Checkpoint.from_json(stored)


def test_checkpoints_of_lost_events_are_forgotten_when_capture_is_sent_back():
    pending = PendingCheckpoints()
    for time, offsets in ((90, {"0": 5}), (10, {}), (20, {"0": 8})):
        pending.add("ks.t/0/2", Checkpoint(time, offsets))
    assert time_reached(pending, HALVES[:1], 1, {"0": 6}) == 10
