"""Wire values and JSON, held to the driver's own serialisation and to literal expectations."""

import datetime
import ipaddress
import math
import struct
import uuid
from decimal import Decimal

import pytest
from cassandra import cqltypes, util
from hypothesis import given, settings
from hypothesis import strategies as st

from messina.core.errors import MessinaError
from messina.model.framing import split
from messina.model.nested import from_json, to_json
from messina.model.ordering import sort_key
from messina.model.scalars import SCALARS
from messina.model.types import parse_type
from messina.model.unsorting import value_of

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
USER_TYPES = {"point": [("x", "int"), ("Label", "text")]}


def uuid_order(value):
    version = value.bytes[6] >> 4
    return version, (value.time if version == 1 else value.bytes[:8]), value.bytes[8:]


def float_order(value):
    return (1, 0, 0) if math.isnan(value) else (0, value, math.copysign(1, value))


timeuuids = st.builds(lambda n: uuid.UUID(int=n, version=1), st.integers(0, 2**128 - 1))
decimals = st.builds(lambda n, e: Decimal(f"{n}E{e}"), st.integers(), st.integers(-30, 30))

# Each type's values, and how CQL's documentation says that they sort.
SAMPLES = {
    "tinyint": (st.integers(-128, 127), None),
    "int": (st.integers(-(2**31), 2**31 - 1), None),
    "bigint": (st.integers(-(2**63), 2**63 - 1), None),
    "timestamp": (st.integers(-(2**63), 2**63 - 1), None),
    "varint": (st.integers(), None),
    "decimal": (decimals, None),
    "float": (st.floats(width=32, allow_nan=False) | st.just(math.nan), float_order),
    "double": (st.floats(allow_nan=False) | st.just(math.nan), float_order),
    "boolean": (st.booleans(), None),
    "text": (st.text(alphabet='\0\ufdd00a"\\é😀'), str.encode),
    "blob": (st.binary(max_size=4), None),
    "inet": (st.ip_addresses(), lambda address: address.packed),
    "date": (st.integers(-(2**31), 2**31 - 1).map(util.Date), lambda d: d.days_from_epoch),
    "time": (st.integers(0, 86400 * 10**9 - 1).map(util.Time), lambda t: t.nanosecond_time),
    "uuid": (st.uuids() | timeuuids, uuid_order),
    "timeuuid": (timeuuids, lambda u: (u.time, struct.unpack("8b", u.bytes[8:]))),
}


def serialise(kind, value):
    if kind == "timestamp":
        return struct.pack(">q", value)
    return cqltypes._cqltypes[kind].serialize(str(value) if kind == "inet" else value, 4)


def framed(*parts):
    return b"".join(struct.pack(">i", -1 if p is None else len(p)) + (p or b"") for p in parts)


@pytest.mark.parametrize("kind", SAMPLES)
@seeded
@given(data=st.data())
def test_nothing_is_lost_on_the_wire_or_in_json(kind, data):
    cell = serialise(kind, data.draw(SAMPLES[kind][0]))
    wire = SCALARS[kind].read(cell)
    assert SCALARS[kind].encode(wire) == cell
    assert not (isinstance(wire, str) and "\0" in wire)
    as_map, one_pair = parse_type(f"map<{kind}, {kind}>"), b"\0\0\0\1" + framed(cell, cell)
    assert from_json(as_map, to_json(as_map, one_pair)) == one_pair


@pytest.mark.parametrize("kind", SAMPLES)
@seeded
@given(data=st.data())
def test_sort_keys_order_as_cql_does(kind, data):
    values, order = SAMPLES[kind]
    pair = [data.draw(values), data.draw(values)]
    a, b = map(order or (lambda value: value), pair)
    for descending in (False, True):
        x, y = (sort_key(parse_type(kind), serialise(kind, v), descending=descending) for v in pair)
        assert (x < y, x == y) == (a > b if descending else a < b, a == b)
        assert x == y or not (x.startswith(y) or y.startswith(x))


@seeded
@given(*[st.lists(st.text("a\0", max_size=2), max_size=3)] * 2)
def test_lists_sort_element_by_element(a, b):
    cells = [struct.pack(">i", len(v)) + framed(*map(str.encode, v)) for v in (a, b)]
    x, y = (sort_key(parse_type("frozen<list<text>>"), cell) for cell in cells)
    assert (x < y, x == y) == (a < b, a == b)


@pytest.mark.parametrize(
    ("kind", "value", "wire"),
    [
        ("decimal", Decimal("1.10"), "1.10"),
        ("decimal", Decimal("1E-8"), "0.00000001"),
        ("decimal", Decimal("1E+3"), "1E+3"),
        ("decimal", Decimal("-5E-20000"), "-5E-20000"),
        ("varint", 2**70, "1180591620717411303424"),
        ("date", datetime.date(1969, 12, 31), -1),
        ("time", util.Time("00:00:01.000000001"), 1_000_000_001),
        ("duration", util.Duration(-1, -2, -3), "-1mo2d3ns"),
        ("inet", ipaddress.ip_address("2001:db8::1"), "2001:db8::1"),
        ("text", "a\0b\ufdd0", "a\ufdd00b\ufdd0\ufdd0"),
    ],
)
def test_wire_values_are_as_documented(kind, value, wire):
    assert SCALARS[kind].read(serialise(kind, value)) == wire
    assert SCALARS[kind].encode(wire) == serialise(kind, value)


@pytest.mark.parametrize(
    ("spelling", "cell", "text"),
    [
        ("frozen<point>", framed(b"\0\0\0\1", None), '{"x":1,"Label":null}'),
        (
            "tuple<timestamp, blob>",
            framed(bytes(8), b"\xff"),
            '["1970-01-01T00:00:00.000Z","0xff"]',
        ),
        ("vector<float, 2>", struct.pack(">2f", 0.1, -0.0), '[0.1,"-0.0"]'),
        ("vector<text, 2>", b"\1a\2bc", '["a","bc"]'),
        ("map<int, text>", b"\0\0\0\1" + framed(b"\0\0\0\7", b"x"), '{"7":"x"}'),
    ],
)
def test_nested_values_are_plain_json(spelling, cell, text):
    assert to_json(parse_type(spelling, USER_TYPES), cell) == text
    assert from_json(parse_type(spelling, USER_TYPES), text) == cell


def test_only_the_outermost_type_can_be_multi_cell():
    parsed = parse_type("map<text, frozen<list<point>>>", USER_TYPES)
    assert str(parsed) == 'map<text, frozen<list<frozen<udt<x int, "Label" text>>>>>'


def test_a_udt_may_gain_fields_but_not_retype_them():
    def point(*fields):
        return parse_type("list<frozen<point>>", {"point": fields})

    assert point(("x", "int"), ("y", "int")).can_read(point(("x", "int")))
    assert not point(("x", "int")).can_read(point(("x", "int"), ("y", "int")))
    assert not point(("x", "text")).can_read(point(("x", "int")))


@pytest.mark.parametrize("spelling", ["'com.example.Custom'", "list<", "queue<int>", "int int"])
def test_an_unknown_type_is_named(spelling):
    with pytest.raises(MessinaError, match="is not one that Messina knows"):
        parse_type(spelling)


@pytest.mark.parametrize("kind", SAMPLES)
@seeded
@given(data=st.data())
def test_a_sort_key_gives_its_value_back(kind, data):
    values = [data.draw(SAMPLES[kind][0]) for _ in range(2)]
    pair = parse_type(f"tuple<{kind}, {kind}, int>")
    found = split(
        pair, value_of(pair, sort_key(pair, framed(*(serialise(kind, v) for v in values))))
    )
    assert found[2] is None
    for value, cell in zip(values, found, strict=False):
        if kind == "decimal" or value != value:  # a key forgets trailing zeros, and a NaN's bits
            back = cqltypes._cqltypes[kind].deserialize(cell, 4)
            assert back == value or (math.isnan(back) and math.isnan(value))
        else:
            assert cell == serialise(kind, value)


@pytest.mark.parametrize(
    "spelling", ["point", "frozen<point>", "map<frozen<point>, frozen<list<vector<float, 2>>>>"]
)
def test_a_type_is_read_back_from_its_spelling_in_an_event(spelling):
    parsed = parse_type(spelling, USER_TYPES)
    assert parse_type(str(parsed)) == parsed
