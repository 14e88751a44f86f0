"""The compiled staging of a page must write what `present` says of each row."""

import struct
import uuid
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from messina.clients.postgres.natural_types import wire_type
from messina.clients.scylla.pages import Page
from messina.clients.scylla.rows import SourceRows
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline.compare.cells import frame, unframe
from messina.pipeline.scan import pages
from messina.pipeline.scan.observation import Reading, present

READINGS = [Reading(205, 200, logged_from=100), Reading(205, 200)]


def sized(size):
    return st.binary(min_size=size, max_size=size)


UNSCALED = st.binary(min_size=1, max_size=18) | st.sampled_from([b"\0", b"\x80" + bytes(15)])
SCALES = (st.integers(-1, 4) | st.integers(38, 62)).map(struct.Struct(">i").pack)
SORTABLE = {
    **{name: sized(n) for name, n in [("tinyint", 1), ("smallint", 2), ("int", 4), ("date", 4)]},
    **dict.fromkeys(["bigint", "timestamp", "time"], sized(8)),
    **dict.fromkeys(["uuid", "timeuuid"], sized(16)),
    "boolean": sized(1),
    "blob": st.binary(max_size=8) | st.integers(100, 270).map(bytes),
    "text": (st.text(max_size=20) | st.sampled_from(["\0", "a\ufdd0"])).map(str.encode),
}
VALUES = SORTABLE | {
    "float": st.floats(width=32, allow_nan=False).map(struct.Struct(">f").pack),
    "double": st.floats(allow_nan=False).map(struct.Struct(">d").pack),
    "decimal": st.tuples(SCALES, UNSCALED).map(b"".join),
    "varint": UNSCALED,
    "inet": sized(4),
}
DUMPS = {
    "text": str.encode,
    "bytea": bytes,
    "bigint": struct.Struct(">q").pack,
    "real": struct.Struct(">f").pack,
    "double precision": struct.Struct(">d").pack,
    "boolean": struct.Struct("?").pack,
}


def source_of(partition, clustering, cells, descending=False):
    kinds = {Kind.PARTITION_KEY: partition, Kind.CLUSTERING: clustering, Kind.REGULAR: cells}
    columns = (
        Column(f"{kind.value} {n}", parse_type(name), kind, descending and kind is Kind.CLUSTERING)
        for kind, names in kinds.items()
        for n, name in enumerate(names)
    )
    table = Table(TableName("ks", "t"), uuid.UUID(int=1), tuple(columns))
    return SourceRows(Mock(), table.shapes[0], with_times=True)


@st.composite
def scans(draw):
    def types(among, fewest):
        return draw(st.lists(st.sampled_from(sorted(among)), min_size=fewest, max_size=3))

    def seldom(usual, *others):
        return draw(st.sampled_from(others) if draw(st.integers(0, 15)) == 7 else usual)

    def row():
        key = [seldom(VALUES[c.type.kind], b"") for c in source.shape.key]
        cells = [seldom(VALUES[c.type.kind], b"", None, None) for c in source.shape.cells]
        times = []
        for cell in cells:
            at = struct.pack(">q", seldom(st.integers(0, 99), -1, 100, 200, 201))
            times += [None, None] if cell is None else [at, seldom(st.none(), bytes([0, 0, 0, 9]))]
        return (*key, *cells, *times)

    source = source_of(types(VALUES, 1), types(SORTABLE, 0), types(VALUES, 0), draw(st.booleans()))
    return source, [row() for _ in range(draw(st.integers(1, 4)))]


def stage(source, rows, reading):
    """Each staged row by column, less its capture time; and the rows that were left to Python."""
    assert pages.can_stage_compiled(source.shape)
    data = b"".join(map(frame, rows))
    staged = pages.stage_compiled(source.shape, Page(len(rows), data, None), reading)
    found, at, copied = [], 0, bytes(staged.copied)
    while at < len(copied):
        assert struct.unpack_from(">h", copied, at) == (len(staged.columns),)
        values, at = unframe(copied, len(staged.columns), at + 2)
        found.append(dict(zip(staged.columns, values, strict=True)))
        del found[-1]["captured_at"]
    assert staged.row_keys == [row["row_key"] for row in found]
    return found, [tuple(unframe(data, len(rows[0]), at)[0]) for at in staged.declined]


def as_python_stages(source, row, reading):
    (event,) = present(source, row, source.row_key(row), reading)
    assert (event["ttl"], event["elements"]) == (None, None)
    touched = [field.encode() for field in event["touched"]]
    staged = {name: event[name].encode() for name in ("correlation_id", "operation", "scope")}
    staged |= {n: struct.pack(">q", event[n]) for n in ("commit_timestamp", "format_version")}
    staged |= {"origin": reading.origin.encode(), "row_key": event["row_key"]}
    staged["hidden_value"] = bytes([event["hidden_value"]])
    staged["touched"] = struct.pack(">5i", 1, 0, 25, len(touched), 1) + frame(touched)
    for column in source.columns:
        part = "primary_key" if column.is_key else "after"
        value = event[part].get(column.field)
        staged[f"{part}_{column.field}"] = (
            None if value is None else DUMPS[wire_type(column)](value)
        )
    return staged


@settings(max_examples=400, derandomize=True, deadline=None)
@given(scans(), st.sampled_from(READINGS))
def test_each_row_is_staged_as_python_would_or_left_to_it(scan, reading):
    source, rows = scan
    found, declined = stage(source, rows, reading)
    assert len(found) + len(declined) == len(rows)
    assert found == [as_python_stages(source, r, reading) for r in rows if r not in declined]


@pytest.mark.parametrize("reading", READINGS)
def test_an_ordinary_row_is_not_declined(reading):
    source = source_of(["bigint", "text"], ["timeuuid"], ["decimal", "text"])
    row = (bytes(8), b"x" * 300, bytes(16), b"\0\0\0\2\xfb", None, bytes(8), None, None, None)
    (found,), _ = stage(source, [row], reading)
    assert b"-0.05" in found.values()
    assert found == as_python_stages(source, row, reading)


def test_a_long_key_and_a_partition_without_rows_are_declined():
    rows = [(bytes(60_000), bytes(4)), (b"only static cells", None)]
    assert stage(source_of(["blob"], ["int"], []), rows, READINGS[0]) == ([], rows)
