"""Capture's own writer must give the bytes that fastavro gives."""

from io import BytesIO

import fastavro
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.promoting import table_of

from messina.clients.kafka.avro import EventWriter
from messina.model.event import avro_schema

TABLE = table_of(p="*text", c="+bigint", f="float", d="double", b="boolean", **{"é x": "~blob"})
LONGS = st.integers(-(2**63), 2**63 - 1) | st.integers(-70, 70)
TEXTS = st.text() | st.integers(60, 9000).map("é".__mul__)
VALUES = {
    "string": TEXTS,
    "long": LONGS,
    "float": st.floats(width=32),
    "double": st.floats(),
    "boolean": st.booleans(),
    "bytes": st.binary(),
}


def rows(columns):
    optional = {column.field: st.none() | VALUES[column.codec.wire_type] for column in columns}
    return st.fixed_dictionaries({}, optional=optional)


EVENTS = st.fixed_dictionaries(
    {
        "correlation_id": st.uuids().map(str),
        "operation": st.sampled_from(["INSERT", "UPDATE", "DELETE", "TRUNCATE"]),
        "table_name": st.just("ks.t"),
        "primary_key": rows(TABLE.primary_key),
        **dict.fromkeys(["before", "after"], st.none() | rows(TABLE.columns)),
        **dict.fromkeys(["commit_timestamp", "captured_at"], LONGS),
        **dict.fromkeys(["schema_version", "format_version"], st.integers(0, 2**31 - 1)),
        "scope": st.sampled_from(["ROW", "STATIC", "RANGE", "PARTITION", "TABLE"]),
        "touched": st.lists(st.sampled_from([column.field for column in TABLE.cells])),
        "hidden_value": st.booleans(),
        **dict.fromkeys(["ttl", "arrived_at"], st.none() | LONGS),
        **dict.fromkeys(["elements", "clustering_range", "exact_bytes"], st.none() | TEXTS),
        "collection_changes": st.none() | TEXTS,
        "row_key": st.binary(),
        "row_key_end": st.none() | st.binary(),
    }
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(EVENTS)
def test_an_event_is_written_as_fastavro_writes_it(event):
    fastavro.schemaless_writer(expected := BytesIO(), avro_schema(TABLE), event)
    assert EventWriter(TABLE).write(event) == expected.getvalue()
