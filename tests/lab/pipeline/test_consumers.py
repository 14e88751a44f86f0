"""docs/events.md is true: its examples, its consumer, and the access that it promises."""

import json
import random
import re
import secrets
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaError, Producer
from confluent_kafka.admin import AdminClient
from tests.formats import sample
from tests.support import events_page
from tests.support.consumer import committed_events, committed_records, produce
from tests.support.promoting import table_of

from messina.clients.kafka.names import Names
from messina.config.services import KafkaSettings
from messina.config.settings import load
from messina.core.waiting import attempts
from messina.model import clock
from messina.model.event import avro_schema
from messina.model.names import TableName
from messina.provision.kafka import acls, users

TYPES = {"address": events_page.TYPE}
TABLES = dict.fromkeys(("shown", "rebuilt", "granted", "withheld"), events_page.TABLE)
SETTINGS = {"rebuilt": {"slices": 2}}
PROGRESS = "messina-capture-progress"
VARYING = {"correlation_id", "table_name", "commit_timestamp", "captured_at"}
TELLING = ("operation", "scope", "primary_key", "touched", "after", "ttl")
TELLING += ("collection_changes", "clustering_range")


def progress(client, topic):
    """Of all topics, those that the client is shown. Then the times of one."""
    asked = [ConsumerGroupTopicPartitions(PROGRESS)]
    found = client.list_consumer_group_offsets(asked)[PROGRESS].result(30).topic_partitions
    own = [p.metadata for p in found if (p.topic, p.partition) == (topic, 0)]
    return {p.topic for p in found}, json.loads(own[0]) if own else {}


def await_progress(lab, topic):
    admin, now = AdminClient(lab.info["kafka"]), clock.now()
    assert any(progress(admin, topic)[1].get("complete_until", 0) > now for _ in attempts(90, 0.3))


def test_the_examples_are_what_capture_publishes(lab, keyspace, source):
    *statements, truncate = (s.replace("orders", "shown") for s, _ in events_page.EXAMPLES)
    for statement in statements:
        source.execute(statement)
    await_progress(lab, topic := keyspace.topic("shown"))
    source.execute(truncate)
    time.sleep(1.5)  # capture asks each second
    await_progress(lab, topic)
    events = sorted(committed_events(lab, topic), key=lambda event: event["commit_timestamp"])

    def telling(event):
        written = {field: event["after"][field] for field in event["touched"]}
        return {name: value for name in TELLING if (value := (event | {"after": written})[name])}

    def steady(event):
        text = json.dumps(
            {k: k if k in VARYING else v for k, v in event.items()}, default=bytes.hex
        )
        return json.loads(re.sub(r'"[0-9a-f]{34}\\"', r'"a list id\\"', text))

    assert [steady(events[0]), *(steady(telling(event)) for event in events[1:])] == [
        steady(shown) for _, shown in events_page.EXAMPLES
    ]


def test_the_registry_takes_todays_schema_after_the_first_releases(lab, keyspace):
    (released,) = json.loads((sample.FOLDERS[0] / "kafka.json").read_text())["schemas"].values()
    table = table_of(p="*int", c="+bigint", amount="decimal", note="text", tags="set<text>")
    subject = f"/subjects/{keyspace.name}-upgraded"
    with lab.rest("registry") as registry:
        for schema in (released, json.dumps(avro_schema(table))):
            registry.post(f"{subject}/versions", json={"schema": schema}).raise_for_status()
        assert registry.get(f"{subject}/versions").json() == [1, 2]
        registry.delete(subject)


def random_statement(rng, using):
    customer, id_, word = rng.randrange(6), rng.randrange(8), f"'{rng.choice('abcde')}'"
    partition = f"WHERE customer = {customer}"
    row, ttl = f"{partition} AND id = {id_}", rng.choice([0, 0, 0, 1, 2, 86400])
    options = f"USING TTL {ttl}{using.replace('USING', ' AND')}"
    assignment = rng.choice(
        [
            *(f"note = {word}", "note = null", f"total = {id_}.50", "tags = null", "steps = []"),
            *(f"tags = tags + {{{word}, 'z'}}", f"tags = tags - {{{word}}}", f"tags = {{{word}}}"),
            *(
                f"steps = steps + [{word}]",
                f"steps = [{word}] + steps",
                f"steps = steps - [{word}]",
            ),
            *(f"items[{word}] = {id_}", f"items = items - {{{word}}}", f"items = {{{word}: 1}}"),
            *(f"ship_to.city = {word}", "ship_to.city = null", f"ship_to = {{zip: {id_}}}"),
        ]
    )
    weighted = {
        f"UPDATE rebuilt {options} SET {assignment} {row}": 80,
        f"UPDATE rebuilt {options} SET tier = {word} {partition}": 4,
        f"INSERT INTO rebuilt (customer, id) VALUES ({customer}, {id_}) {options}": 5,
        f"INSERT INTO rebuilt (customer, id, tags, steps)"
        f" VALUES ({customer}, {id_}, {{{word}}}, ['b', {word}]) {options}": 5,
        f"DELETE FROM rebuilt {using} {row}": 3,
        f"DELETE FROM rebuilt {using} {partition} AND id > {id_} AND id <= {id_ + 2}": 2,
        f"DELETE FROM rebuilt {using} {partition}": 0.4,
    }
    return rng.choices(list(weighted), list(weighted.values()))[0]


def selected(source, table):
    def plain(value):
        return (
            {k: plain(v) for k, v in value.items() if v is not None}
            if type(value) is dict
            else value
        )

    rows = source.execute(f"SELECT JSON * FROM {table}")
    return [plain(json.loads(text, parse_float=str)) for (text,) in rows]


@pytest.fixture
def rebuilt(lab, keyspace, tmp_path):
    """Runs the consumer with a consumer's rights. The registry's `reader` spares it a restart."""
    password = lab.secret("messina_registry_reader_password")
    client = dict(lab.info["kafka"])
    own = {"password": client.pop("sasl.password"), "client": client}
    kafka = KafkaSettings.model_validate(own)
    tables = [TableName(keyspace.name, table) for table in TABLES]
    rights = acls.of_consumer(Names(), "reader", tables) - {acls.mark(Names(), "reader")}
    acls.ensure(kafka, rights, set(), check=False)
    users.ensure(kafka, [{"name": "reader", "password": password}], check=False)

    def run(table):
        await_progress(lab, topic := keyspace.topic(table))
        printed = events_page.run_consumer(lab, tmp_path, topic, "reader", password).stdout
        return [json.loads(line) for line in printed.splitlines()]

    yield run
    acls.ensure(kafka, set(), rights, check=False)
    users.set_password(AdminClient(lab.info["kafka"]), "reader", secrets.token_hex())


def test_the_consumer_prints_what_the_manual_shows(source, rebuilt):
    for statement, _ in events_page.EXAMPLES[:5]:
        source.execute(statement.replace("orders", "withheld"))
    assert rebuilt("withheld") == [events_page.PRINTED_ROW] == selected(source, "withheld")


@pytest.mark.long
def test_the_consumer_rebuilds_a_table_exactly(lab, keyspace, source, rebuilt):
    rng, topic = random.Random(1), keyspace.topic("rebuilt")

    def write(count, seconds_behind=0):
        for _ in range(count):
            using = f"USING TIMESTAMP {clock.ago(seconds_behind)}" if seconds_behind else ""
            statement = random_statement(rng, using)
            # The log tells only roughly when a late write landed, and so when it expires.
            source.execute(re.sub(r"TTL [12]\b", "TTL 0", statement) if using else statement)

    source.execute("INSERT INTO rebuilt (customer, id) VALUES (99, 1)")
    write(100)
    await_progress(lab, topic)
    source.execute("TRUNCATE rebuilt")
    time.sleep(3.5)
    write(300)
    await_progress(lab, topic)
    for record in rng.sample(committed_records(lab, topic), 8):
        produce(lab, topic, [record.value()], record.partition())
    write(300)
    source.execute("UPDATE rebuilt SET tier = 'alone' WHERE customer = 98")
    await_progress(lab, topic)
    write(60, seconds_behind=8)
    write(30, seconds_behind=40)  # from before the truncation
    time.sleep(3)
    lab.messina("wait", keyspace.qualified("rebuilt"), "--audited")
    assert sum(bool(event["arrived_at"]) for event in committed_events(lab, topic)) > 50
    rows = selected(source, "rebuilt")
    assert {column for row in rows for column in row} > {
        "tier",
        "tags",
        "steps",
        "items",
        "ship_to",
    }
    assert rebuilt("rebuilt") == rows


@contextmanager
def declaring(lab, directory):
    """Gives a function that lists consumers, and applies the list."""
    variables = Path(lab.info["inventory"], "group_vars/all/zz_consumers.yml")
    play = {"hosts": "schema_registry", "become": True, "gather_facts": False}
    registry = directory / "registry.yml"
    registry.write_text(json.dumps([play | {"roles": ["messina.stack.schema_registry"]}]))

    def apply(consumers, *, logins=False):
        variables.write_text(json.dumps({"messina_consumers": consumers}))
        if logins:
            lab.playbook(registry)
        return lab.playbook("site.yml", "--tags", "tables", "--diff")

    try:
        yield apply
    finally:
        variables.unlink(missing_ok=True)


def first_answer(login, group, topic):
    settings = {"group.id": group, "auto.offset.reset": "earliest"}
    with closing(Consumer(login | settings)) as consumer:
        consumer.subscribe([topic])
        record = consumer.poll(60)
        return record.error().code() if record.error() else "an event"


@pytest.mark.long
@pytest.mark.lane("alone")
def test_a_listed_consumer_gets_its_tables_and_no_more(lab, keyspace, source, tmp_path):
    name, password = f"billing_{secrets.token_hex(3)}", secrets.token_hex()
    login = lab.info["kafka"] | {"sasl.username": name, "sasl.password": password, "log_level": 0}
    granted, withheld = map(keyspace.topic, ("granted", "withheld"))
    consumer = {"name": name, "password": password}
    source.execute("INSERT INTO granted (customer, id, note) VALUES (1, 2, 'mine')")
    with declaring(lab, tmp_path) as apply, lab.rest("registry") as registry:
        tables = [
            f"{keyspace.name}.[fg]rant*",
            f"{keyspace.name}.withheld",
            f"!{keyspace.name}.with*",
        ]
        assert password not in apply([consumer | {"tables": tables}], logins=True).output
        printed = events_page.run_consumer(lab, tmp_path, granted, name, password).stdout
        assert json.loads(printed) == {"customer": 1, "id": 2, "note": "mine"}
        own = AdminClient(login)
        assert set(own.list_topics(timeout=30).topics) == {granted} == progress(own, granted)[0]
        refusal = own.list_topics(f"{granted}-v2", timeout=30).topics[f"{granted}-v2"].error
        assert refusal.code() == KafkaError.UNKNOWN_TOPIC_OR_PART  # so it may read that one
        assert first_answer(login, name, granted) == "an event"
        assert first_answer(login, f"{name}.audit", granted) == "an event"
        for group in (f"{name}2", PROGRESS):
            assert first_answer(login, group, granted) == KafkaError.GROUP_AUTHORIZATION_FAILED
        producer, errors = Producer(login), []
        producer.produce(granted, b"x", on_delivery=lambda error, _: errors.append(error.code()))
        producer.flush(30)
        assert errors == [KafkaError.TOPIC_AUTHORIZATION_FAILED]
        schema = {"schema": '"long"'}
        answer = registry.post(f"/subjects/{name}/versions", json=schema, auth=(name, password))
        assert answer.status_code == 403

        apply([consumer | {"tables": [withheld]}])
        assert set(own.list_topics(timeout=30).topics) == {withheld}

        apply([], logins=True)
        assert own.list_topics(timeout=30).topics == {}  # on the connection that it still has
        assert not users._can_log_in(load(lab.config).kafka, name, password)
        assert registry.get("/subjects", auth=(name, password)).status_code == 401
