import pytest
from tests.support.writes import TABLE

from messina.compare import buckets
from messina.compare.fingerprints import Fingerprints
from messina.model.table import Column, Kind, RowShape
from messina.model.types import parse_type


def differing(types, left, right):
    key = (Column("k", parse_type("int"), Kind.PARTITION_KEY),)
    cells = tuple(Column(f"v{index}", parse_type(name)) for index, name in enumerate(types))
    fingerprints = Fingerprints(RowShape(TABLE, False, key, cells))
    comparison = buckets.Comparison(fingerprints, 1, lambda: left, lambda: right)
    return sorted(key for group in comparison.differing_keys() for (key,) in group.values())


@pytest.mark.parametrize(
    ("types", "left", "right"),
    [
        (["text", "text"], ("x0", "y"), ("x", "0y")),
        (["text", "text"], ("a|b", "c"), ("a", "b|c")),
        (["text"], (None,), ("None",)),
        (["text"], (None,), ("",)),
        (["double"], (0.0,), (-0.0,)),
        (["decimal"], ("0." + "1" * 40,), ("0." + "1" * 39 + "2",)),
        (["list<int>"], ("[1,2]",), ("[2, 1]",)),
        (["list<int>"], ("[1]",), ('"edited"',)),
    ],
)
def test_values_that_look_alike_differ(types, left, right):
    assert differing(types, [(1, *left)], [(1, *right)]) == [1]


@pytest.mark.parametrize(
    ("kind", "left", "right"),
    [
        ("decimal", "1.10", "1.1"),
        ("double", float("nan"), float("nan")),
        ("map<text, int>", '{"aa":1,"b":2}', '{"b": 2, "aa": 1}'),
        ("inet", "::ffff:102:304", "::ffff:1.2.3.4"),
    ],
)
def test_spellings_of_one_value_do_not(kind, left, right):
    assert differing([kind], [(1, left)], [(1, right)]) == []


def test_every_difference_is_found_when_they_do_not_fit_in_memory(monkeypatch):
    monkeypatch.setattr(buckets, "_ROWS_IN_MEMORY", 50)
    source = [(key, key) for key in range(1000)]
    replica = [(key, -key if key % 7 == 0 else key) for key in reversed(range(3, 1002))]
    expected = sorted({0, 1, 2, 1000, 1001, *range(7, 1000, 7)})
    assert differing(["int"], source, replica) == expected
