import pytest
from tests.support.writes import TABLE, Write, moment

from messina.core.errors import MessinaError
from messina.recovery.keys.undo import ChosenKeys, find_mistakes


def wrong_ones(keys, writes, end=None):
    chosen = ChosenKeys(TABLE, [key.split() for key in keys])
    events = {write.second: event for write in writes for event in write.events()}
    found = find_mistakes(chosen, [e for e in events.values() if chosen.touched_by(e)], end)
    return [
        second for second, e in events.items() if e["correlation_id"] in found.ids
    ], found.warnings


def test_the_mistake_is_each_keys_first_delete():
    writes = [Write(1, "insert"), Write(2, "delete partition"), Write(3, "delete")]
    writes += [Write(4, "delete range", p=2, c=0, before_c=5), Write(5, "delete", p=9)]
    seconds, warnings = wrong_ones(["p=1", "p=2 c=4", "p=2 c=5"], writes)
    assert seconds == [2, 4]
    assert [warning[:14] for warning in warnings] == ["1 later delete", "1 of the keys "]


def test_an_update_is_undone_only_when_the_mistakes_end_is_given():
    writes = [Write(second, "update", cells={"a": second}) for second in (1, 2, 3)]
    assert wrong_ones(["p=1"], writes, moment(2)) == ([1, 2], [])
    with pytest.raises(MessinaError, match="recovery_mistake_until"):
        wrong_ones(["p=1"], writes)
    with pytest.raises(MessinaError, match="no write to those keys"):
        wrong_ones(["p=1"], writes, moment(0))
