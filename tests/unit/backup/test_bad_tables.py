"""One bad or vanished table, or a balancer that will not pause, costs the others nothing."""

import shutil
from contextlib import nullcontext

import pytest
import yaml
from tests.support.shop import TABLES, Shop
from typer.testing import CliRunner

from messina.backup.cluster.lock import read_lock
from messina.backup.create import run
from messina.backup.repository.manifest import FileList
from messina.backup.verify import verify_files
from messina.cli.app import app
from messina.core.errors import DataError

BAD = "shop.orders"
OTHERS = set(TABLES) - {BAD}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return Shop(tmp_path, monkeypatch)


def restorable(manifest):
    return set(filter(manifest.can_restore, TABLES))


def messina(shop, *words):
    config = shop.root / "messina.yml"
    config.write_text(yaml.safe_dump({"cluster_name": "prod", "backup": shop.given}))
    return CliRunner().invoke(app, [*words, "--config", str(config)])


def clear_before_the_upload(node):
    earlier = node.shop.events.get("Uploading", str)
    snapshots = node.data_file(BAD).with_name("snapshots")
    node.shop.events["Uploading"] = lambda: (earlier(), shutil.rmtree(snapshots))


FAULTS = {
    "does not match its Digest": lambda node: node.data_file(BAD).write_bytes(b"rot"),
    "is missing": lambda node: node.data_file(BAD).with_name("me-1-big-Index.db").unlink(),
    "refused": lambda node: node.refused.add(BAD),
    "cleared or replaced": clear_before_the_upload,
}


@pytest.mark.parametrize("cause", FAULTS)
@pytest.mark.parametrize("hosts", [["a2"], ["a1", "a3"], ["a1", "a2", "a3"]])
def test_a_bad_table_is_restorable_from_a_quorum_and_the_others_are_whole(shop, cause, hosts):
    for host in hosts:
        FAULTS[cause](shop.nodes[host])
    with pytest.raises(DataError, match=f"is degraded.*{BAD} .*Node {hosts[0]}: .*{cause}"):
        shop.back_up()
    manifest = shop.newest()
    assert (manifest.status, manifest.missing, set(manifest.failed)) == ("degraded", {}, {BAD})
    assert restorable(manifest) == (set(TABLES) if len(hosts) == 1 else OTHERS)
    for host, share in manifest.shares.items():
        listed = shop.repository.objects.read_document(FileList, share.files).tables
        assert set(listed) == set(share.table_bytes) == (OTHERS if host in hosts else set(TABLES))
    assert verify_files(shop.repository, manifest, "bytes").problems == []


def test_a_bad_table_and_a_failed_node_count_together(shop):
    shop.nodes["a1"].refused = {BAD}
    shop.nodes["a2"].refused = set(TABLES)
    with pytest.raises(Exception, match=f"cannot restore {BAD}"):
        shop.back_up()
    assert (restorable(shop.newest()), set(shop.newest().missing)) == (OTHERS, {"a2"})


@pytest.mark.parametrize("moment", ["Taking", "snapshot"])
@pytest.mark.parametrize("gone", [BAD, "logs.lines"])  # which takes its keyspace along
def test_a_dropped_table_is_reported_until_the_next_backup(shop, moment, gone):
    shop.events[moment] = lambda: shop.tables.pop(gone)
    with pytest.raises(DataError, match=f"{gone} is not saved .It was dropped"):
        shop.back_up()
    manifest = shop.newest()
    assert restorable(manifest) == manifest.cluster_tables() == set(TABLES) - {gone}
    status, listed = messina(shop, "status"), messina(shop, "backup", "list")
    assert status.exit_code == 1
    assert all(f"{gone} is not saved" in shown.stdout for shown in (status, listed))
    assert messina(shop, "backup", "verify").exit_code == 0  # nothing is damaged
    assert shop.back_up().status == "complete"
    assert messina(shop, "status").exit_code == 0


def test_a_table_that_is_dropped_after_the_snapshots_is_saved(shop):
    shop.events["Uploading"] = lambda: shop.tables.pop(BAD)
    assert restorable(shop.back_up()) == set(TABLES)


def test_status_fails_after_a_backup_that_stored_nothing(shop):
    shop.back_up()
    for node in shop.nodes.values():
        node.refused = set(TABLES)
    with pytest.raises(Exception, match="refused"):
        shop.back_up()
    assert messina(shop, "status").exit_code == 3


def test_cron_prunes_though_a_table_fails_every_night(shop, monkeypatch):
    settings = shop.settings.model_copy(update={"node": shop.nodes["a1"].settings})
    monkeypatch.setattr(run, "connect", lambda *_: nullcontext(shop.connection()))
    monkeypatch.setattr(run, "expire_snapshots", lambda _: [])
    good = shop.back_up().id
    for node in shop.nodes.values():
        node.refused = {BAD}
    for _ in range(3):
        with pytest.raises(DataError, match=BAD):
            run.create_scheduled(settings)
    assert shop.repository.backup_ids() == [shop.newest().id, good]


def test_paused_writes_wait_for_no_listing_and_no_check(tmp_path, monkeypatch):
    paused = {"consistency": "paused", "pause_command": "true", "resume_command": "true"}
    shop = Shop(tmp_path, monkeypatch, paused)
    FAULTS["is missing"](shop.nodes["a1"])
    with (connection := shop.connection()).leading("snapshot", print) as leader:
        draft = run.snapshot_cluster(leader, shop, connection.backup)
    assert (draft.instant.consistency, draft.failed) == ("paused", {})
    assert [node.listings for node in shop.nodes.values()] == [0, 0, 0]


@pytest.mark.parametrize(
    ("was_on", "is_busy", "has_majority", "switched", "is_owed"),
    [
        (True, False, True, [False, True], False),
        (False, False, True, [], False),
        (True, True, True, [False, True], False),
        (True, False, False, [False, True], True),
    ],
)
def test_the_balancer_is_left_as_it_was(shop, was_on, is_busy, has_majority, switched, is_owed):
    shop.is_balancing, shop.is_busy, shop.has_majority = was_on, is_busy, has_majority
    assert shop.back_up().status == "complete"
    assert (shop.is_balancing, shop.switched) == (was_on, switched)
    assert read_lock(shop.repository).record.balancing_paused == is_owed


def tablets(shop, *placements):
    """Each is its hosts' numbers, and after `>` where it is going. A `'` is another shard."""

    def replicas(text):
        return [(f"a{word[0]}", len(word)) for word in text.split()] or None

    ends = [2**63 - 1 - n * 2**64 // len(placements) for n in reversed(range(len(placements)))]
    return [
        (shop.refs[BAD].id, end, *map(replicas, placement.partition(">")[::2]))
        for end, placement in zip(ends, placements, strict=True)
    ] + [(shop.refs["shop.carts"].id, None, None, None)]


@pytest.mark.parametrize(
    ("before", "after", "left", "is_restorable"),
    [
        (["1 2 3"], ["3 2 1", "1 2 3"], "", True),
        (["1 2 3"], ["1 2 3 > 1 2 3"], "", True),
        (["1 2 3"], ["1 2 4"], "a3", True),
        (["1 2 3"], ["1 2 3'"], "a3", True),
        (["1 2 3"], ["1 2 3 > 1 2 4"], "a3", True),
        (["1 2 3", "1 2 3"], ["4 2 3", "1 4 3"], "a1, a2", True),
        (["1 2 3", "1 2 4"], ["1 2 3"], "a4", True),
        (["1 2 3"], ["1 2' 4"], "a2, a3", False),
    ],
)
def test_tablets_that_moved_are_recorded(tmp_path, monkeypatch, before, after, left, is_restorable):
    shop = Shop(tmp_path, monkeypatch, hosts=("a1", "a2", "a3", "a4"))
    shop.is_busy, shop.tablets = True, tablets(shop, *before)
    shop.events["snapshot"] = lambda: setattr(shop, "tablets", tablets(shop, *after))
    with pytest.raises(DataError, match=f"Tablets left {left} during") if left else nullcontext():
        shop.back_up()
    assert set(shop.newest().failed) == ({BAD} if left else set())
    assert restorable(shop.newest()) == (set(TABLES) if is_restorable else OTHERS)


def test_tablets_that_can_be_neither_held_nor_read_are_in_doubt(shop):
    shop.tablets = None
    assert shop.back_up().status == "complete"
    shop.is_busy = True
    with pytest.raises(DataError, match="Tablets may have moved"):
        shop.back_up()
    assert set(shop.newest().failed) == set(TABLES) - {"logs.lines"}
