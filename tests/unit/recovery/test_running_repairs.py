"""A restore and the anti-entropy repair of its table never overlap."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from tests.support.repositories import catalog
from tests.support.small_cluster import TABLE, SmallCluster

from messina.backup.cluster import anti_entropy
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import Lock
from messina.backup.repository.documents import now
from messina.core.errors import UnavailableError
from messina.recovery.table import preparation


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    cluster = SmallCluster(tmp_path, hosts=("a", "b"))
    cluster.repairing, cluster.may_end = Event(), Event()

    def repair(*_):
        cluster.repairing.set()
        assert cluster.may_end.wait(30)

    for node in cluster.nodes.values():
        node.members = lambda: {"a": "a", "b": "b"}
        node.down_addresses, node.tablet_keyspaces, node.close = list, list, str
        node.version = lambda: "2026.1.11"
        node.vnode_keyspaces, node.tables = lambda: ["ks"], lambda: [TABLE.ref.name]
        node.repair_primary_ranges = repair
    monkeypatch.setattr(anti_entropy, "Rest", lambda _: cluster.nodes["b"])
    monkeypatch.setattr(anti_entropy, "_LOCK_POLL_SECONDS", 0.1)
    monkeypatch.setattr(preparation, "_REPAIR_SECONDS", 0.2)
    return cluster


def repair_on_b(cluster):
    settings = cluster.settings.model_copy(update={"node": cluster.nodes["b"].settings})
    return anti_entropy.repair(settings)


def test_a_restore_stops_short_of_a_table_that_is_being_repaired(cluster):
    workers, live = list(map(cluster.worker, "ab")), catalog(TABLE, hosts="ab")
    with ThreadPoolExecutor() as pool:
        repaired = pool.submit(repair_on_b, cluster)
        assert cluster.repairing.wait(30)
        lock = Lock.take(cluster.repository, "restore")
        with lock.held():
            leader = Leader(lock, 60, print, lambda run: [w.serve(run) for w in workers])
            preparation.await_repairs(leader, live, ["ks.another"])
            with pytest.raises(UnavailableError, match=r"repair of ks\.t on b"):
                preparation.await_repairs(leader, live, ["ks.t"])
            cluster.may_end.set()
            assert repaired.result(30) == [TABLE.ref.name]
            preparation.await_repairs(leader, live, ["ks.t"])


def test_a_repair_waits_for_a_restore(cluster):
    cluster.may_end.set()
    with ThreadPoolExecutor() as pool:
        lock = Lock.take(cluster.repository, "restore")
        with lock.held():
            repaired = pool.submit(repair_on_b, cluster)
            assert not cluster.repairing.wait(0.5)
        assert repaired.result(30) == [TABLE.ref.name]


@pytest.mark.parametrize(("version", "repairs_its_part"), [("6.2.3", True), ("2025.1.0", False)])
def test_on_6_2_each_node_repairs_its_own_tablets(cluster, version, repairs_its_part):
    node = cluster.nodes["b"]
    node.vnode_keyspaces, node.tablet_keyspaces, node.version = (
        list,
        lambda: ["ks"],
        lambda: version,
    )
    cluster.may_end.set()
    assert bool(repair_on_b(cluster)) is cluster.repairing.is_set() is repairs_its_part


@pytest.mark.parametrize(
    ("version", "full_weeks"), [("2026.1.0", [0, 4, 6, 10]), ("2025.4.10", [])]
)
def test_an_incremental_release_repairs_fully_every_four_weeks_and_after_a_replacement(
    cluster, monkeypatch, version, full_weeks
):
    node, asked = cluster.nodes["b"], []
    node.vnode_keyspaces, node.tablet_keyspaces = list, lambda: ["ks"]
    node.version, node.repair_tablets = lambda: version, lambda *_, full: asked.append(full)
    for week in range(12):
        node.members = lambda week=week: {"b": "b", "c" if week < 6 else "d": "c"}
        monkeypatch.setattr(anti_entropy, "now", lambda week=week: now() + timedelta(weeks=week))
        repair_on_b(cluster)
    assert asked == [week in full_weeks for week in range(12)]
