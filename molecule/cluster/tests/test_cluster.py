"""Changes and crashes under steady writes, with three nodes, three brokers and two workers."""

import ssl
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from cassandra.cluster import NoHostAvailable
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient
from tests.support.background import repeating
from tests.support.lab import Lab, own_lab
from tests.support.load import Load
from tests.support.node import Node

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
SCHEMA = """CREATE KEYSPACE bank
    WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 3}
    AND tablets = {'enabled': false};
CREATE TABLE bank.ledger (id bigint PRIMARY KEY, v bigint);"""
TABLES = {
    "scylla_cql_files": ["{{ inventory_dir }}/group_vars/all/bank.cql"],
    "messina_tables": [{"name": "bank.ledger"}],
}


def declare(lab, **variables):
    directory = Path(lab.info["inventory"], "group_vars/all")
    (directory / "bank.cql").write_text(SCHEMA)
    (directory / "bank.yml").write_text(yaml.safe_dump(TABLES | variables))
    # Views on tablets need as many racks as replicas.
    for number, node in enumerate([*NODES, "scylla4"]):
        own = directory.parents[1] / f"host_vars/{node}.yml"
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
    return worn[1]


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

    admin = AdminClient(lab.info["kafka"] | {"enable.metrics.push": False, "log_level": 2})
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


def served_certificates(lab):
    layout = state.load(lab.name)
    places = [(layout.address(layout.host(h)), PORTS[unit]) for unit in UNITS for h in UNITS[unit]]
    return {ssl.get_server_certificate(place, timeout=30) for place in places}


def test_secrets_and_certificates_are_replaced_under_writes(cluster, load):
    old, inventory = Lab(cluster.name), cluster.info["inventory"]
    certificates, old_kafka = served_certificates(cluster), old.info["kafka"]
    # The writer has a login of its own, and the watcher stays connected.
    cluster.messina("secrets", "rotate", inventory, *PASSWORDS)
    with load.running(), outages(cluster, PORTS) as most_down:
        cluster.playbook("playbooks/rotate.yml")
    cluster.forget()
    assert most_down == dict.fromkeys(UNITS, 1)
    assert served_certificates(cluster).isdisjoint(certificates)
    with old.cql_cluster() as stale, pytest.raises(NoHostAvailable, match="AuthenticationFailed"):
        stale.connect()
    with pytest.raises(KafkaException):
        AdminClient(old_kafka | {"log_level": 0}).list_topics(timeout=5)
    load.assert_exact()
    cluster.messina("backup", "create")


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
    assert (most_down, longest["replication"] < 60) == ({"kafka": 1}, True)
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


def remove(lab, kind, host, **options):
    asked = {"leaving_host": host, "leaving_confirm": "lab"}
    return lab.playbook(f"playbooks/remove_{kind}.yml", variables=asked, **options)


@pytest.mark.wear(1)
def test_a_broker_joins_takes_its_share_and_leaves(cluster, load):
    def held():
        topics = admin.list_topics(timeout=30).topics.values()
        return Counter(b for topic in topics for p in topic.partitions.values() for b in p.replicas)

    admin = AdminClient(cluster.info["kafka"] | {"enable.metrics.push": False, "log_level": 2})
    assert "is a controller" in remove(cluster, "broker", "stream3", check=False).output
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
        remove(cluster, "node", "scylla4")
    assert members() == 3
    again = cluster.playbook("site.yml", "--limit=scylla4", check=False)
    assert "has left its cluster" in " ".join(again.output.split())
    load.assert_exact()


@pytest.mark.wear(3)  # `messina-lab up` would put the release of this checkout back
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
