"""Which streams a window is read from, around a change of generation."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest

from messina.clients.scylla.cdc import Generations
from messina.core.errors import MessinaError
from messina.model.names import TableName

SECOND = 10**6
EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - as the driver gives it


def generations(published, tablets):
    """`published` has each generation's streams, a letter each, by its start in seconds."""

    def read(query, values=()):
        if "initial_tablets" in query:
            return [("k", 8 if tablets else None)]
        if "timestamps" in query:
            return [(EPOCH + timedelta(seconds=start),) for start in reversed(published)]
        streams = [letter.encode() for letter in published[values[-1] // 1000]]
        return [(stream if tablets else {stream},) for stream in streams]

    return Generations(SimpleNamespace(read_system=read, read_shared=read), TableName.parse("k.t"))


def letters(generation):
    return b"".join(generation.streams).decode()


@pytest.mark.parametrize("tablets", [False, True])
def test_the_last_streams_are_read_first_for_a_minute_more(tablets):
    found = generations({100: "zy", 200: "nm", 230: "bna"}, tablets)
    expected = {0: "yz", 199: "yz", 200: "yzmn", 259: "yzmnab", 260: "mnab", 290: "abn"}
    assert {at: letters(found.with_stragglers(at * SECOND)) for at in expected} == expected
    middle = found.with_stragglers(210 * SECOND)
    assert (middle.start, middle.end) == (200 * SECOND, 230 * SECOND)
    assert letters(found.at(210 * SECOND)) == "mn"


@pytest.mark.parametrize("tablets", [False, True])
def test_only_the_present_generation_must_list_its_streams(tablets):
    found = generations({100: "", 200: "a", 300: ""}, tablets)
    assert letters(found.with_stragglers(200 * SECOND)) == "a"
    for _ in range(2):
        with pytest.raises(MessinaError, match="lists no streams"):
            found.with_stragglers(300 * SECOND)
