"""What a node reads and sends, and what comes back."""

import errno
import os
import random
import shutil
import time
import tracemalloc

import pytest
from tests.support.interruptions import Watched
from tests.support.small_cluster import keys

from messina.backup.create import fingerprints
from messina.backup.repository import bundles
from messina.backup.repository.manifest import FileList
from messina.backup.verify import verify
from messina.core.errors import DataError, MessinaError

DATA = random.Random(1).randbytes(5000)
BUNDLE_BYTES = 10240  # the least that a tar file has


def sent(manifest):
    return sum(share.bytes_sent for share in manifest.shares.values())


def test_the_same_name_and_size_with_other_bytes(cluster):
    for data in (b"aaaa", b"bbbb"):
        cluster.nodes["a"].hold(data)
        cluster.back_up()
    first, second = (cluster.restore(i)["a"] for i in sorted(cluster.held))
    assert (first["me-0-big-Data.db"], second["me-0-big-Data.db"]) == (b"aaaa", b"bbbb")


def test_of_a_component_rewritten_in_place_only_its_bundle_is_sent(cluster):
    node = cluster.nodes["a"]
    node.hold(DATA, Statistics=b"level 0")
    cluster.back_up()
    time.sleep(0.02)  # file times are coarse
    (node.directory / "me-0-big-Statistics.db").write_bytes(b"level 1")
    assert sent(cluster.back_up()) == BUNDLE_BYTES
    cluster.assert_all_restore()


def test_an_sstable_is_its_data_its_large_components_and_one_bundle(cluster):
    cluster.nodes["a"].hold(b"one", b"two", Index=bytes(2**20 + 1), Filter=bytes(2**20), Rows=b"")
    [share] = cluster.back_up().shares.values()
    files = cluster.repository.objects.read_document(FileList, share.files).tables["ks.t"]
    kinds = ("Data.db", "Index.db", "Small.tar")
    assert set(files) == {f"me-{number}-big-{kind}" for number in (0, 1) for kind in kinds}
    assert share.table_bytes == {"ks.t": sum(map(len, cluster.nodes["a"].files().values()))}
    cluster.assert_all_restore()


def test_an_empty_file_is_verified_restored_and_deleted(cluster):
    def empty_objects():
        return [entry for entry in cluster.repository.store.entries("objects") if not entry.size]

    cluster.nodes["a"].hold(b"")
    manifest = cluster.back_up()
    assert cluster.restore(manifest.id)["a"]["me-0-big-Data.db"] == b""
    assert verify(cluster.repository, manifest, "bytes").problems == []
    [(key, _)] = empty_objects()
    cluster.repository.store.delete(key)
    assert "Data.db" in verify(cluster.repository, manifest, "present").problems[0]
    cluster.back_up()
    assert empty_objects()
    cluster.nodes["a"].hold(DATA)
    cluster.back_up()
    cluster.prune()
    assert not empty_objects()


def test_a_file_is_not_read_again_nor_sent_again_from_another_node(new_cluster, monkeypatch):
    cluster, read, read_pieces, pack = (
        new_cluster(hosts="ab"),
        [],
        fingerprints.read_pieces,
        bundles.pack,
    )
    monkeypatch.setattr(
        fingerprints, "read_pieces", lambda path, size: read.append(path) or read_pieces(path, size)
    )
    monkeypatch.setattr(bundles, "pack", lambda paths: read.extend(all_ := [*paths]) or pack(all_))
    cluster.nodes["a"].hold(DATA)
    assert sent(cluster.back_up()) > len(DATA)
    assert len(set(read)) == 3
    cluster.nodes["b"].hold(DATA)
    read.clear()
    assert sent(cluster.back_up()) == 0
    assert [path.is_relative_to(cluster.nodes["b"].directory) for path in read] == [True] * 3
    cluster.assert_all_restore()


def test_an_object_that_the_store_has_lost_is_sent_again_by_the_next_backup(new_cluster):
    cluster = new_cluster(hosts="ab")
    cluster.nodes["a"].hold(DATA)
    cluster.back_up()
    store = cluster.repository.store
    store.delete(next(key for key, size in store.entries("objects") if size == len(DATA)))
    cluster.nodes["a"].hold(DATA, b"new")
    manifest = cluster.back_up()
    assert (manifest.status, sent(manifest)) == ("complete", len(DATA) + 3 + BUNDLE_BYTES)
    assert cluster.restore(manifest.id) == cluster.held[manifest.id]


def test_wrong_remembered_hashes_never_make_a_wrong_object(cluster):
    node = cluster.nodes["a"]
    node.hold(DATA)
    manifest = cluster.back_up()
    [memory] = node.settings.state_directory.glob("fingerprints-*")
    memory.write_bytes(memory.read_bytes()[:-5] + b"\n\xff[")
    assert sent(cluster.back_up()) == 0
    right = cluster.repository.objects.identify([DATA]).hash
    memory.write_bytes(memory.read_bytes().replace(right.encode(), b"0" * 64))
    with pytest.raises(DataError, match="changed while it was read"):
        cluster.back_up()
    assert verify(cluster.repository, cluster.back_up(), "bytes").problems == []
    assert cluster.restore(manifest.id)["a"] == node.files()


@pytest.mark.parametrize("size", [999, 1000, 1001, 5000])
@pytest.mark.parametrize("backup", [{}, {"encryption_key": "a passphrase of some length"}])
def test_a_file_in_pieces(new_cluster, monkeypatch, size, backup):
    monkeypatch.setattr(fingerprints, "_PIECE_BYTES", 1000)
    cluster = new_cluster(backup)
    cluster.nodes["a"].hold(DATA[:size], DATA[:1000] * 3)
    cluster.back_up()
    cluster.assert_all_restore()


def test_memory_does_not_grow_with_the_file(cluster):
    node = cluster.nodes["a"]
    node.hold(bytes(64 << 20))
    held = node.files()
    node.files = lambda files=held: files  # or the test itself would read them
    tracemalloc.start()
    try:
        assert sent(cluster.back_up()) > 64 << 20
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()


def test_all_transfers_share_one_limit(new_cluster):
    cluster = new_cluster({"max_bytes_per_second": "100kB"})
    cluster.nodes["a"].hold(*(bytes([number]) * 10_000 for number in range(6)))
    began = time.monotonic()
    cluster.back_up()
    assert time.monotonic() - began >= 0.5  # the first goes at once


def test_a_corrupt_sstable_is_no_backup(cluster):
    cluster.nodes["a"].hold(DATA)
    (cluster.nodes["a"].directory / "me-0-big-Data.db").write_bytes(DATA[::-1])
    with pytest.raises(DataError, match="does not match its Digest"):
        cluster.back_up()
    assert cluster.repository.backup_ids() == []


def test_a_full_repository_is_no_backup(new_cluster, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def before(_, key):
        monkeypatch.setattr(os, "fsync", no_space if key.startswith("objects/") else bool)

    cluster = new_cluster({"parallel_transfers": 1})
    cluster.nodes["a"].hold(DATA)
    with pytest.raises(MessinaError, match="No space left"):
        cluster.back_up(Watched(cluster.repository.store, before))
    assert cluster.repository.backup_ids() == keys(cluster.repository.store, "objects") == []
    assert not list(cluster.root.parent.glob("store/**/objects/*/.*"))

    usage = shutil.disk_usage(cluster.root)._replace(free=len(DATA) - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(MessinaError, match="4,999 bytes free"):
        cluster.back_up()
