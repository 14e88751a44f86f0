"""What a consumer makes of events. The logs and the tables are ScyllaDB's own, as recorded."""

import json
import random
import re
from io import BytesIO
from types import SimpleNamespace

import fastavro
import pytest
from tests.formats import sample
from tests.recordings.recording import RELEASES, Recording
from tests.support import events_page, writes

from messina.clients.kafka.avro import EventWriter
from messina.clients.kafka.framing import EventDecoder
from messina.model.event import avro_schema, truncation, written_fields
from messina.pipeline.capture import oversize
from messina.pipeline.capture.log_rows import LogRows

rebuild = events_page.consumer().rebuild
RECORDED = [
    *(
        (script, "t")
        for script in ("collections", "images", "ttls", "batches", "rows", "conditions")
    ),
    *(("rows", name) for name in ("ascending", "one_row", "keys_only")),
    ("ttls", "by_default"),
]


def on_the_wire(table, events):
    writer, schema = EventWriter(table), fastavro.parse_schema(avro_schema(table))
    return [fastavro.schemaless_reader(BytesIO(writer.write(e)), schema) for e in events]


def recorded(script, name="t", room=None):
    """The table, its events, and the rows that a SELECT showed after them."""
    recording = Recording(RELEASES[-1], script)
    table, events = recording.events(name)
    if room:
        events = [part for event in events for part in oversize.in_parts(table, event, room)]

    def spelt(of, value):
        if of.kind == "udt":
            fields = dict(zip(of.field_names, value, strict=True))
            return {k: v for k, v in fields.items() if v is not None or not of.multi_cell}
        if of.kind == "map":
            return {str(k): v for k, v in value}
        return [spelt(of.parts[0], part) for part in value] if of.parts else value

    types = {column.name: column.type for column in table.columns}
    rows = recording.answer_to(f"SELECT * FROM {name}")["rows"]
    rows = [{column: spelt(types[column], v) for column, v in row.items()} for row in rows]
    return table, on_the_wire(table, events), rows


def changes(event):
    return json.loads(event["collection_changes"] or "{}")


def without_ids(event):
    return json.loads(re.sub(r'"id":"\w+",', "", event["collection_changes"]))


def test_an_event_says_what_was_added_and_removed():
    _, (inserted, added, removed, appended, _, _, taken, *_), _ = recorded("collections")
    assert (sorted(inserted["touched"]), changes(inserted)) == (["l", "m", "s", "u"], {})
    assert changes(added) == {
        "s": {"added": [3], "removed": []},
        "m": {"added": {"c": 3}, "removed": []},
        "u": {"added": {"zip": 1}, "removed": []},
    }
    assert changes(removed) == {
        "s": {"added": [], "removed": [1]},
        "m": {"added": {}, "removed": ["a"]},
        "u": {"added": {}, "removed": ["city"]},
    }
    assert (added["touched"], removed["touched"], added["after"]["s"]) == ([], [], None)
    assert written_fields(removed) == {"s", "m", "u"}
    c, d = changes(appended)["l"]["added"]
    assert (c["value"], d["value"], c["id"] < d["id"]) == ("c", "d", True)
    assert changes(taken) == {"l": {"added": [], "removed": [{"id": c["id"], "value": None}]}}


def test_an_image_gives_the_value_that_left_a_list():
    table, _, _ = recorded("images")
    log = Recording(RELEASES[-1], "images").rows(table.name.cdc_log.dotted)
    before = next(row for row in log if row["cdc$operation"] == b"\0" and row["l"])
    (element,) = re.findall(rb"(?s)\0\0\0\x10.{16}", before["l"])
    removal = {name: before[name] for name in ("cdc$time", "k", "c")}
    removal |= {"cdc$operation": b"\1", "cdc$deleted_elements_l": b"\0\0\0\1" + element}
    reader = LogRows(table)
    (event,) = reader.events(b"", [tuple(map(r.get, reader.columns)) for r in (before, removal)])
    assert without_ids(event) == {"l": {"added": [], "removed": [{"value": 1}]}}


@pytest.mark.parametrize("room", [None, 600])
@pytest.mark.parametrize("script", ["collections", "ttls", "images"])
def test_the_plain_values_are_enough_to_keep_a_set_a_map_and_a_user_type(script, room):
    table, events, rows = recorded(script, room=room)
    kinds = {c.name: c.type.kind for c in table.shape(static=False).cells if c.type.multi_cell}
    kept = {name: kind for name, kind in kinds.items() if kind != "list"}
    copy = {}
    for event in (event for event in events if event["scope"] == "ROW"):
        assert set(event["touched"]).isdisjoint(changes(event))
        for name, kind in kept.items():
            cell = (event["primary_key"]["k"], event["primary_key"]["c"], name)
            as_dict = dict.fromkeys if kind == "set" else dict
            if name in event["touched"]:
                copy[cell] = as_dict(json.loads(event["after"][name] or "[]"))
            if change := changes(event).get(name):
                whole = copy.get(cell, {}) | as_dict(change["added"])
                copy[cell] = {k: v for k, v in whole.items() if k not in change["removed"]}
    found = {
        cell: sorted(held) if kept[cell[2]] == "set" else {k: v for k, v in held.items() if v}
        for cell, held in copy.items()
    }
    assert {cell: value for cell, value in found.items() if value} == {
        (row["k"], row["c"], name): row[name] for row in rows for name in kept if name in row
    }


def test_an_element_that_has_room_only_once_is_left_to_elements():
    table, (inserted, *_), _ = recorded("collections")
    _, *parts = oversize.in_parts(table, inserted, 3)
    assert {(part["collection_changes"], *written_fields(part)) for part in parts} == {
        (f'{{"{field}":null}}', field) for field in "lmsu"
    }


@pytest.mark.parametrize("room", [None, 600])
@pytest.mark.parametrize(("script", "name"), RECORDED)
def test_the_manuals_consumer_rebuilds_a_recorded_table(script, name, room):
    _, events, rows = recorded(script, name, room)
    now, rng = max(event["commit_timestamp"] for event in events) + 1, random.Random(1)
    for _ in range(5):
        assert list(rebuild(events, now)) == rows
        events += rng.choices(events, k=2)
        rng.shuffle(events)


@pytest.mark.parametrize("seed", range(30))
def test_the_manuals_consumer_agrees_with_the_model_at_each_moment(seed):
    rng = random.Random(seed)
    made = [writes.random_write(rng) for _ in range(80)]
    # It cannot settle a tie of two values. Deletes may tie with anything.
    once = {(w.second, w.p, w.c, w.kind.startswith("delete")): w for w in made}.values()
    events = on_the_wire(writes.TABLE, [event for write in once for event in write.events()])
    events += rng.sample(events, 10)
    rng.shuffle(events)
    for second in range(0, 75, 3):
        found = rebuild(events, writes.microseconds(second) + 1)
        expected = {(w.p, w.c): writes.row_at(once, w.p, w.c, second) for w in once}
        assert {(r["p"], r["c"]): (r.get("a"), r.get("b"), r.get("s")) for r in found} == {
            key: row for key, row in expected.items() if row
        }


def test_a_truncation_takes_what_had_landed_whatever_its_timestamp():
    def event(second, c, kind="insert", landed=None):
        (made,) = writes.Write(second, kind, c=c).events()
        return made | {"arrived_at": landed and writes.microseconds(landed)}

    events = [event(1, 1), event(30, 2, landed=5), event(2, 3, landed=20), event(15, 4)]
    events += [event(8, 3, "delete"), truncation(writes.TABLE, writes.microseconds(10))]
    assert [row["c"] for row in rebuild(events, writes.microseconds(40))] == [3, 4]


def test_the_manuals_consumer_reads_the_events_of_the_first_release():
    kept = json.loads((sample.FOLDERS[0] / "kafka.json").read_text())
    decoder = EventDecoder(SimpleNamespace(schema=lambda one: kept["schemas"][str(one)]), "ks.t")
    events = [decoder.decode(bytes.fromhex(event)) for event in kept["events"]]
    assert list(rebuild(events, json.loads(kept["checkpoint"]["value"])["time"])) == [
        {"p": 1, "c": 1, "owner": "desk", "amount": "11.25", "note": "é"},
        {"p": 1, "c": 2, "owner": "desk", "amount": "-3", "tags": ["a", "b"]},
    ]
