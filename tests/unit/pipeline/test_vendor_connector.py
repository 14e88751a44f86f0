"""The vendor's connector cannot be installed, so its recordings are the judge."""

import json
from uuid import uuid4

import pytest
import yaml
from tests.support import reference

from messina.clients.kafka.names import Names
from messina.config.settings import Settings, parse
from messina.core.errors import MessinaError
from messina.model.names import TableName
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline.capture import relay
from messina.pipeline.schema.limits import check_relayable
from messina.provision.tables import source_plan
from messina.provision.tables.stream_plan import StreamPlan

CELLS = {"b": "blob", "d": "decimal", "f": "boolean", "n": "bigint", "s": "text"}
CELLS |= {"ts": "timestamp", "u": "uuid"}


def column(name, spelling, kind=Kind.REGULAR):
    return Column(name, parse_type(spelling, {}), kind)


def table(*cells):
    key = column("pk", "int", Kind.PARTITION_KEY), column("ck", "int", Kind.CLUSTERING)
    return Table(TableName("ks", "t"), uuid4(), (*key, *cells))


RECORDED = table(*(column(*cell) for cell in CELLS.items()))


def recorded(cause):
    records = reference.of_connector("advanced-payload-key.jsonl")
    return next(r["value"] for r in records if (r["cause"], r["topic"]) == (cause, "pk.ks.t"))


def event(record, shape=RECORDED):
    return relay.event_of(shape, json.dumps(record).encode())


def test_an_insert_has_the_values_of_its_statement():
    found = event(recorded("insert"))
    assert (found["operation"], found["commit_timestamp"]) == ("INSERT", 1798186551492837)
    assert found["after"] == {
        "pk": 1,
        "ck": 1,
        "n": 9007199254740993,
        "s": "héllo",
        "d": "12345.6700",
        "u": "123e4567-e89b-42d3-a456-426614174000",
        "ts": 1767323045678,
        "b": b"\0\xff\x10",
        "f": True,
    }
    assert event(recorded("update"))["after"]["d"] == "0.00000001"


def test_a_delete_finds_its_row():
    deleted, inserted = event(recorded("row delete")), event(recorded("insert"))
    assert (deleted["operation"], deleted["primary_key"]) == ("DELETE", {"pk": 1, "ck": 1})
    assert deleted["row_key"] == inserted["row_key"]


def test_a_record_that_is_sent_again_is_the_same_event():
    again = recorded("insert")
    again["payload"]["ts_ms"] += 60_000
    ids = [event(r)["correlation_id"] for r in (recorded("insert"), again, recorded("update"))]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("spelling", "sent", "wire"),
    [
        ("inet", "2001:db8:0:0:0:0:0:1", "2001:db8::1"),
        ("double", "-Infinity", float("-inf")),
        ("float", 0.1, 0.10000000149011612),
        ("decimal", "1E+3", "1E+3"),
        ("date", -1, -1),
        ("text", "a\0b", "a\ufdd00b"),
    ],
)
def test_values_take_the_spelling_of_our_own_capture(spelling, sent, wire):
    record = recorded("insert")
    record["payload"]["after"]["v"] = sent
    assert event(record, table(column("v", spelling)))["after"]["v"] == wire


@pytest.mark.parametrize("file", ["advanced.jsonl", "legacy.jsonl"])
def test_another_format_is_not_guessed_at(file):
    with pytest.raises(relay.UnreadableEnvelopeError):
        event(reference.of_connector(file)[0]["value"])


def test_the_watermark_waits_for_the_slowest_reader_of_the_newest_generation():
    def streams(count):
        return lambda _: [(vnode << 4 | 1).to_bytes(16, "big") for vnode in range(count)] * 2

    offsets = reference.of_connector("offsets.json")["offsets"]
    offsets = [offset for offset in offsets if offset["partition"]["table_name"] == "t"]
    began, old = 1798186476339000, offsets[0]["partition"] | {"generation_start": "1"}
    epoch = {"window_start": "13814000-1dd2-11b2-8080-808080808080"}
    offsets.append({"partition": old, "offset": epoch})
    assert relay.read_until(offsets, streams(4)) > began
    assert relay.read_until(offsets, streams(5)) == began
    offsets[1]["offset"] = epoch
    assert relay.read_until(offsets, streams(4)) == relay.read_until([], streams(4)) == 0


def test_the_settings_are_keys_that_it_has_and_give_the_recorded_shape():
    known = {key["name"] for key in reference.of_connector("config-keys.jsonl")}
    role = (reference.REPOSITORY / "roles/pipeline/vars/main.yml").read_text()
    shared = yaml.safe_load(role)["_pipeline_connector_defaults"]
    (connector,) = source_plan.connectors(
        [StreamPlan(Names(), RECORDED, has_source=True)], 5, shared
    )
    config = connector["config"]
    # Connect takes the overrides, and Debezium's naming of topics the last.
    unknown = {key for key in config.keys() - known if not key.startswith("producer.override.")}
    assert unknown == {"topic.heartbeat.prefix"}
    (as_recorded,) = (
        c for c in reference.of_connector("connector-configs.json") if c["name"] == "pk"
    )
    shape = [key for key in as_recorded if key.startswith(("cdc.", "connector."))]
    assert [config[key] for key in shape] == [as_recorded[key] for key in shape]
    assert Names().source_topic(RECORDED.name) == f"{config['topic.prefix']}.ks.t"


@pytest.mark.parametrize(
    ("cell", "ttl", "cause"),
    [
        (column("v", "set<int>"), 0, "v is a set<int>"),
        (column("v", "duration"), 0, "v is a duration"),
        (column("v", "int", Kind.STATIC), 0, "v is static"),
        (column("v", "int"), 60, "default TTL"),
    ],
)
def test_a_table_that_it_would_mangle_is_refused(cell, ttl, cause):
    with pytest.raises(MessinaError, match=cause):
        check_relayable(table(cell), ttl)


def test_a_column_cannot_be_kept_out_of_its_topic():
    entry = {"name": "ks.t", "capture": "connector", "exclude_columns": ["secret"]}
    with pytest.raises(MessinaError, match="needs `capture: log`"):
        parse(Settings, {"tables": [entry]}, "The list")
