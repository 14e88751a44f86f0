"""`messina dlq` and `messina trace`."""

import json
import os
import uuid
from base64 import b64decode

from confluent_kafka.admin import AdminClient
from tests.support.consumer import committed_records, produce

from messina.clients.kafka import topics

TABLES = {
    "checked": "(id int PRIMARY KEY, v int)",
    "bulky": "(id int PRIMARY KEY, v int, blobs list<blob>, words set<text>)",
    "capped": "(id int PRIMARY KEY, v blob, blobs list<blob>)",
    "guarded": "(id int PRIMARY KEY, v int, bulk frozen<list<blob>>)",
    "sliced": "(id int PRIMARY KEY, v int)",
}
SETTINGS = {"sliced": {"slices": 2}}  # and so its sink has two tasks


def messina(lab, *words):
    done = lab.messina(*words, "--json", check=False)
    return done.returncode, json.loads(done.stdout)


def test_a_poison_row_waits_and_its_replay_never_beats_a_newer_one(lab, keyspace, source, replica):
    replica("ALTER TABLE checked ADD CONSTRAINT positive CHECK (v >= 0)")
    for n in range(100):
        source.execute(f"INSERT INTO checked (id, v) VALUES ({n}, {-1 if n == 37 else n})")
    waited = lab.messina("wait", keyspace.qualified("checked"), check=False)
    assert (waited.returncode, replica("SELECT count(*) FROM checked")) == (1, [(99,)])
    assert "1 events set aside" in waited.stdout
    (letter,) = keyspace.dead_letters("checked")
    assert (letter["queue"], json.loads(letter["key"])) == ("quarantine", {"id": 37})
    assert (letter["exception"]["class"], letter["retry_count"]) == ("CheckViolation", 0)
    (original,) = [
        record
        for record in committed_records(lab, letter["original_topic"])
        if (record.partition(), record.offset()) == (letter["partition"], letter["offset"])
    ]
    assert original.key() == b"[37]"

    assert messina(lab, "dlq", "replay", letter["id"])[0] == 1
    _, again = messina(lab, "dlq", "show", letter["id"])
    assert (again["retry_count"], again["value"]["after_v"]) == (1, -1)
    assert again["first_failed_at"] == letter["first_failed_at"] < again["last_failed_at"]
    assert "attempts: 2" in lab.messina("dlq", "list").stdout
    assert "positive" in lab.messina("trace", letter["correlation_id"]).stdout

    source.execute("UPDATE checked SET v = 37 WHERE id = 37")
    keyspace.run("wait", "checked")
    replica("ALTER TABLE checked DROP CONSTRAINT positive")
    assert messina(lab, "dlq", "replay", letter["id"])[0] == 0
    assert replica("SELECT v FROM checked WHERE id = 37") == [(37,)]
    history = replica("SELECT v FROM {ks}_history.checked WHERE id = 37 ORDER BY _valid_from")
    assert history == [(-1,), (37,)]


def test_trace_follows_an_event_from_the_log_into_history(lab, keyspace, source, replica):
    source.execute("INSERT INTO guarded (id, v) VALUES (500, 1)")
    keyspace.wait("guarded")
    ((event_id,),) = replica("SELECT _correlation_id FROM {ks}_history.guarded WHERE id = 500")
    ((stream, written),) = source.execute(
        'SELECT "cdc$stream_id", "cdc$time" FROM guarded_scylla_cdc_log WHERE id = 500'
        " ALLOW FILTERING"
    )
    (record,) = [
        r for r in committed_records(lab, keyspace.topic("guarded")) if r.key() == b"[500]"
    ]
    status, found = messina(lab, "trace", str(event_id).upper())
    assert (status, found["unreachable"], found["promoted"]) == (0, [], True)
    assert (found["log"]["stream_id"], found["log"]["time"]) == (f"0x{stream.hex()}", str(written))
    assert (found["topic"]["partition"], found["topic"]["offset"]) == (
        record.partition(),
        record.offset(),
    )
    assert [(version["id"], version["v"]) for version in found["history"]] == [(500, 1)]
    assert messina(lab, "trace", uuid.uuid4(), keyspace.qualified("guarded"))[0] == 1
    assert messina(lab, "trace", "37")[0] == 2


def test_an_event_too_large_for_kafka_is_set_aside_and_replayed(lab, keyspace, source, replica):
    insert = source.prepare("INSERT INTO guarded (id, bulk) VALUES (?, ?)")
    megabytes = {600: 7, 601: 9}  # an event spells each byte with two
    for key, size in megabytes.items():
        source.execute(insert, (key, [b"\xab" * size * 2**20]))
    assert keyspace.run("wait", "guarded")[0] == 1
    (letter,) = keyspace.dead_letters("guarded")
    assert (letter["queue"], letter["key"]) == ("dlq-scylla-source", "[601]")
    assert "the limit is 16,777,216" in letter["exception"]["message"]
    part = f"{keyspace.topic('guarded')}/0/1".encode()
    checkpoint = json.loads(
        [r for r in committed_records(lab, "messina-checkpoints") if r.key() == part][-1].value()
    )
    (written,) = source.execute("SELECT WRITETIME(bulk) FROM guarded WHERE id = 601").one()
    assert checkpoint["whole_from"] > written
    status, done = keyspace.run("dlq replay", "guarded")
    assert (status, done["replayed"]) == (0, {"row read again": 1})
    sizes = "SELECT id, (length(bulk ->> 0) - 2) / 2 ^ 21 FROM guarded WHERE bulk IS NOT NULL"
    assert dict(replica(sizes)) == megabytes
    source.execute("DELETE FROM guarded WHERE id IN (600, 601)")


def test_a_topics_own_limit_sets_aside_only_what_exceeds_it(lab, keyspace, source, replica):
    topics.alter_config(
        AdminClient(lab.info["kafka"]), keyspace.topic("capped"), {"max.message.bytes": "100000"}
    )
    insert = source.prepare("INSERT INTO capped (id, v, blobs) VALUES (?, ?, ?)")
    rows = {1: (os.urandom(150_000), None), 2: (None, [os.urandom(10_000) for _ in range(30)])}
    rows |= {key: (os.urandom(60_000), None) for key in range(3, 23)}  # no two fit in a batch
    for key, values in rows.items():
        source.execute(insert, (key, *values))
    assert keyspace.run("wait", "capped")[0] == 1
    assert [letter["key"] for letter in keyspace.dead_letters("capped")] == ["[1]"]
    assert keyspace.run("dlq replay", "capped")[0] == 0
    assert replica("SELECT id, v, blobs FROM capped ORDER BY id") == [
        (key, v, blobs and [f"0x{blob.hex()}" for blob in blobs])
        for key, (v, blobs) in rows.items()
    ]


def test_five_megabytes_in_a_collection_are_not_set_aside(keyspace, source, replica):
    blob, words = b"\xab" * 5 * 2**20, {f"{n:0500}" for n in range(10_000)}
    source.execute(source.prepare("INSERT INTO bulky (id, v, blobs) VALUES (1, 7, ?)"), [[blob]])
    source.execute(source.prepare("INSERT INTO bulky (id, words) VALUES (2, ?)"), [words])
    keyspace.wait("bulky")
    assert replica("SELECT v, blobs, words FROM {ks}_history.bulky ORDER BY id") == [
        (7, [f"0x{blob.hex()}"], None),
        (None, None, sorted(words)),
    ]


def test_the_sink_gets_past_records_that_it_cannot_read(lab, keyspace, source, replica, sink):
    topic = keyspace.topic("sliced")
    source.execute("INSERT INTO sliced (id, v) VALUES (700, 1)")
    keyspace.wait("sliced")
    (good,) = [record for record in committed_records(lab, topic) if record.key() == b"[700]"]
    bad = [b"\xff junk", b"\0\x7f\xff\xff\xff", good.value()[:20]]
    sink("sliced", "PUT", "pause").raise_for_status()
    source.execute("UPDATE sliced SET v = 2 WHERE id = 700")
    assert keyspace.run("wait", "sliced", "--timeout", "8s")[0] == 3
    produce(lab, topic, bad, good.partition())
    source.execute("UPDATE sliced SET v = 3 WHERE id = 700")
    sink("sliced", "PUT", "resume").raise_for_status()

    assert keyspace.run("wait", "sliced")[0] == 1
    history = replica("SELECT v FROM {ks}_history.sliced WHERE id = 700 ORDER BY _valid_from")
    assert history == [(1,), (2,), (3,)]
    shown = [messina(lab, "dlq", "show", d["id"])[1] for d in keyspace.dead_letters("sliced")]
    assert [(d["queue"], b64decode(d["value"])) for d in shown] == [
        ("dlq-postgres-sink", value) for value in bad
    ]
    queue = [json.loads(record.value()) for record in committed_records(lab, "dlq-postgres-sink")]
    offsets = {d["offset"] for d in queue if d["original_topic"] == topic}
    assert offsets == {d["offset"] for d in shown}
    status, done = keyspace.run("dlq replay", "sliced")
    assert (status, done["replayed"]) == (0, {"table read again": 3})
