"""An undo takes the parts in which ScyllaDB logs one write together."""

from itertools import permutations

import pytest

from messina.model.table import Column
from messina.model.types import parse_type
from messina.recovery.undo import cells
from messina.recovery.undo.cells import Cell, Change, Write

AUTHOR, AMOUNT = (Column(name, parse_type("text", {})) for name in ("author", "amount"))
TAGS = Column("tags", parse_type("set<int>", {}))
NEW_TAG = {"2": Cell(b"", 99, b"2")}


def appended(writes):
    found = []
    for write in writes:
        cells.append(found, write)
    return found


# UPDATE t USING TTL 90 SET author = 'bad', amount = null, tags = {2}
WITH_TTL = Write(9, "a", {AUTHOR: cells.whole(b"bad", 99), TAGS: Change(False, NEW_TAG)})
WITHOUT = Write(9, "b", {AMOUNT: cells.whole(None, None), TAGS: Change(True, {})})


@pytest.mark.parametrize("parts", list(permutations([WITH_TTL, WITHOUT])))
def test_the_parts_of_a_write_are_one(parts):
    [write] = appended(parts)
    before = {AMOUNT: {"": Cell(b"5")}, TAGS: {"1": Cell(b"", None, b"1")}}
    after = {AUTHOR: {"": Cell(b"bad", 99)}, AMOUNT: {}, TAGS: NEW_TAG}
    assert cells.applied(before, write) == after


def test_another_time_or_a_delete_is_another_write():
    writes = [WITH_TTL, Write(9, "c", deletes=True), Write(10, "d", WITHOUT.changes)]
    assert appended(writes) == writes


@pytest.mark.parametrize(("values", "winner"), [((b"1", b"2"), b"2"), ((b"1", None), None)])
def test_a_tie_goes_as_in_cql(values, winner):
    for order in permutations(values):
        [write] = appended(Write(9, "a", {AMOUNT: cells.whole(value, None)}) for value in order)
        assert write.changes == {AMOUNT: cells.whole(winner, None)}
