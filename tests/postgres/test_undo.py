"""What an undo makes of the journal: which rows it would write, and which it leaves."""

import pytest
from tests.support.writes import TABLE, Write, microseconds, moment

from messina.core.errors import MessinaError
from messina.model import key_text
from messina.pipeline.history import changes
from messina.pipeline.schema import layout
from messina.pipeline.state import undos
from messina.recovery.key_file import read_keys
from messina.recovery.undo import cells, journal, races
from messina.recovery.undo.choice import Choice
from messina.recovery.undo.correction import work_out
from messina.recovery.undo.request import UndoRequest
from messina.recovery.undo.result import ShownRow
from messina.recovery.undo.write_back import Written

NOW = microseconds(50)
RIGHT = Write(1, "insert", cells={"a": 1, "b": "good"}, add=(1, 2))
AS_IT_WAS = {"a": "1", "b": "good", "s": "[1,2]"}


def update(second, c=1, **given):
    more = {name: given.pop(name) for name in ("add", "remove", "ttl") if name in given}
    return Write(second, "update", c=c, cells=given, **more)


def corrections(pipeline, **asked):
    """Of the writes from second 10 through second 19."""
    request = UndoRequest(TABLE.name, moment(10), moment(19), **asked)
    choice = Choice.parse(pipeline.entry.table, request, microseconds(10), NOW)
    rows = journal.chosen(pipeline.db, choice)
    return [found for row in rows if (found := work_out(row, choice.narrowed(rows), NOW))]


def outcome(pipeline, **asked):
    """By clustering key: the row afterwards, or the columns in conflict."""
    shown = (ShownRow.of(c) for c in corrections(pipeline, **asked) if c.parts or c.conflict)
    return {int(row.key["c"]): row.columns if row.reason else row.after for row in shown}


@pytest.mark.parametrize(
    ("writes", "expected"),
    [
        ([update(10, a=100), update(11, a=10_000)], {1: AS_IT_WAS}),
        ([update(10, a=100), update(20, b="frozen")], {1: AS_IT_WAS | {"b": "frozen"}}),
        ([update(10, a=100), update(20, a=99)], {1: ["a"]}),
        ([update(10, a=100), update(20, a=100)], {1: ["a"]}),
        ([update(10, a=100), Write(20, "delete")], {1: ["a"]}),
        ([update(10, a=100, b="good"), update(20, b="frozen")], {1: AS_IT_WAS | {"b": "frozen"}}),
        ([update(10, a=100), update(11, a=1), update(20, a=7)], {}),
        ([update(10, a=None)], {1: AS_IT_WAS}),
        ([update(10, a=1, ttl=5)], {1: AS_IT_WAS}),
        ([update(2, a=5, ttl=30), update(10, a=100)], {1: AS_IT_WAS | {"a": None}}),
        (
            [update(10, remove=(1,), add=(3,)), update(20, add=(4,))],
            {1: AS_IT_WAS | {"s": "[1,2,4]"}},
        ),
        ([update(10, add=(3,)), update(20, add=(3,))], {1: ["s"]}),
        ([Write(10, "delete partition")], {1: AS_IT_WAS}),
        ([Write(10, "delete"), Write(20, "delete partition")], {1: ["a", "b", "s"]}),
        ([Write(10, "delete range", c=0, before_c=5), update(20, a=7)], {1: ["a"]}),
        ([Write(10, "insert", cells={"a": 9})], {1: AS_IT_WAS}),
        ([Write(10, "insert", c=2, cells={"a": 9})], {2: None}),
        ([Write(10, "insert", c=2, cells={"a": 9}), update(20, c=2, b="x")], {2: ["a"]}),
        ([update(10, c=2, a=9), update(20, c=2, b="x")], {2: {"a": None, "b": "x", "s": None}}),
    ],
)
def test_each_cell_goes_back_unless_it_was_written_again(pipeline, writes, expected):
    for write in (RIGHT, *writes):
        pipeline.promote(write)
    assert outcome(pipeline) == expected


def test_a_value_picks_the_writes_that_set_it_and_not_those_that_kept_it(pipeline):
    others = [Write(1, "insert", c=c, cells={"a": 1, "b": "good"}) for c in (2, 3)]
    pipeline.promote(RIGHT, *others, update(10, a=100, b="v2"), update(11, add=(7,)))
    pipeline.promote(update(12, c=2, a=2, b="v1"))
    pipeline.promote(
        update(12, c=3, a=100, b="v2"), update(13, c=3, a=99), update(14, c=3, a=9, b="v2")
    )
    assert outcome(pipeline, where=("b=v2",)) == {1: AS_IT_WAS | {"s": "[1,2,7]"}, 3: ["a"]}
    search = changes.Search({}, moment(10), where=key_text.parse_values(TABLE, ["b=v2"]))
    found = changes.summarise(pipeline.db, pipeline.entry, search)
    assert (found.changes, found.rows, found.columns) == (3, 2, {"a": 3, "b": 2})
    assert (found.first, found.last) == (moment(10), moment(14))


def test_a_column_and_a_key_narrow_it(pipeline):
    pipeline.promote(RIGHT, update(10, a=100, b="v2"), update(10, c=2, a=5), update(20, b="v1"))
    assert outcome(pipeline, keys=(("p=1", "c=1"),)) == {1: ["b"]}
    assert outcome(pipeline, keys=(("c=1",),), columns=("a",)) == {1: AS_IT_WAS | {"b": "v1"}}


def test_a_key_without_a_chosen_write_is_known(pipeline):
    pipeline.promote(RIGHT, update(10, a=100))
    keys = (("p=1", "c=1"), ("p=2",), ("p=1",))
    choice = Choice.parse(TABLE, UndoRequest(TABLE.name, moment(10), keys=keys), 0, NOW)
    assert choice.keys_without(found.row for found in corrections(pipeline, keys=keys)) == [2]


def test_without_an_end_the_mistake_is_each_keys_first_delete(pipeline):
    second = Write(1, "insert", c=2, cells={"a": 2})
    pipeline.promote(RIGHT, second, update(10, a=7), Write(11, "delete"), Write(12, "delete", c=2))
    assert outcome(pipeline, keys=(("p=1",),), first_deletes=True) == {1: AS_IT_WAS | {"a": "7"}}


def undo_at(pipeline, second, write):
    undos.begin(pipeline.db, name := f"undo {second}", TABLE.name, "", "operator", "host")
    undos.claim(pipeline.db, name, TABLE.name, microseconds(second), [write.events()[0]["row_key"]])
    pipeline.promote(write)
    return name


def test_an_undo_is_marked_in_history_and_is_no_conflict_for_a_rerun(pipeline):
    pipeline.promote(RIGHT, update(10, a=100), update(30, c=2, a=1))
    undo_at(pipeline, 30, update(30, a=1))
    marked = "SELECT c, _origin FROM ks_history.t WHERE _valid_from = $1 ORDER BY 1"
    assert pipeline.query(marked, moment(30)) == [(1, "undo"), (2, "stream")]
    assert outcome(pipeline) == {}
    undo_at(pipeline, 31, update(31, a=100))
    assert outcome(pipeline) == {1: AS_IT_WAS}


@pytest.mark.parametrize(
    ("racing", "expected"),
    [
        (update(29, a=99), {"a": b"\0\0\0\x63", "b": b"v2"}),  # which the undo overwrote
        (update(31, a=99), {"b": b"v2"}),
        (update(33, a=2), None),  # it came after the undo had landed
        (update(31, add=(9,)), None),
    ],
)
def test_a_raced_row_is_given_back_to_the_racing_write(pipeline, racing, expected):
    pipeline.promote(RIGHT, update(10, a=100, b="v2"))
    [correction] = corrections(pipeline)
    own = undo_at(pipeline, 30, update(30, a=1, b="good"))
    pipeline.promote(racing)
    [target] = layout.targets(pipeline.entry.table)
    [row] = journal.read(pipeline.db, target, [correction.row.row_key], microseconds(10))
    back = races.withdrawal(Written(correction, microseconds(30), microseconds(32)), row, own, NOW)
    put = back and {p.column.name: cells.value_of(p.column, held) for p, held in back.parts.items()}
    assert (put, bool(correction.conflict)) == (expected, bool(expected))


def test_a_rerun_finds_the_write_that_an_attempt_overwrote(pipeline):
    pipeline.promote(RIGHT, update(10, a=100), update(29, a=99))
    attempt = undo_at(pipeline, 30, update(30, a=1))
    [correction] = corrections(pipeline)
    assert correction.conflict
    assert undos.unfinished(pipeline.db, TABLE.name, "") == {attempt}
    assert ShownRow.of(races.taken_back(correction.row, {attempt}, NOW)).after["a"] == "99"


@pytest.mark.parametrize(
    "saved",
    [
        b"p,c\n1,2\n3,4\n",
        b'\xef\xbb\xbf"p","c"\r\n"1","2"\r\n\r\n3,4',
        b"p, c\r1, 2\r3, 4\r,\r",
        b"p,c,\n1,2,\n  \n3,4,\n",
    ],
)
def test_a_file_of_keys_reads_as_people_save_it(tmp_path, saved):
    (tmp_path / "keys").write_bytes(saved)
    keys = [key_text.parse(TABLE, words) for words in read_keys(tmp_path / "keys")]
    assert [[value[-1] for value in key.values()] for key in keys] == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "has no key"),
        (b"p,c\n", "has no key"),
        (b"p;c\n1;2\n", "not separated by commas"),
        (b"p,c\n1\n", "Key 1 .* has 1 value"),
        ("p,c\n1,2\n".encode("utf-16"), "cannot be read"),
    ],
)
def test_any_other_file_of_keys_is_refused(tmp_path, saved, cause):
    (tmp_path / "keys").write_bytes(saved)
    with pytest.raises(MessinaError, match=cause):
        read_keys(tmp_path / "keys")
