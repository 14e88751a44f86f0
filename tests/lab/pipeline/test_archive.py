"""The event archive, read as a stock Avro reader would."""

import json
import time
from datetime import datetime
from io import BytesIO

import fastavro
import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient
from tests.support.consumer import produce

from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.config.settings import load
from messina.core.waiting import attempts

pytestmark = pytest.mark.lane("backups")

LOSSES = ("dropped", "cdc_off", "undecodable", "foreign_record")
TABLES = dict.fromkeys(("archived", *LOSSES), "(id int PRIMARY KEY, v text)")
HOST, SERVICE = "warehouse1", "messina-archive"


def index_of(lab, keyspace, table):
    return EventIndex.read(Repository.open(load(lab.config)), keyspace.topic(table))


def archive_until_now(lab, keyspace, *tables):
    moment = time.time() * 1e6
    for _ in attempts(240, 2):
        heads = [index_of(lab, keyspace, table).head for table in tables]
        if all(head.spans and head.spans[-1].end > moment for head in heads):
            return
    raise AssertionError(lab.exec(HOST, "journalctl", "-u", SERVICE, "-n", "30").stdout)


def events_in(index):
    for file in index.files():
        reader = fastavro.reader(BytesIO(index.objects.read_bytes(file.blob)))
        yield from ((event, json.loads(reader.metadata["avro.schema"])) for event in reader)


def spans_of(lab, keyspace, table):
    listed = json.loads(lab.messina("backup", "list", "--json").stdout)
    return listed["restorable_spans"][keyspace.topic(table)]


def test_each_event_is_archived_once_with_its_schema(lab, keyspace, source):
    backup = json.loads(lab.messina("backup", "create", "--json").stdout)
    for number in range(100):
        source.execute("INSERT INTO archived (id, v) VALUES (%s, 'é')", [number])
    lab.exec(HOST, "systemctl", "kill", "--signal=KILL", SERVICE)
    source.execute("ALTER TABLE archived ADD amount decimal")
    source.execute("UPDATE archived USING TTL 900 SET amount = 1.10 WHERE id = 1")
    source.execute("DELETE FROM archived WHERE id = 2")
    archive_until_now(lab, keyspace, "archived")
    events = list(events_in(index_of(lab, keyspace, "archived")))
    found = [(e["operation"], e["primary_key"]["id"], e["ttl"]) for e, _ in events]
    expected = [("INSERT", n, None) for n in range(100)] + [("UPDATE", 1, 900), ("DELETE", 2, None)]
    assert sorted(found) == sorted(expected)
    update, schema = next(pair for pair in events if pair[0]["operation"] == "UPDATE")
    assert update["after"]["amount"] == "1.10"
    assert '"cql_type": "decimal"' in json.dumps(schema)

    [span] = spans_of(lab, keyspace, "archived")
    at = datetime.fromisoformat
    assert at(span["from"]) <= at(backup["snapshot_ended_at"]) < at(span["until"])
    verified = json.loads(lab.messina("backup", "verify", "--deep", "--json").stdout)
    assert verified["event_files"] >= 1


def test_each_kind_of_loss_ends_the_span_and_a_foreign_record_does_not(lab, keyspace, source):
    def write(table):
        source.execute(f"INSERT INTO {table} (id, v) VALUES (1, 'lost')")
        return source.execute(f"SELECT writetime(v) FROM {table} WHERE id = 1").one()[0]

    archive_until_now(lab, keyspace, *LOSSES)
    admin = AdminClient(lab.info["kafka"] | {"enable.metrics.push": False})
    with lab.stopped(HOST, SERVICE):
        lost = {"dropped": write("dropped")}
        source.execute("ALTER TABLE cdc_off WITH cdc = {'enabled': false}")
        lost["cdc_off"] = write("cdc_off")
        keyspace.wait("dropped")
        source.execute("ALTER TABLE cdc_off WITH cdc = {'enabled': true}")
        ends = [TopicPartition(keyspace.topic("dropped"), n, OFFSET_END) for n in range(4)]
        for answer in admin.delete_records(ends, request_timeout=30).values():
            answer.result()
        lost["undecodable"] = time.time() * 1e6
        produce(lab, keyspace.topic("undecodable"), [b"\0\x7f\xff\xff\xff"])
        produce(lab, keyspace.topic("foreign_record"), [b"not an event"])
    archive_until_now(lab, keyspace, *LOSSES)
    for table, stamp in lost.items():
        spans = index_of(lab, keyspace, table).head.spans
        assert (len(spans), spans[0].end <= stamp < spans[-1].start) == (2, True), table
    assert len(index_of(lab, keyspace, "foreign_record").head.spans) == 1
