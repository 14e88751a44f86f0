"""Changes and crashes under steady writes, with three nodes and brokers, and two of the rest."""

import json
import shutil
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import yaml
from cassandra.cluster import NoHostAvailable
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException
from confluent_kafka.admin import AdminClient
from cryptography import x509
from tests.support.archive import back_up_under_the_archive, instant
from tests.support.background import repeating
from tests.support.lab import Lab, own_lab
from tests.support.load import Load, declare_ledger
from tests.support.manual import Page
from tests.support.node import Node
from tests.support.served import served_certificates

from messina.core.waiting import attempts
from messina.provision.secrets.variables import PASSWORDS
from messina_lab import apt_repository, scylla_packages, state
from messina_lab.daemons import listens
from messina_lab.standin.build import build_repository, release

pytestmark = pytest.mark.timeout(3600)  # the first test also provisions the lab

NEWER = release().replace("2026.1.11", "2026.1.12")
NODES, BROKERS = ([f"{kind}{n}" for n in (1, 2, 3)] for kind in ("scylla", "stream"))
UNITS = {
    "scylla-server": NODES,
    "kafka": BROKERS,
    "schema-registry": BROKERS[:2],
    "kafka-connect": BROKERS[:2],
}
PORTS = {"scylla-server": 9042, "kafka": 9092, "schema-registry": 8443, "kafka-connect": 8083}
PIPELINE_HOSTS = ["warehouse1", "stream3"]
PROGRESS = ConsumerGroupTopicPartitions("messina-capture-progress")
# Ten JVMs restart again and again on one machine, and optimising their code would fill its cores.
QUICK_JVMS = {
    f"{service}_java_options": ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    for service in ("kafka", "kafka_connect")
}


def declare(lab, **variables):
    declare_ledger(lab, 3, **QUICK_JVMS, **variables)
    inventory = Path(lab.info["inventory"])
    second = {"pipeline": {"hosts": dict.fromkeys(PIPELINE_HOSTS[1:])}}
    (inventory / "more_hosts.yml").write_text(yaml.safe_dump(second))
    # Views on tablets need as many racks as replicas.
    for number, node in enumerate([*NODES, "scylla4"]):
        own = inventory / f"host_vars/{node}.yml"
        own.parent.mkdir(exist_ok=True)
        own.write_text(f"scylla_rack: rack{number % 3}\n")


@contextmanager
def new_lab(_):
    with own_lab("cluster", "--scylla-nodes", "3", "--brokers", "3", prepare=declare) as lab:
        lab.messina("wait", "--timeout", "5m")
        yield lab, Load(lab, "bank.ledger")


@pytest.fixture
def cluster(worn):
    return worn[0]


@pytest.fixture
def load(worn):
    yield worn[1]
    assert_consumers_are_told(worn[0])


def kafka_admin(lab):
    return AdminClient(lab.info["kafka"] | {"enable.metrics.push": False, "log_level": 2})


def assert_consumers_are_told(lab):
    """The replica goes on even if this stops, as it may when a group's coordinator moves."""

    def complete_until():
        admin = kafka_admin(lab)  # a new one, which looks the coordinator up
        [answer] = admin.list_consumer_group_offsets([PROGRESS], request_timeout=30).values()
        return min(
            json.loads(p.metadata)["complete_until"] for p in answer.result().topic_partitions
        )

    now = time.time() * 1e6
    assert any(complete_until() > now for _ in attempts(120, 2))


def started_at(lab, unit):
    """In the machine's monotonic microseconds, which the lab's hosts share."""
    show = ("systemctl", "show", "--value", "--property=ExecMainStartTimestampMonotonic", unit)
    return {host: int(lab.exec(host, *show).stdout) for host in UNITS[unit]}


@contextmanager
def outages(lab, units):
    """Yield, by unit, the most hosts that were seen not to serve at once."""
    layout, most = state.load(lab.name), dict.fromkeys(units, 0)

    def look():
        for unit in units:
            addresses = [layout.address(layout.host(host)) for host in UNITS[unit]]
            down = sum(not listens(address, PORTS[unit]) for address in addresses)
            most[unit] = max(most[unit], down)

    with repeating(look, 0.5, seconds_to_end=60):
        yield most


def await_health(lab):
    def is_whole():
        topics = admin.list_topics(timeout=30).topics.values()
        in_sync = all(len(p.isrs) == 3 for topic in topics for p in topic.partitions.values())
        return in_sync and all(
            lab.exec(host, "ss", "-Hltn", f"sport = :{PORTS[unit]}").stdout
            for unit, hosts in UNITS.items()
            for host in hosts
        )

    admin = kafka_admin(lab)
    assert any(is_whole() for _ in attempts(300, 3))
    lab.messina("wait", "--timeout", "5m")


def test_a_change_rolls_through_every_service(cluster, load, record_property):
    before = {unit: started_at(cluster, unit) for unit in UNITS}
    declare(
        cluster,
        scylla_settings={"batch_size_warn_threshold_in_kb": 129},
        kafka_settings={"num.io.threads": 4},
        schema_registry_settings={"apicurio.datasource.jdbc.max-size": 9},
        kafka_connect_settings={"offset.flush.interval.ms": 5001},
    )
    with load.running() as longest, outages(cluster, PORTS) as most_down:
        cluster.playbook("site.yml")
    record_property("longest_pauses", longest)
    for unit, hosts in UNITS.items():
        after = started_at(cluster, unit)
        assert all(after[host] > before[unit][host] for host in hosts), unit
    assert most_down == dict.fromkeys(UNITS, 1)
    assert longest["replication"] < 60
    load.assert_exact()


def test_secrets_and_certificates_are_replaced_under_writes(cluster, load):
    old, inventory = Lab(cluster.name), cluster.info["inventory"]
    certificates, old_kafka = served_certificates(cluster), old.info["kafka"]
    # The writer has a login of its own, and the watcher stays connected.
    cluster.messina("secrets", "rotate", inventory, *PASSWORDS)
    # A worker that Kafka refuses ends itself, so both can be down before their turns come.
    servers = UNITS.keys() - {"kafka-connect"}
    with load.running(), outages(cluster, servers) as most_down:
        cluster.playbook("playbooks/rotate.yml")
    cluster.forget()
    assert most_down == dict.fromkeys(servers, 1)
    assert served_certificates(cluster).isdisjoint(certificates)
    with old.cql_cluster() as stale, pytest.raises(NoHostAvailable, match="AuthenticationFailed"):
        stale.connect()
    with pytest.raises(KafkaException):
        AdminClient(old_kafka | {"log_level": 0}).list_topics(timeout=5)
    load.assert_exact()
    cluster.messina("backup", "create")


@pytest.mark.timeout(3 * 3600)
def test_the_authority_is_replaced_in_three_rounds_under_writes(cluster, load):
    trusted = Path(cluster.info["cql"]["ca"])
    (old,) = x509.load_pem_x509_certificates(trusted.read_bytes())
    for _ in range(3):
        cluster.messina("secrets", "rotate-ca", cluster.info["inventory"])
        cluster.forget()
        trusted.write_text(cluster.secret("messina_ca_certificate"))  # for our own clients
        with load.running() as longest, outages(cluster, PORTS) as most_down:
            cluster.playbook("site.yml")
        assert (max(most_down.values()) <= 1, longest["replication"] < 60) == (True, True), longest
        load.assert_exact()
    (new,) = x509.load_pem_x509_certificates(trusted.read_bytes())
    assert {each.issuer for each in served_certificates(cluster)} == {new.subject} != {old.subject}
    cluster.messina("backup", "create")
    cluster.messina("doctor")


@pytest.mark.parametrize("away", PIPELINE_HOSTS)
def test_either_pipeline_host_does_the_work_of_both(cluster, load, away):
    back_up_under_the_archive(cluster, load.table)
    signal = ("systemctl", "kill", *(f"messina-{job}" for job in ("capture", "promote", "archive")))
    try:
        with load.running() as longest:
            time.sleep(3)
            cluster.exec(away, *signal, "--signal=STOP")
            time.sleep(10)
            cluster.messina("wait", "--timeout", "3m")
        load.assert_exact()
        copy = f"bank.without_{away}"
        cluster.messina("restore", load.table, "--into", copy, "--until", instant())
    finally:
        cluster.exec(away, *signal, "--signal=CONT")
    with cluster.cql_cluster() as scylla:
        restored = scylla.connect().execute(f"SELECT id, v FROM {copy}")
        assert dict(map(tuple, restored)) == load.acknowledged
    assert longest["replication"] < 60
    with load.running():  # the host that woke up must undo nothing
        time.sleep(15)
    load.assert_exact()
    [table] = json.loads(cluster.messina("status", "--tables-only", "--json").stdout)["tables"]
    assert table["problems"] == []


def test_the_pipeline_hosts_share_the_nightly_reconciliation(cluster, load):
    with load.running():
        time.sleep(5)
    load.assert_exact()
    with psycopg.connect(cluster.info["postgres"]["dsn"], autocommit=True) as db:
        db.execute("UPDATE bank.ledger SET v = -1 WHERE id < 30")
        wrong = []
        for host in PIPELINE_HOSTS:
            cluster.exec(host, "systemctl", "start", "messina-reconcile")
            wrong += db.execute("SELECT count(*) FROM bank.ledger WHERE v = -1").fetchone()
    assert 30 > wrong[0] > wrong[1] == 0
    load.assert_exact()


@pytest.mark.parametrize(("group", "unit"), [("kafka", "kafka"), ("scylla", "scylla-server")])
def test_no_host_restarts_while_another_is_down(cluster, group, unit):
    first, second, last = UNITS[unit]
    before = started_at(cluster, unit)
    asked = {"restart_groups": group, "messina_health_timeout": 5}
    with cluster.stopped(last, unit):
        limit = f"--limit={first},{second}"
        run = cluster.playbook("playbooks/restart.yml", limit, variables=asked, check=False)
    assert run.returncode != 0
    assert "No more hosts were restarted" in " ".join(run.output.split()), run.output
    after = started_at(cluster, unit)
    assert (after[first], after[second]) == (before[first], before[second])
    await_health(cluster)


def test_a_bad_change_stops_at_the_first_broker_and_its_undoing_mends_that(cluster, load):
    before = started_at(cluster, "kafka")
    limit = f"--limit={','.join(BROKERS)}"
    bad = {"kafka_settings": {"num.io.threads": "many"}}
    with load.running() as longest, outages(cluster, ["kafka"]) as most_down:
        run = cluster.playbook("site.yml", limit, variables=bad, check=False)
        after = started_at(cluster, "kafka")
        cluster.playbook("site.yml", limit)
    assert run.returncode != 0
    assert "num.io.threads" in run.output
    assert [host for host in BROKERS if after[host] != before[host]] == BROKERS[:1]
    assert (most_down, longest["replication"] < 60) == ({"kafka": 1}, True), longest
    load.assert_exact()


@pytest.mark.parametrize("host", BROKERS + NODES)
def test_a_crash_stops_replication_for_less_than_a_minute(cluster, load, host, record_property):
    try:
        with load.running() as longest:
            time.sleep(3)
            cluster.command("crash", host)
            time.sleep(10)
            cluster.messina("wait", "--timeout", "5m")
    finally:
        cluster.command("up")
    record_property("longest_pauses", longest)
    await_health(cluster)
    load.assert_exact()
    assert longest["replication"] < 60


def test_the_scheduled_repair_brings_a_node_the_rows_that_it_lacks(cluster, load):
    def rows_on_disk():
        Node(cluster).call("POST", "/storage_service/keyspace_flush/bank")
        return cluster.exec("scylla1", "sh", "-c", f"cat {files}-Data.db | wc -c").stdout.strip()

    files = "/var/lib/scylla/data/bank/ledger-*/*"
    with load.running():
        time.sleep(3)
    assert rows_on_disk() != "0"
    with cluster.stopped("scylla1", "scylla-server"):
        cluster.exec("scylla1", "sh", "-c", f"rm -f {files}-*")
    assert rows_on_disk() == "0"
    for node in NODES:
        cluster.exec(node, "systemctl", "start", "messina-node-repair")
    assert rows_on_disk() != "0"
    load.assert_exact()


def remove(lab, kind, host, *, dead=False, **options):
    asked = {"leaving_host": host, "leaving_confirm": "lab", "leaving_is_dead": dead}
    return lab.playbook(f"playbooks/remove_{kind}.yml", variables=asked, **options)


@pytest.mark.wear(1)
def test_a_broker_joins_takes_its_share_and_leaves(cluster, load):
    def held():
        topics = admin.list_topics(timeout=30).topics.values()
        return Counter(b for topic in topics for p in topic.partitions.values() for b in p.replicas)

    admin = kafka_admin(cluster)
    assert (
        "kafka_format_blank_controller" in remove(cluster, "broker", "stream3", check=False).output
    )
    cluster.command("up", "--brokers", "4")
    before = held()
    with load.running():
        cluster.playbook("playbooks/add_broker.yml", "--limit=stream4")
        shares = held()
        remove(cluster, "broker", "stream4")
    assert (len(shares), shares.total()) == (4, before.total())
    assert max(shares.values()) - min(shares.values()) <= 1
    assert held() == before
    assert set(admin.list_topics(timeout=30).brokers) == {1, 2, 3}
    load.assert_exact()


@pytest.mark.wear(2)
def test_a_node_joins_with_its_peers_release_and_leaves(cluster, load, tmp_path):
    def members():
        return len(Node(cluster).call("GET", "/storage_service/host_id"))

    refused = remove(cluster, "node", "scylla3", check=False)
    assert "replicas of bank, messina_provision" in " ".join(refused.output.split())
    cluster.command("up", "--scylla-nodes", "4")
    version = cluster.exec("scylla1", "scylla", "--version").stdout.strip()
    if cluster.server.is_standin:  # of which there can be a newer patch release
        assert version == release() != NEWER
        offered = scylla_packages.directory(state.load(cluster.name))
        build_repository(tmp_path, NEWER)
        for package in tmp_path.glob("*.deb"):
            (offered / package.name).symlink_to(package)
        apt_repository.index(offered)
    with load.running():
        cluster.playbook("playbooks/add_node.yml", "--limit=scylla")
        assert cluster.exec("scylla4", "scylla", "--version").stdout.strip() == version
        assert members() == 4
        page = Page(cluster, "docs/clusters.md")
        page.follow("ansible-playbook", typed={"INVENTORY": cluster.info["inventory"]})
    assert members() == 3
    again = cluster.playbook("site.yml", "--limit=scylla4", check=False)
    assert "has left its cluster" in " ".join(again.output.split())
    load.assert_exact()


def without(lab, hosts, directory):
    inventory = shutil.copytree(lab.info["inventory"], directory)
    listed = yaml.safe_load((inventory / "hosts.yml").read_text())
    for group in listed["all"]["children"].values():
        group["hosts"] = {name: own for name, own in group["hosts"].items() if name not in hosts}
    (inventory / "hosts.yml").write_text(yaml.safe_dump(listed, sort_keys=False))
    return inventory


@pytest.mark.wear(3)  # `messina-lab up` would bring them back to life
def test_a_dead_node_and_a_dead_broker_are_removed(cluster, load, tmp_path):
    dead = {"node": "scylla4", "broker": "stream4"}
    cluster.command("up", "--scylla-nodes", "4", "--brokers", "4")
    cluster.exec("scylla4", "sh", "-c", "rm -rf /var/lib/scylla/data/* /var/lib/scylla/commitlog/*")
    cluster.playbook("playbooks/add_broker.yml")
    refused = remove(cluster, "node", "scylla4", dead=True, check=False)
    assert "only for a node that will never run again" in " ".join(refused.output.split())
    with load.running():
        for kind, host in dead.items():
            cluster.command("crash", host)
            time.sleep(30)  # until its peers have noticed
            remove(cluster, kind, host, dead=True)
        cluster.playbook("site.yml", inventory=without(cluster, dead.values(), tmp_path / "left"))
    admin = kafka_admin(cluster)
    assert set(admin.list_topics(timeout=30).brokers) == {1, 2, 3}
    assert len(Node(cluster).call("GET", "/storage_service/host_id")) == 3
    await_health(cluster)
    load.assert_exact()
    assert "complete" in cluster.messina("backup", "create").stdout
    cluster.messina("doctor")


@pytest.mark.wear(4)  # `messina-lab up` would put the release of this checkout back
def test_an_upgrade_takes_one_node_at_a_time(cluster, load):
    if not cluster.server.is_standin:
        pytest.skip("only the stand-in can be built as a newer release")
    build_repository(scylla_packages.directory(state.load(cluster.name)), NEWER)
    limit = f"--limit={','.join(NODES)}"
    leap = cluster.playbook(
        "playbooks/upgrade.yml",
        limit,
        "-escylla_version=2028.1",
        "-eupgrade_backup=no",
        check=False,
    )
    assert "cannot go from 2026.1.11" in " ".join(leap.output.split())
    with load.running() as longest, outages(cluster, ["scylla-server"]) as most_down:
        cluster.playbook("playbooks/upgrade.yml", limit)
    assert {cluster.exec(node, "scylla", "--version").stdout.strip() for node in NODES} == {NEWER}
    assert (most_down, longest["replication"] < 60) == ({"scylla-server": 1}, True)
    load.assert_exact()
