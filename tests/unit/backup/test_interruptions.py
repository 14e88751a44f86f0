import shutil
from datetime import timedelta
from itertools import count

import pytest
from tests.support.interruptions import Frozen, Interruptions, is_killed
from tests.support.small_cluster import keys

from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.repository import claims, repository
from messina.backup.repository.documents import now
from messina.backup.retention import garbage


class TestInADirectory(Interruptions):
    @pytest.mark.parametrize(("first", "second"), [("back_up", "prune"), ("prune", "back_up")])
    def test_interleavings(self, scene, first, second):
        """One stops at any request, the other at any of its own, and they end in that order."""
        cluster = scene()
        store, node = cluster.repository.store, cluster.nodes["a"]
        start = shutil.copytree(cluster.repository.url, cluster.root / "start")
        for i in count():
            for j in count():
                shutil.rmtree(cluster.repository.url)
                shutil.copytree(start, cluster.repository.url)
                LocalSnapshots(node.settings, node).expire(0)
                one = Frozen(getattr(cluster, first), store, i)
                other = Frozen(getattr(cluster, second), store, j)
                assert one.finish()
                assert other.finish()
                cluster.assert_all_restore()
                if not other.is_midway:
                    break
            self.assert_a_rerun_mends_it(cluster)
            if not one.is_midway:
                break
        assert min(i, j) > 10

    def test_a_prune_that_wakes_after_others_have_run_harms_nothing(self, scene):
        for at in count():
            cluster = scene()
            frozen = Frozen(cluster.prune, cluster.repository.store, at)
            backup = Frozen(cluster.back_up, cluster.repository.store, 3)
            cluster.prune()
            assert backup.finish()
            cluster.prune()
            cluster.back_up()
            frozen.finish()
            self.assert_a_rerun_mends_it(cluster)
            if not frozen.is_midway:
                break

    def test_a_backup_frozen_past_its_announcement_is_never_listed_broken(self, scene, monkeypatch):
        """Only prune's clock has moved on, so the backup cannot tell by its own."""
        monkeypatch.setattr(garbage, "now", lambda: now() + timedelta(days=1))
        monkeypatch.setattr(garbage, "_UNFINISHED_LIFE", timedelta())
        outcomes = set()
        for at in count():
            cluster = scene()
            frozen = Frozen(cluster.back_up, cluster.repository.store, at)
            cluster.prune()
            outcomes.add(frozen.finish() is None)
            self.assert_a_rerun_mends_it(cluster)
            if not frozen.is_midway:
                break
        assert outcomes == {True, False}


def test_of_ten_backups_a_killed_prune_leaves_each_listed_one_whole(new_cluster, monkeypatch):
    monkeypatch.setattr(repository, "KEYS_PER_REQUEST", 2)
    monkeypatch.setattr(claims, "_KEYS_PER_MARK", 5)
    for at in count():
        cluster = new_cluster({"keep_at_least": 2})
        for number in range(10):
            cluster.nodes["a"].hold(b"%d" % number)
            cluster.back_up()
        newest, store = cluster.repository.backup_ids()[:2], cluster.repository.store
        was_killed = is_killed(cluster.prune, store, at, lambda method, _: "delete" in method)
        cluster.assert_all_restore()
        cluster.prune()
        assert cluster.repository.backup_ids() == newest
        cluster.assert_no_orphans()
        if not was_killed:
            break
    assert at > 8 + 8 * 3 / 2


def test_an_interrupted_upload_is_resumed_even_after_a_prune(new_cluster):
    def is_upload(method, key):
        return method == "put" and key.startswith("objects/")

    cluster = new_cluster({"parallel_transfers": 1})
    cluster.nodes["a"].hold(*(bytes([number]) * 20_000 for number in range(20)))
    store = cluster.repository.store
    assert is_killed(cluster.back_up, store, 15, is_upload)
    cluster.prune()
    assert len(keys(store, "objects")) == 15
    cluster.free_the_lock()
    # Five of the Data.db files, which go first as the largest, and every bundle.
    assert cluster.back_up().shares["a"].bytes_sent == 5 * 20_000 + 20 * 10_240
    cluster.assert_all_restore()
