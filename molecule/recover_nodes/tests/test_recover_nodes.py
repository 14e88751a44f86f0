"""A node's damage, a node's loss, and the loss of all three, in a lab of their own."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from cassandra import ConsistencyLevel
from cassandra.query import SimpleStatement
from tests.support.lab import REPOSITORY, Lab
from tests.support.ledger import SPOIL, Ledger
from tests.support.manual import follow_runbook
from tests.support.node import Node

pytestmark = pytest.mark.timeout(3600)  # the first test also provisions the lab

NODES = ["scylla1", "scylla2", "scylla3"]
WIPE = """systemctl kill --signal=KILL scylla-server; systemctl stop scylla-server messina-agent
    cd /var/lib/scylla; rm -rf data/* commitlog/* hints/* view_hints/*
    rm -rf /var/lib/messina-node/* /etc/messina/messina.yml"""
PASSWORD = "the application's"


def inventory_of(lab, nodes, directory, drill=()):
    """The lab's, with its secrets, and only these hosts in use."""
    shutil.copytree(lab.info["inventory"], directory)
    hosts = yaml.safe_load(Path(directory, "hosts.yml").read_text())
    for name, group in hosts["all"]["children"].items():
        if name != "lab":
            group["hosts"] = {host: {} for host in {"scylla": nodes, "drill": drill}.get(name, ())}
    Path(directory, "hosts.yml").write_text(yaml.safe_dump(hosts))
    return str(directory)


@contextmanager
def new_lab(directory):
    lab = Lab("three-nodes")
    lab.command("down")
    try:
        lab.command("up", "--scylla-nodes", "3")
        inventory = inventory_of(lab, NODES, directory / "inventory")
        alone = lab.playbook("site.yml", "--limit=scylla1", inventory=inventory, check=False)
        assert "Run this without --limit" in " ".join(alone.output.split())
        lab.playbook("site.yml", inventory=inventory)
        with lab.cql_cluster() as cluster:
            ledger = Ledger(cql := cluster.connect(), replicas=3, tablets=False)
            cql.execute("CREATE ROLE app WITH PASSWORD = %s AND LOGIN = true", [PASSWORD])
            cql.execute(f"GRANT SELECT ON KEYSPACE {ledger.keyspace} TO app")
        lab.messina("backup", "create")
        yield lab, inventory, ledger
    finally:
        lab.command("down")


@pytest.fixture
def three(worn):
    return worn[0]


@pytest.fixture
def inventory(worn):
    return worn[1]


@pytest.fixture
def ledger(worn):
    return worn[2]


def assert_every_replica_whole(lab, ledger):
    with lab.cql_cluster() as cluster:
        ledger.cql = cql = cluster.connect(wait_for_all_pools=True)
        query = f"SELECT account, seq, amount FROM {ledger.name}"
        alone = SimpleStatement(query, consistency_level=ConsistencyLevel.ONE)
        for host in cluster.metadata.all_hosts():  # each has every row, and answers from its own
            found = {
                (account, seq): amount for account, seq, amount in cql.execute(alone, host=host)
            }
            assert found == {key: row[0] for key, row in ledger.rows.items()}, host
        ledger.assert_whole()


@pytest.mark.parametrize(
    ("node", "damage"),
    [("scylla2", SPOIL), ("scylla1", WIPE)],
    ids=["damaged", "wiped"],
)
def test_a_node_is_filled_from_its_peers_and_nothing_is_rolled_back(
    three, inventory, ledger, node, damage
):
    with three.cql_cluster() as cluster:
        ledger.cql = cluster.connect()
        ledger.write(range(len(ledger.rows) // 10 + 5))
    three.exec(node, "sh", "-c", damage, ledger.keyspace)
    follow_runbook(three, "One node is damaged or gone", NODE=node, INVENTORY=inventory)
    assert_every_replica_whole(three, ledger)


def test_a_node_that_could_not_start_again_is_left_running(three, inventory, ledger):
    def process():
        return three.exec("scylla2", "systemctl", "show", "--property=MainPID", "scylla-server")

    before = process().stdout
    asked = {"recovery_node": "scylla2", "recovery_confirm": "lab", "scylla_cpus": 4096}
    run = three.playbook(
        "playbooks/recovery/node.yml", inventory=inventory, variables=asked, check=False
    )
    assert "scylla_cpus is 4096, and this host has" in " ".join(run.output.split())
    assert process().stdout == before


def lose_all_and_recover_two(three, tmp_path):
    three.messina("backup", "create")
    for node in NODES:
        three.exec(node, "sh", "-c", WIPE)
    smaller = inventory_of(three, NODES[:2], tmp_path / "smaller")
    three.config.unlink()
    alone = {"HOME": str(tmp_path)}
    return follow_runbook(three, "Every node is lost", INVENTORY=smaller, env=alone)


@pytest.mark.wear(1)
def test_three_lost_nodes_come_back_as_two_from_a_new_controller(three, ledger, tmp_path):
    with three.cql_cluster() as cluster:
        ledger.cql = cluster.connect()
        options = ledger.options()
    output = lose_all_and_recover_two(three, tmp_path)
    assert "too few nodes" in output
    assert_every_replica_whole(three, ledger)
    with three.cql_cluster() as cluster:
        ledger.cql = cluster.connect()
        assert (len(cluster.metadata.all_hosts()), ledger.options()) == (2, options)
        if not three.server.keeps_passwords:
            assert "app will have no password" in " ".join(output.split())
            ledger.cql.execute("ALTER ROLE app WITH PASSWORD = %s", [PASSWORD])
    with three.cql_cluster("app", PASSWORD) as cluster:
        ledger.cql = cluster.connect()
        assert ledger.read() == ledger.rows


def spare_the_third(three, tmp_path):
    if len(Node(three).call("GET", "/storage_service/host_id")) == len(NODES):
        lose_all_and_recover_two(three, tmp_path)
    three.exec("scylla3", "sh", "-c", f"{WIPE} /etc/scylla/messina-node.json /etc/messina/tls")


@pytest.mark.wear(2)
def test_the_spare_node_becomes_the_drill_host(three, ledger, tmp_path):
    spare_the_third(three, tmp_path)
    inventory = inventory_of(three, NODES[:2], tmp_path / "inventory", drill=NODES[2:])
    three.playbook("site.yml", inventory=inventory)
    assert "backup create" not in three.exec("scylla3", "cat", "/etc/cron.d/messina-backup").stdout

    def drill():
        # Without production's agents, only the drill host can load the files.
        with three.stopped("scylla1", "messina-agent"), three.stopped("scylla2", "messina-agent"):
            done = three.messina("drill", ledger.name, "--json", check=False)
        (table,) = json.loads(done.stdout)["tables"]
        return done.returncode, table["rows_checked"], table["wrong"]

    assert drill() == (0, len(ledger.rows), 0)
    with three.cql_cluster(first_nodes=2) as cluster:
        cql = cluster.connect()
        cql.execute(f"ALTER TABLE {ledger.name} WITH cdc = {{'enabled': false}}")
        cql.execute(  # stamped before the backup, so the backup is what lacks it
            f"INSERT INTO {ledger.name} (account, seq, note) VALUES (-1, 0, 'x') USING TIMESTAMP 1"
        )
    assert drill() == (1, len(ledger.rows) + 1, 1)


def hand_over(three, tmp_path):
    """The first two nodes become someone else's, with a superuser of another name."""
    ours = inventory_of(three, NODES[:2], tmp_path / "ours", drill=NODES[2:])
    asked = {"uninstall_hosts": "all", "uninstall_confirm": "lab"}
    three.playbook("playbooks/uninstall.yml", inventory=ours, variables=asked)
    own_files = """mv /etc/messina/tls /etc/scylla/tls; rm /etc/scylla/messina-node.json
        sed -i s,/etc/messina/tls,/etc/scylla/tls, /etc/scylla/scylla.yaml"""
    for node in NODES[:2]:
        with three.stopped(node, "scylla-server"):
            three.exec(node, "sh", "-ec", own_files)
    with three.cql_cluster(first_nodes=2) as cluster:
        cluster.connect(wait_for_all_pools=True).execute(
            "CREATE ROLE operator WITH SUPERUSER = true AND LOGIN = true AND PASSWORD = %s",
            [PASSWORD],
        )


@pytest.mark.wear(3)
def test_a_drill_host_serves_a_cluster_that_is_not_ours(three, ledger, tmp_path):
    spare_the_third(three, tmp_path)
    hand_over(three, tmp_path)
    inventory = Path(inventory_of(three, NODES[:2], tmp_path / "inventory", drill=NODES[2:]))
    (inventory / "group_vars/all/vault.yml").unlink()
    example = REPOSITORY / "inventories/existing_cluster/group_vars"
    shutil.copytree(example / "scylla", inventory / "group_vars/scylla")
    s3 = three.info["s3"]
    variables = {
        "messina_outside_scylla": {"ca": Path(three.info["cql"]["ca"]).read_text()},
        "messina_scylla_admin_user": "operator",
        "messina_scylla_admin_password": PASSWORD,
        "messina_backup_repository": f"s3://{s3['bucket']}/not-ours",
        **{f"messina_backup_{key}": s3[key] for key in ("access_key", "secret_key")},
    }
    (inventory / "group_vars/all/theirs.yml").write_text(yaml.safe_dump(variables))
    three.messina("secrets", "init", inventory)
    process = ("scylla1", "systemctl", "show", "--property=MainPID", "scylla-server")
    before = three.exec(*process).stdout
    three.playbook("site.yml", inventory=inventory)
    assert three.exec(*process).stdout == before

    three.messina("backup", "create")
    with three.stopped("scylla1", "messina-agent"), three.stopped("scylla2", "messina-agent"):
        done = three.exec("scylla1", "messina", "drill", ledger.name, "--json")
    (table,) = json.loads(done.stdout)["tables"]
    assert (table["rows_checked"] >= len(ledger.rows), table["wrong"]) == (True, 0)
