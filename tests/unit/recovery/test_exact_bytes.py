"""Whatever bytes the CDC log has, replay binds the same."""

import json
import struct
import uuid
from dataclasses import replace
from io import BytesIO

import fastavro
import pytest
from cassandra.marshal import vints_pack
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.promoting import table_of

from messina.clients.kafka.avro import EventWriter
from messina.model.event import avro_schema
from messina.model.exact import written_cell
from messina.model.types import parse_type
from messina.pipeline.capture import oversize
from messina.pipeline.capture.log_rows import LogRows
from messina.recovery.replay.archive import Shape
from messina.recovery.replay.statements import Translator

TIME = uuid.UUID("8e14e760-7fa8-11eb-bc66-000000000001").bytes
ONE = b"\0\0\0\1"
UPDATE, FROM, THROUGH = b"\1", b"\5", b"\7"
WIDTHS = {"boolean": 1, "tinyint": 1, "smallint": 2, "int": 4, "float": 4, "date": 4, "inet": 16}
WIDTHS |= {"bigint": 8, "double": 8, "timestamp": 8, "time": 8, "uuid": 16}
EDGES = st.sampled_from([0, 1, 0x7F, 0x80, 0xF8, 0xFF]) | st.integers(0, 255)


def some_bytes(least, most):
    return st.lists(EDGES, min_size=least, max_size=most).map(bytes)


SCALARS = {
    **{kind: some_bytes(width, width) for kind, width in WIDTHS.items()},
    "text": st.text().map(str.encode),
    "blob": st.binary(),
    "varint": some_bytes(1, 3),
    "decimal": st.tuples(st.integers(-50, 50), some_bytes(1, 3)).map(
        lambda pair: struct.pack(">i", pair[0]) + pair[1]
    ),
    "duration": st.tuples(*[st.integers(0, 10**6)] * 3).map(vints_pack),
}


def framed(*parts):
    return b"".join(b"\xff" * 4 if p is None else struct.pack(">i", len(p)) + p for p in parts)


def counted(*elements):
    return struct.pack(">i", len(elements)) + b"".join(framed(*parts) for parts in elements)


@st.composite
def typed_values(draw, depth=2):
    """A type that is one cell, and a value of it."""
    kind = draw(st.sampled_from(["scalar", "list", "map", "tuple"])) if depth else "scalar"
    if kind == "scalar":
        name = draw(st.sampled_from(sorted(SCALARS)))
        return name, draw(st.just(b"") | SCALARS[name] | SCALARS[name])
    (a, one), (b, other) = draw(typed_values(depth - 1)), draw(typed_values(depth - 1))
    if kind == "list":
        return f"frozen<list<{a}>>", draw(st.sampled_from([counted([one], [one]), counted(), b""]))
    if kind == "map":
        return f"frozen<map<{a}, {b}>>", counted([one, other])
    shapes = [framed(one, other), framed(None, other), framed(one, None), framed(one), b""]
    return f"frozen<tuple<{a}, {b}>>", draw(st.sampled_from(shapes))


def captured(table, *rows):
    """The one event of these log rows, as the archive has it."""
    log = LogRows(table)
    write = [
        tuple(map(({"cdc$time": TIME, "cdc$operation": UPDATE} | row).get, log.columns))
        for row in rows
    ]
    (event,) = log.events(b"stream", write)
    return fastavro.schemaless_reader(BytesIO(EventWriter(table).write(event)), avro_schema(table))


def bound(table, *events):
    """The values of each statement, without its timestamp and TTL."""
    translator = Translator(table, Shape(table.primary_key, table.cells), {})
    return [
        tuple(values[2 if "TTL" in statement else 1 :])
        for event in events
        for statement, values in translator.writes(event)
    ]


examples = settings(max_examples=150, derandomize=True, deadline=None)


@examples
@given(typed_values())
def test_a_key_a_cell_and_a_static_cell(typed):
    name, value = typed
    table = table_of(p=f"*{name}", c=f"+{name}", v=name, s=f"~{name}")
    event = captured(table, {"p": value, "c": value, "v": value})
    assert bound(table, event) == [(value, value, value)]
    assert bound(table, captured(table, {"p": value, "s": value})) == [(value, value)]


@examples
@given(typed_values(1), typed_values(1))
def test_the_elements_of_a_collection(typed_key, typed_value):
    (a, key), (b, value) = typed_key, typed_value
    table = table_of(p="*int", l=f"list<{b}>", m=f"map<{a}, {b}>", s=f"set<{a}>")
    row = {"p": ONE, "l": counted([TIME, value]), "m": counted([key, value]), "s": counted([key])}
    event = captured(table, row)
    expected = [(TIME, value, ONE), (row["m"], ONE), (row["s"], ONE)]
    assert bound(table, event) == expected
    assert bound(table, *oversize.in_parts(table, event, 2**24)) == expected


@examples
@given(typed_values(1))
def test_the_bound_of_a_range(typed):
    name, value = typed
    table = table_of(p="*int", c=f"+{name}")
    start, end = ({"p": ONE, "cdc$operation": operation} for operation in (FROM, THROUGH))
    assert bound(table, captured(table, start | {"c": value}, end)) == [(ONE, value)]
    assert bound(table, captured(table, start, end | {"c": value})) == [(ONE, value)]


def test_the_field_of_a_user_type():
    table = table_of(p="*int", u="int")
    pair = parse_type("pair", {"pair": [("a", "int"), ("b", "frozen<list<int>>")]})
    table = replace(table, columns=(table.columns[0], replace(table.columns[1], type=pair)))
    event = captured(table, {"p": ONE, "u": framed(b"", counted([b""]))})
    assert bound(table, event) == [(b"", ONE), (counted([b""]), ONE)]


def test_each_part_of_a_large_write_has_only_its_own_bytes():
    table = table_of(p="*int", c="+int", v="int", m="map<int, int>")
    row = {"p": ONE, "c": b"", "v": b"", "m": counted([b"", ONE], [ONE, ONE])}
    parts = oversize.in_parts(table, captured(table, row), 4)
    assert [json.loads(part["exact_bytes"]) for part in parts] == [
        {"c": "", "v": ""},
        {"c": "", "m": {"02": ["", "00000001"]}},
        {"c": ""},
    ]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("text", b""),
        ("boolean", b"\0"),
        ("varint", b"\0\x80"),
        ("decimal", b"\0\0\0\2\0"),
        ("double", struct.pack(">d", -0.0)),
        ("frozen<tuple<int, text>>", framed(ONE, None)),
        ("set<int>", counted([ONE])),
    ],
)
def test_an_ordinary_event_has_no_exact_bytes(name, value):
    assert captured(table_of(p="*int", v=name), {"p": ONE, "v": value})["exact_bytes"] is None


def test_an_older_event_still_gives_its_cells():
    table = table_of(p="*int", v="int", w="int")
    event = {"primary_key": {"p": 1}, "after": {"p": 1, "v": 1, "w": None}}
    assert [written_cell(column, event) for column in table.columns] == [ONE, ONE, None]
