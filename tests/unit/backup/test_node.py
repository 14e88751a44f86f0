"""A node's own snapshots, its disk and its metrics."""

import shutil
import time
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.support.small_cluster import TABLE

from messina import __version__
from messina.backup import upkeep
from messina.backup.create import disk, metrics
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.metrics import Metrics
from messina.backup.create.orders import TakeSnapshot
from messina.backup.repository.documents import now
from messina.core.errors import MessinaError
from messina.health.verification import records
from messina.model.names import TableName


@pytest.fixture
def node(cluster):
    cluster.nodes["a"].hold(b"rows")
    return cluster.nodes["a"]


@pytest.fixture
def snapshots(node):
    return LocalSnapshots(node.settings, node)


def take(snapshots, owner="backup"):
    return snapshots.take(TakeSnapshot(owner=owner, tag="snapshot", tables=(TABLE.ref,))).tag


def test_the_users_snapshot_keeps_its_tag_and_is_never_cleared(node, snapshots):
    node.take_snapshot("snapshot")
    assert take(snapshots) == "snapshot_2"
    assert snapshots.expire(0) == ["snapshot_2"]
    assert set(node.snapshots()) == {"snapshot"}


def test_one_that_took_the_tag_of_ours_is_neither_uploaded_nor_cleared(node, snapshots):
    tag = take(snapshots)
    snapshots.require("backup", tag)
    node.clear_snapshot(tag)
    time.sleep(0.02)  # file times are coarse
    node.take_snapshot(tag)
    with pytest.raises(MessinaError, match="cleared or replaced"):
        snapshots.require("backup", tag)
    snapshots.expire(0)
    assert (set(node.snapshots()), snapshots.ours()) == ({tag}, [])


def test_one_that_a_killed_process_took_is_still_cleared(node, snapshots, monkeypatch):
    def take_and_die(*args):
        type(node).take_snapshot(node, *args)
        raise KeyboardInterrupt

    monkeypatch.setattr(node, "take_snapshot", take_and_die)
    with pytest.raises(KeyboardInterrupt):
        take(snapshots)
    assert snapshots.expire(0) == ["snapshot"]
    assert node.snapshots() == {}


def test_a_view_is_cleared_with_its_table_and_a_neighbour_is_not(node, snapshots, monkeypatch):
    view, neighbour = TableName("ks", "view"), TableName("ks", "neighbour")

    def take_as_the_user_does_too(tag, *_):
        type(node).take_snapshot(node, tag)
        for other in (view, neighbour):
            directory = node.directory.with_name(f"{other.table}-{uuid4().hex}")
            shutil.copytree(node.directory, directory)

    monkeypatch.setattr(node, "take_snapshot", take_as_the_user_does_too)
    snapshots.take(TakeSnapshot(owner="backup", tag="nightly", tables=(TABLE.ref,), views=(view,)))
    assert node.snapshots() == {"nightly": {TABLE.ref.name, view, neighbour}}
    snapshots.expire(0)
    assert node.snapshots() == {"nightly": {neighbour}}


def automatic(node, form, seconds_from_now=0):
    node.take_snapshot(tag := form.format(int((time.time() + seconds_from_now) * 1000)))
    return tag


def test_only_the_snapshots_that_our_truncate_and_drop_caused_expire(node, snapshots):
    earlier = automatic(node, "{}-t", -1)
    snapshots.watch("ks.t", ["ks.t"])
    caused = [automatic(node, "{}-t"), automatic(node, "pre-drop-{}")]
    untagged = automatic(node, "{}")  # as `nodetool snapshot` names one
    snapshots.adopt("ks.t")
    later = automatic(node, "{}-t", 1)
    assert snapshots.expire(3600) == []
    assert sorted(snapshots.expire(0)) == caused
    assert set(node.snapshots()) == {earlier, untagged, later}


def test_a_rerun_adopts_what_a_killed_run_caused(node, snapshots):
    snapshots.watch("ks.t", ["ks.t"])
    caused, next_day = automatic(node, "{}-t"), automatic(node, "{}-t", 86400)
    snapshots.watch("ks.t", ["ks.t"])
    snapshots.adopt("ks.t")
    assert (snapshots.expire(0), set(node.snapshots())) == ([caused], {next_day})


def test_a_full_disk_loses_the_oldest_snapshots_that_are_verified(cluster, node, monkeypatch):
    node.hold(b"unverified")
    damaged = cluster.back_up().shares["a"].snapshot.tag
    cluster.repository.delete_folder("objects")
    safety = take(LocalSnapshots(node.settings, node), "a restore")
    node.take_snapshot("theirs")
    oldest, *newer = (cluster.back_up().shares["a"].snapshot.tag for _ in range(3))

    monkeypatch.setattr(disk, "usage", lambda _: 0.95 if oldest in node.snapshots() else 0.85)
    relief = disk.free_space(node.settings, node, cluster.repository)
    assert (relief.cleared, relief.is_enough) == ([oldest], True)
    assert disk.free_space(node.settings, node, cluster.repository) is None

    monkeypatch.setattr(disk, "usage", lambda _: 0.95)
    relief = disk.free_space(node.settings, node, cluster.repository)
    assert (relief.cleared, relief.is_enough) == (newer, False)
    assert set(node.snapshots()) == {damaged, safety, "theirs"}


def test_no_snapshot_is_taken_without_free_space(cluster, node):
    needed = shutil.disk_usage(cluster.root).total
    node.settings = node.settings.model_copy(update={"min_free_space": needed})
    with pytest.raises(MessinaError, match="bytes free, and a snapshot needs"):
        cluster.back_up()
    assert (node.snapshots(), cluster.repository.backup_ids()) == ({}, [])


def scraped(node):
    families = text_string_to_metric_families(node.settings.metrics_file.read_text())
    return {sample.name: sample.value for family in families for sample in family.samples}


@pytest.mark.parametrize("backups", [0, 1])
def test_the_age_rises_with_no_backup_and_no_repository(cluster, node, monkeypatch, backups):
    node.hold(bytes(2_000_000))
    for _ in range(backups):
        cluster.back_up()
    Metrics(node.settings, "prod").note_backups(cluster.repository)
    assert scraped(node)["snapshot_age_hours"] == pytest.approx(0, abs=0.05)
    assert scraped(node)["snapshot_size_mb"] == pytest.approx(2 * backups, abs=0.001)
    monkeypatch.setattr(metrics, "now", lambda: now() + timedelta(hours=26))
    Metrics(node.settings, "prod").refresh()
    assert scraped(node)["snapshot_age_hours"] == pytest.approx(26, abs=0.05)


def test_a_degraded_backup_does_not_reset_the_age(new_cluster):
    cluster = new_cluster(hosts="abc")
    cluster.back_up(at=now() - timedelta(hours=30))
    with pytest.raises(MessinaError):
        cluster.back_up(down="c", factor=3)
    Metrics(cluster.nodes["a"].settings, "prod").note_backups(cluster.repository)
    assert scraped(cluster.nodes["a"])["snapshot_age_hours"] == pytest.approx(30, abs=0.05)


def test_each_failure_counts_once(node):
    for run in ("1", "1", None, "1", "2"):
        Metrics(node.settings, "prod").note_failure(run)
    assert scraped(node)["snapshot_failures_total"] == 3


def test_a_snapshot_whose_backup_was_pruned_goes_before_the_newest(
    cluster, node, snapshots, monkeypatch
):
    older, _ = (cluster.back_up().shares["a"].snapshot.tag for _ in range(2))
    snapshots.note_published(cluster.repository.backup_ids)
    cluster.prune()
    monkeypatch.setattr(disk, "usage", lambda _: 0.95 if len(node.snapshots()) > 1 else 0.5)
    assert disk.free_space(node.settings, node, cluster.repository).cleared == [older]


def test_a_deep_verification_is_recorded_and_its_age_and_failure_show(cluster, node, monkeypatch):
    def verify(depth):
        upkeep.verify(cluster.settings, None, depth, print, copy=False, archive=False)
        Metrics(node.settings, "prod").note_backups(cluster.repository)
        found = scraped(node)
        days = round(found["snapshot_verification_age_seconds"] / 86400)
        return days, found["snapshot_verification_failed"]

    monkeypatch.setenv("MESSINA_OPERATOR", "ann")
    node.hold(b"some rows")
    backup = cluster.back_up()
    files = [path for path in Path(cluster.repository.url).rglob("*") if path.is_file()]
    (stored,) = (path for path in files if path.read_bytes() == b"some rows")
    assert verify("bytes") == (0, 0)
    stored.write_bytes(b"some Rows")
    assert verify("bytes") == (0, 1)
    stored.write_bytes(b"some rows")
    monkeypatch.setattr(metrics, "now", lambda: now() + timedelta(days=10))
    assert verify("present") == (10, 1)
    assert verify("bytes") == (10, 0)
    cluster.prune()
    kept = records.read(cluster.settings)
    assert [(r.kind, r.verdict) for r in kept] == [
        ("backup", "passed"),
        ("backup", "failed"),
        ("backup-sizes", "failed"),
        ("backup", "passed"),
    ]
    assert {(r.subject, r.operator, r.version) for r in kept} == {(backup.id, "ann", __version__)}
