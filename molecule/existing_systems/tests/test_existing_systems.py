"""A team's first days with services that belong to someone else."""

import json
import re
import time
from decimal import Decimal
from pathlib import Path

import pytest
from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from cassandra.util import min_uuid_from_time
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic
from tests.support import reference
from tests.support.consumer import committed_events, produce

from messina.provision.artifacts import fetch

pytestmark = pytest.mark.timeout(3600)  # the first test also provisions the lab

TABLES = ("site.yml", "--tags", "tables")
NODE_PID = ("scylla1", "systemctl", "show", "--value", "--property=MainPID", "scylla-server")
ORDERS = "SELECT id, note FROM ks.orders ORDER BY id"
SHARED = "system_distributed"
SOURCE = "/connectors/messina-source-ks.t"


def said(run):
    assert run.returncode != 0
    return " ".join(run.output.rpartition("fatal:")[2].replace("''", "'").split())


def make_listed_topics(admin, run):
    listed = re.findall(r'(team\.\S+): (\{"partitions".*?\}\})', said(run))
    assert listed, run.output[-3000:]
    for name, text in listed:
        wanted = json.loads(text)
        # The owner has a say in all but what the pipeline depends on.
        partitions = wanted["partitions"] if re.search("messina-[cs][hcl]", name) else 2
        config = wanted["config"] | {"retention.ms": "7200000"}
        admin.create_topics([NewTopic(name, partitions, 1, config=config)])[name].result(30)


@pytest.fixture(scope="module")
def first_day(lab, team, admin):
    """The owners do as they are told, until ks.orders flows. Gives what was there before."""
    with lab.cql_cluster() as cluster:
        return _follow_the_instructions(lab, team, admin, cluster.connect())


def _follow_the_instructions(lab, team, admin, cql):
    cql.execute("CREATE TABLE ks.orders (id int PRIMARY KEY, note text)")
    cql.execute("INSERT INTO ks.orders (id, note) VALUES (1, 'before')")
    team.variables["messina_tables"] = [{"name": "ks.orders"}]
    node, topics = lab.exec(*NODE_PID).stdout, set(admin.list_topics(timeout=30).topics)
    schema = cql.execute("SELECT schema_version FROM system.local").one()

    statements = re.findall(
        r"(?:CREATE|ALTER|GRANT) [^;]+;", said(team.playbook("site.yml", check=False))
    )
    verbs = [statement.split()[0] for statement in statements]
    assert verbs == ["CREATE", "ALTER", "ALTER", *["GRANT"] * 6]
    assert cql.execute("SELECT schema_version FROM system.local").one() == schema
    assert "team_reader" not in [row[0] for row in cql.execute("LIST ROLES")]
    for statement in statements:
        cql.execute(re.sub("<.*>", "'given-by-the-owner'", statement))
    make_listed_topics(admin, team.playbook(*TABLES, check=False))
    team.playbook(*TABLES)

    cql.execute("INSERT INTO ks.orders (id, note) VALUES (2, 'after')")
    team.messina("wait", "--timeout", "3m")
    notes = [event["after"]["note"] for event in committed_events(lab, "team.ks.orders")]
    return node, topics, team.sql(ORDERS), notes


def test_the_owners_are_told_what_to_do_and_then_rows_flow(lab, admin, first_day):
    node, topics, rows, notes = first_day
    assert (rows, notes) == ([(1, "before"), (2, "after")], ["after"])
    found = admin.list_topics(timeout=30).topics
    assert {name[:5] for name in found.keys() - topics if name[0] != "_"} == {"team."}
    assert len(found["team.ks.orders"].partitions) == 2
    groups = admin.list_consumer_groups(request_timeout=30).result().valid
    sink = "team.connect-messina-sink-ks.orders"
    members = admin.describe_consumer_groups(["team.messina-capture"])["team.messina-capture"]
    assert sink in [group.group_id for group in groups]
    assert [member.client_id for member in members.result(30).members] == ["the-team"]
    assert lab.exec(*NODE_PID).stdout == node


def test_a_table_is_recovered_to_the_last_write(lab, team, cql, first_day):
    team.messina("backup", "create")
    cql.execute("INSERT INTO ks.orders (id, note) VALUES (3, 'since the backup')")
    team.messina("wait", "--timeout", "3m")
    cql.execute("DROP TABLE ks.orders")
    asked = {"recovery_table": "ks.orders", "recovery_until": "latest", "recovery_confirm": "lab"}
    team.playbook("playbooks/recovery/table.yml", variables=asked)
    rows = [(1, "before"), (2, "after"), (3, "since the backup")]
    assert sorted(cql.execute("SELECT id, note FROM ks.orders")) == rows
    assert team.sql(ORDERS) == rows


def test_the_vendors_records_land_in_the_stage_and_what_it_drops_is_repaired(
    lab, team, admin, cql, first_day
):
    script = (reference.directory() / "scylla-connector/statements.cql").read_text().splitlines()
    cql.execute(next(line for line in script if line.startswith("CREATE TABLE ks.t ")))
    cql.execute("ALTER TABLE ks.t WITH cdc = {'enabled': true, 'postimage': true, 'delta': 'full'}")
    for ck in range(100):
        cql.execute(f"INSERT INTO ks.t (pk, ck) VALUES (9, {ck})")
    (jar,) = fetch.fetch(Path(__file__).with_name("idle-connector.lock"))
    team.variables["messina_tables"].append({"name": "ks.t", "capture": "connector"})
    assert "kafka_connect_plugins" in said(team.playbook(*TABLES, check=False))
    team.variables["kafka_connect_plugins"] = [str(jar.parent)]
    for grant in re.findall(r"GRANT [^;]+;", said(team.playbook(*TABLES, check=False))):
        cql.execute(grant)
    make_listed_topics(admin, team.playbook(*TABLES, check=False))
    team.variables["pipeline_connector_settings"] = {
        "connector.class": "org.apache.kafka.connect.file.FileStreamSourceConnector",
        "file": "/nonexistent",
        "topic": "unused",
    }
    team.playbook("site.yml", "--limit", "kafka_connect,pipeline")

    with lab.rest("connect") as connect:
        topic = connect.get(f"{SOURCE}/config").json()["topic.prefix"] + ".ks.t"
    assert team.messina("wait", "ks.t", "--timeout", "20s", check=False).returncode == 3
    for statement in (line for line in script[2:] if " ks.t " in line):
        cql.execute(statement)
    produce(lab, topic, recorded_as_if_now() * 2)
    commit_every_readers_offset(lab, cql)
    team.messina("wait", "--timeout", "3m")

    rows = "SELECT pk, ck, s FROM ks.t WHERE pk < 9 ORDER BY 1, 2"
    kept = [(2, 1, "b1"), (2, 2, "b2")]
    assert team.sql(rows) == [(1, 2, "new"), (1, 3, "ttl"), (1, 4, "ttl"), *kept]
    versions = "SELECT n, s, d, b, _deleted FROM ks_history.t WHERE (pk, ck) = (1, 1)"
    assert team.sql(f"{versions} ORDER BY _valid_from")[:3] == [
        (9007199254740993, "héllo", Decimal("12345.6700"), b"\0\xff\x10", False),
        (2, "héllo", Decimal("0.00000001"), b"\0\xff\x10", False),
        (2, None, Decimal("0.00000001"), b"\0\xff\x10", False),
    ]
    lab.exec("warehouse1", "systemctl", "start", "messina-repair-sources")
    assert team.sql(rows) == kept

    history = team.sql("TABLE ks_history.t")
    team.variables["messina_tables"].pop()
    team.playbook(*TABLES)
    assert team.sql("TABLE ks_history.t") == history
    with lab.rest("connect") as connect:
        assert connect.get(SOURCE).status_code == 404


def test_a_table_that_leaves_the_list_stops_and_keeps_its_data(team, admin, cql, first_day):
    before, listed = team.sql(ORDERS), team.variables["messina_tables"]
    team.variables["messina_tables"] = []
    team.playbook(*TABLES)
    cql.execute("INSERT INTO ks.orders (id, note) VALUES (4, 'unlisted')")
    time.sleep(15)  # three times the confidence window
    assert team.sql(ORDERS) == before
    assert "team.ks.orders" in admin.list_topics(timeout=30).topics

    cql.execute("DELETE FROM ks.orders WHERE id = 4")
    team.variables["messina_tables"] = listed
    team.playbook(*TABLES)
    team.messina("wait", "--timeout", "3m")
    assert team.sql(ORDERS) == before


def recorded_as_if_now():
    records = [
        r["value"]
        for r in reference.of_connector("advanced-payload-key.jsonl")
        if r["topic"] == "pk.ks.t"
    ]
    sources = [record["payload"]["source"] for record in records if record]
    shift = time.time_ns() // 1000 - max(source["ts_us"] for source in sources)
    for source in sources:
        source["ts_us"] += shift
    return [record and json.dumps(record) for record in records]


def commit_every_readers_offset(lab, cql):
    """As recorded, for each vnode of this cluster's generation, and for the next hour."""

    def read(query):
        return list(cql.execute(SimpleStatement(query, consistency_level=ConsistencyLevel.ONE)))

    [start] = max(read(f"SELECT toUnixTimestamp(time) FROM {SHARED}.cdc_generation_timestamps"))
    vnodes = read(
        f"SELECT range_end FROM {SHARED}.cdc_streams_descriptions_v2 WHERE time = {start}"
    )
    recorded = reference.of_connector("offsets.json")["offsets"][0]
    offset = recorded["offset"] | {"window_start": str(min_uuid_from_time(time.time() + 3600))}
    producer = Producer(lab.info["kafka"] | {"enable.metrics.push": False})
    for vnode in range(len(vnodes)):
        reader = recorded["partition"] | {"generation_start": str(start), "vnode_id": str(vnode)}
        key = json.dumps(["messina-source-ks.t", reader], separators=(",", ":"))
        producer.produce("team.connect-offsets", json.dumps(offset), key)
    assert producer.flush(30) == 0
