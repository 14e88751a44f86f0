import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from tests.support.repositories import catalog, table
from tests.support.small_cluster import KEEP_ONE, Node, SmallCluster, keys

from messina.backup import upkeep
from messina.backup.cluster.lock import Lock
from messina.backup.create.upload import short_keyspaces
from messina.backup.listing import overview
from messina.backup.repository import restores
from messina.backup.repository.catalog import Node as Member
from messina.backup.repository.documents import now
from messina.backup.repository.manifest import Manifest, Share
from messina.backup.retention import rules
from messina.backup.verify import verify
from messina.config.backup import BackupSettings
from messina.core.errors import DataError, MessinaError

TODAY = datetime(2026, 3, 18, 12, tzinfo=timezone.utc)  # a Wednesday


def taken(at, **fields):
    fields = {"status": "complete", "short_keyspaces": (), "locked_until": None} | fields
    return Manifest.model_construct(id=f"{at:%m-%d %H}", started_at=at, **fields)


def nightly(days, last=TODAY, **fields):
    return [taken(last.replace(hour=3) - timedelta(days=n), **fields) for n in range(days)]


def kept(manifests, held=None, at=TODAY, **policy):
    verdicts = rules.judge(manifests, BackupSettings(repository="/r", **policy), held or {}, at)
    return {verdict.backup[:8]: verdict.reason for verdict in verdicts if verdict.keep}


def test_the_default_tiers():
    days = [f"03-{day}" for day in range(18, 11, -1)]
    mondays = ["03-09", "03-02", "02-23"]
    firsts = ["03-01", "02-01", "01-01", "12-01", "11-01", "10-01"]
    found = kept(nightly(300))
    assert set(found) == {f"{day} 03" for day in days + mondays + firsts}
    assert (
        found["03-16 03"]
        == "among the newest 3 complete; daily, for 2026-03-16; weekly, for 2026-W12"
    )


def test_pruning_each_night_keeps_what_one_prune_at_the_end_would():
    left = []
    for manifest in reversed(nightly(300)):
        reasons = kept([*left, manifest], at=manifest.started_at)
        left = [found for found in [*left, manifest] if found.id in reasons]
    assert {manifest.id for manifest in left} == set(kept(nightly(300)))


def test_a_backup_after_a_mistake_does_not_displace_the_one_before():
    day = [taken(TODAY.replace(hour=hour)) for hour in (3, 10, 11)]
    assert set(kept(day, **KEEP_ONE | {"keep_daily": 1})) == {"03-18 03", "03-18 11"}


def test_nothing_ages_out_while_backups_fail():
    assert len(kept(nightly(7), at=TODAY + timedelta(days=900))) == 7
    failing = nightly(40, status="degraded", short_keyspaces=("ks",))
    complete = nightly(3, last=TODAY - timedelta(days=40))
    assert set(kept(failing + complete, **KEEP_ONE | {"keep_at_least": 3})) == {
        manifest.id for manifest in (failing[0], *complete)
    }


def test_a_partial_backup_displaces_none_and_a_failing_table_keeps_its_last():
    def holding(days, *tables, **fields):
        share = Share.model_construct(table_bytes=dict.fromkeys(tables, 1))
        return taken(TODAY - timedelta(days=days), shares={"a": share}, **fields)

    failing = {"status": "degraded", "short_tables": ("ks.new",)}
    manifests = [
        holding(0, "ks.t", status="partial"),
        holding(1, "ks.t", **failing),
        holding(2, "ks.t", **failing),
        holding(3, "ks.t", "ks.new", status="degraded"),
        holding(4, "ks.t"),
    ]
    assert kept(manifests, **KEEP_ONE) == {
        "03-18 12": "the newest",
        "03-17 12": "the newest",
        "03-15 12": "the newest that has ks.new",
        "03-14 12": "among the newest 1 complete",
    }


def test_locks_and_holds_outrank_the_tiers():
    newest, held, _, locked = nightly(4)
    locked = taken(locked.started_at, locked_until=TODAY + timedelta(seconds=1))
    assert kept([newest, held, _, locked], {held.id: "pinned"}, **KEEP_ONE) == {
        newest.id: "among the newest 1 complete",
        held.id: "pinned",
        locked.id: "locked until 2026-03-18T12:00:01Z",
    }


@pytest.mark.parametrize(
    ("racks", "replication", "missing", "is_short"),
    [
        ("r r r", {"dc1": "3"}, "0", False),
        ("r r r", {"dc1": "3"}, "01", True),
        ("r r r", {"dc1": "2"}, "0", True),
        ("r r r", {"dc1": "1"}, "0", True),
        ("r r", {"dc1": "3"}, "0", True),
        ("a a b b c c", {"dc1": "3"}, "01", False),
        ("a a b b c c", {"dc1": "3"}, "02", True),
        ("a a a b b b", {"dc1": "3"}, "01", True),
        ("r r r dc2", {"dc1": "3", "dc2": "0"}, "3", False),
        ("r r r dc2", {"dc1": "3", "dc2": "1"}, "3", True),
        ("r r r", {"dc1": "3"}, "9", True),
        ("r r r", {"dc1": "['r']"}, "0", True),
        ("r r r r", {"class": "SimpleStrategy", "replication_factor": "3"}, "0", False),
        ("a a b c", {"class": "SimpleStrategy", "replication_factor": "3"}, "01", True),
    ],
)
def test_a_quorum_of_every_range(racks, replication, missing, is_short):
    nodes = {
        str(n): Member(address="", datacenter="dc2" if r == "dc2" else "dc1", rack=r, tokens=())
        for n, r in enumerate(racks.split())
    }
    changes = {"nodes": nodes, "replication": {"ks": {"class": "Network"} | replication}}
    saved = catalog(table()).model_copy(update=changes)
    assert short_keyspaces(saved, set(missing)) == (("ks",) if is_short else ())


@pytest.mark.parametrize(("factor", "verdict"), [(3, "can still be"), (1, "cannot restore ks")])
def test_a_node_that_is_down_makes_a_degraded_backup(new_cluster, factor, verdict):
    cluster = new_cluster(hosts="abc")
    with pytest.raises(MessinaError, match=f"is degraded, and {verdict}.*Node c is down"):
        cluster.back_up(down="c", factor=factor)
    [manifest] = cluster.repository.manifests().values()
    assert (manifest.status, manifest.can_restore("ks.t")) == ("degraded", factor == 3)


def back_up_each(cluster, *contents):
    for content in contents:
        for name, node in cluster.nodes.items():
            node.hold(f"{content} of {name}".encode())
        yield cluster.back_up().id


def everything_in(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def test_prune_leaves_the_neighbours_alone(tmp_path):
    clusters = [SmallCluster(tmp_path, hosts=("n1", "n10", "n11"), name=n) for n in ("p", "p2")]
    for cluster in clusters:
        list(back_up_each(cluster, 1, 2, 3))
    ours, theirs = clusters
    before = everything_in(theirs.repository.url)
    ours.prune()
    assert len(ours.repository.backup_ids()) == 1
    ours.assert_all_restore()
    ours.assert_no_orphans()
    assert everything_in(theirs.repository.url) == before


def test_a_replaced_nodes_objects_go_with_its_last_backup(new_cluster):
    def has_objects_of_c():
        return b"1 of c" in everything_in(cluster.repository.url).values()

    cluster = new_cluster({"keep_at_least": 2}, hosts="abc")
    [first] = back_up_each(cluster, 1)
    del cluster.nodes["c"]
    cluster.nodes["d"] = Node(cluster.root, "d")
    list(back_up_each(cluster, 1))
    cluster.prune()
    assert (set(cluster.restore(first)), has_objects_of_c()) == (set("abc"), True)
    list(back_up_each(cluster, 1))
    cluster.prune()
    assert not has_objects_of_c()
    cluster.assert_all_restore()


def test_a_dry_run_changes_nothing_and_foretells_the_prune(cluster):
    oldest, pinned, restoring, newest = back_up_each(cluster, 1, 2, 3, 4)
    upkeep.pin(cluster.settings, pinned, "audit", copy=False)
    names = {"id": "1", "backup": restoring, "source": "ks.t", "target": "ks.t"}
    times = {"reached": now(), "started_at": now(), "put_back": {"tombstone_gc": {}}}
    restores.save(cluster.repository, restores.RestoreRecord(**names, **times))
    before = everything_in(cluster.repository.url)
    [plan] = upkeep.prune(cluster.settings, dry_run=True)
    assert everything_in(cluster.repository.url) == before
    assert [(v.backup, v.keep, v.reason.split()[-1]) for v in plan.backups] == [
        (newest, True, "complete"),
        (restoring, True, "it"),
        (pinned, True, "audit"),
        (oldest, False, "it"),
    ]
    assert plan.objects == 4  # its data, digest, file list and schema
    assert upkeep.prune(cluster.settings, dry_run=False) == [plan]
    last_run = json.loads(
        cluster.repository.store.get(keys(cluster.repository.store, "log")[-1]).body
    )
    assert (last_run["purpose"], last_run["state"]) == ("prune", "done")

    upkeep.unpin(cluster.settings, pinned, copy=False)
    cluster.prune()
    assert cluster.repository.backup_ids() == [newest, restoring]
    with pytest.raises(MessinaError, match="no backup"):
        upkeep.pin(cluster.settings, oldest, "", copy=False)


def test_prune_waits_for_no_restore(cluster):
    list(back_up_each(cluster, 1, 2))
    lock = Lock.take(cluster.repository, "restore of ks.t")
    with lock.held(), pytest.raises(MessinaError, match="busy with restore"):
        upkeep.prune(cluster.settings, dry_run=False)


@pytest.mark.parametrize("lost", ["manifest", "file list", "data"])
def test_prune_deletes_nothing_while_the_newest_backup_is_damaged(cluster, lost):
    _, newest = back_up_each(cluster, 1, 2)
    root, objects = Path(cluster.repository.url), cluster.repository.objects
    if lost == "manifest":
        (root / f"backups/{newest}.json").write_bytes(b"{")
    elif lost == "file list":
        (root / objects.key(cluster.repository.manifest(newest).shares["a"].files)).unlink()
    else:
        next(path for path, body in everything_in(root).items() if body == b"2 of a").unlink()
    before = everything_in(root)
    with pytest.raises(DataError, match=newest):
        cluster.prune()
    assert everything_in(root) == before


@pytest.mark.parametrize("hurt", [b"", b"1 of A"])
def test_the_next_backup_does_not_rely_on_a_damaged_object(cluster, hurt):
    list(back_up_each(cluster, 1))
    found = everything_in(cluster.repository.url)
    next(path for path, body in found.items() if body == b"1 of a").write_bytes(hurt)
    assert upkeep.verify(cluster.settings, None, "bytes", print, copy=False, archive=False).problems
    assert cluster.back_up().shares["a"].bytes_sent == len(b"1 of a")
    cluster.prune()
    cluster.assert_all_restore()
    cluster.assert_no_orphans()


def test_backups_with_a_damaged_object_are_not_trusted_until_it_is_put_back(new_cluster):
    def statuses():
        return [backup["status"] for backup in overview(cluster.repository)["backups"]]

    def problems(backup_id, depth):
        return verify(cluster.repository, cluster.repository.manifest(backup_id), depth).problems

    cluster = new_cluster({"keep_at_least": 2})
    sound, first, second = back_up_each(cluster, 1, 2, 2)
    found = everything_in(cluster.repository.url)
    (path := next(path for path, body in found.items() if body == b"2 of a")).write_bytes(b"2 of A")
    assert problems(first, "bytes")
    assert statuses() == ["damaged", "damaged", "complete"]
    assert problems(second, "present")
    with pytest.raises(DataError, match="Nothing is pruned"):
        cluster.prune()
    newest = cluster.back_up().id
    cluster.prune()
    assert cluster.repository.backup_ids() == [newest, second, sound]
    path.write_bytes(b"2 of a")
    assert problems(second, "bytes") == []
    assert statuses() == ["complete"] * 3


@pytest.mark.parametrize("newer", ["repository.json", "backups/"])
def test_prune_deletes_nothing_beside_what_a_newer_release_wrote(tmp_path, newer):
    cluster = SmallCluster(tmp_path, KEEP_ONE)
    for days in (3, 2, 1):
        cluster.back_up(at=now() - timedelta(days=days))
    stored = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    path = max(path for path in stored if newer in str(path) and path.suffix == ".json")
    path.write_text(json.dumps(json.loads(stored[path]) | {"format": 2}))

    with pytest.raises(MessinaError, match="Upgrade Messina"):
        upkeep.prune(cluster.settings, dry_run=False)
    assert all(path.exists() for path in stored)
