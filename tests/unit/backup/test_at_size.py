"""What keeps uploads, verification and prune within bounds in a large repository."""

import os
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest
from benchmarks.fleet.cluster import SETTINGS, Fleet
from benchmarks.fleet.store import CountingStore
from tests.support.interruptions import Watched
from tests.support.small_cluster import KEEP_ONE, keys
from tests.support.store_contract import StoreContract

from messina.backup import verify as verification
from messina.backup.create import disk
from messina.backup.repository import claims, damage, objects
from messina.backup.repository.disk_dict import DiskDict
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import FileList
from messina.backup.repository.uploader import Uploader
from messina.backup.retention import garbage
from messina.backup.retention.prune import prune
from messina.backup.verify import check_uploads, is_share_stored, verify
from messina.config.backup import NodeSettings
from messina.core.errors import DataError, MessinaError

FLEET = Fleet(nodes=2, tables=2, files=20, new_files=5, event_files=0)
POLICY = SETTINGS.model_copy(update=KEEP_ONE)
HOST = FLEET.hosts[0]


def new_store():
    return CountingStore.open(Path(":memory:"))


class TestCountingStore(StoreContract):
    @pytest.fixture
    def store(self):
        return new_store()


@pytest.fixture
def repository():
    return FLEET.fill(new_store())


def newest(repository):
    return repository.manifest(repository.backup_ids()[0])


def keys_of(repository, host=HOST):
    listed = repository.objects.read_document(FileList, newest(repository).shares[host].files)
    return [repository.objects.key(piece) for *_, piece in listed.pieces()]


def upload(repository, night=FLEET.nights, author=HOST, attempt=None):
    """Return the uploader, and its file list."""
    uploader = Uploader(repository, attempt or claims.begin(repository, new_id(), 60), author)
    blobs = uploader.store(FLEET.sources(repository.objects, HOST, night))
    files = {blob.hash: (blob,) for blob in blobs.values()}
    return uploader, uploader.store_document(FileList(tables={"ks.t": files}))


def add_strays(repository, number):
    blobs = (repository.objects.identify([b"%d" % n]).stored_by("x") for n in range(number))
    repository.store.fill((repository.objects.key(blob), b"") for blob in blobs)


def test_an_uploads_requests_follow_its_new_files_and_not_the_repository():
    counts = []
    for strays in (10_000, 30_000):
        add_strays(repository := FLEET.fill(new_store()), strays)
        uploader, _ = upload(repository)
        assert len(uploader.sent) == 5
        assert uploader.progress.done == uploader.progress.total == 5 * uploader.sent[0].size
        counts.append(repository.store.requests)
    # Lists: marks, backups, a sample, and each new file. Puts: those, a file list, an announcement.
    assert counts == [Counter(LIST=3 + 5, PUT=5 + 2, GET=3)] * 2


def test_many_new_files_are_looked_for_by_one_listing(repository):
    uploader, _ = upload(repository, night=1, author="a new node")
    assert (uploader.sent, repository.store.requests["LIST"]) == ([], 3 + 1)


def test_a_listing_is_judged_from_a_sample_that_fills_a_page(repository, monkeypatch):
    monkeypatch.setattr(objects, "KEYS_PER_REQUEST", 10)
    add_strays(repository, 10_000)
    assert 500 < repository.objects._pages() < 2000


def test_an_interrupted_upload_is_found_by_its_hashes(repository):
    add_strays(repository, 10_000)
    assert [len(upload(repository)[0].sent) for _ in range(2)] == [5, 0]


@pytest.mark.parametrize("hurt", [None, b"short"])
def test_the_check_finds_what_an_upload_wrongly_trusted_and_the_next_sends_it(repository, hurt):
    lost, other = keys_of(repository)[0], newest(repository).shares["node-1"].files
    repository.store.fill([(lost, hurt)]) if hurt else repository.store.delete(lost)
    first, files = upload(repository, night=1)
    failures = check_uploads(repository, {HOST: files, "its twin": files, "node-1": other})
    assert {host: lost in error.cause for host, error in failures.items()} == {
        HOST: True,
        "its twin": True,
    }
    second, files = upload(repository, night=1, attempt=first.attempt)
    assert [blob.hash for blob in second.sent] == [objects.hash_in(lost)]
    assert check_uploads(repository, {HOST: files, "node-1": other}) == {}


def test_an_upload_does_without_a_file_list_that_is_lost(repository):
    repository.store.delete(repository.objects.key(newest(repository).shares[HOST].files))
    assert len(upload(repository)[0].sent) == 5


@pytest.mark.parametrize("is_there", [False, True])
def test_an_object_that_cannot_be_locked_is_sent_again_only_if_it_is_missing(
    repository, monkeypatch, is_there
):
    def extend_lock(_store, key, _until):
        if key == refused:
            raise MessinaError("Cannot lock")

    monkeypatch.setattr(CountingStore, "extend_lock", extend_lock)
    refused = keys_of(repository)[0]
    attempt = claims.begin(repository, "new", 60).model_copy(update={"locked_until": now()})
    if is_there:
        with pytest.raises(MessinaError, match="Cannot lock"):
            upload(repository, night=1, attempt=attempt)
    else:
        repository.store.delete(refused)
        assert len(upload(repository, night=1, attempt=attempt)[0].sent) == 1


def test_prune_marks_in_batches_and_deletes_in_bulk(repository, monkeypatch):
    monkeypatch.setattr(claims, "_KEYS_PER_MARK", 700)
    add_strays(repository, 2500)
    seen = Counter()
    watched = Watched(repository.store, lambda method, key: seen.update([(method, key[:5])]))
    done = prune(replace(repository, store=watched), POLICY, lambda: None)
    assert done.objects == 2500 + 2 * (5 + 1) + 1  # each node's old files and list, and the schema
    assert (seen["put", "marks"], seen["delete_many", "objec"]) == (4, 3)
    assert keys(repository.store, "marks") == []
    assert verify(repository, newest(repository), "bytes").problems == []


def test_much_damage_is_all_recorded_and_only_some_is_spelt_out(repository, monkeypatch):
    monkeypatch.setattr(verification, "_MOST_PROBLEMS", 3)
    monkeypatch.setattr(verification, "_OBJECTS_AT_ONCE", 6)
    monkeypatch.setattr(claims, "_KEYS_PER_MARK", 7)
    lost = {key: repository.store.get(key).body for key in keys_of(repository)}
    repository.delete(lost)
    problems = verify(repository, newest(repository), "size").problems
    assert problems[3:] == ["17 more object(s) are missing or damaged"]
    assert (damage.known(repository), len(keys(repository.store, "marks"))) == (set(lost), 3)
    repository.store.fill(lost.items())
    assert verify(repository, newest(repository), "size").problems == []
    assert keys(repository.store, "marks") == []


@pytest.mark.parametrize("reason", ["unused", "damaged"])
def test_marks_under_the_first_releases_names_count(repository, reason):
    key = keys_of(repository)[0]
    repository.write("marks/20260101T000000.000Z-00.json", claims.Marks(reason=reason, keys=(key,)))
    assert len(upload(repository, night=1)[0].sent) == 1
    assert (key in damage.known(repository)) == (reason == "damaged")


@pytest.mark.parametrize(("days", "is_kept"), [(1, True), (39, True), (41, False)])
def test_an_expired_attempt_keeps_its_uploads_for_a_while(repository, monkeypatch, days, is_kept):
    uploader, _ = upload(repository)
    monkeypatch.setattr(garbage, "now", lambda: now() + timedelta(days=days))
    prune(repository, POLICY, lambda: None)
    stored = {blob.hash for blob in repository.objects.stored()}
    assert {blob.hash in stored for blob in uploader.sent} == {is_kept}


def test_an_attempt_is_not_fenced_off_with_an_earlier_one_at_its_backup(repository):
    earlier = claims.begin(repository, "copied", 60).model_copy(update={"id": "2000"})
    for attempt in (earlier, later := claims.begin(repository, "copied", 60)):
        upload(repository, attempt=attempt)
    prune(repository, POLICY, lambda: None)
    claims.publish(repository, later, newest(repository).model_copy(update={"id": "copied"}))


def test_a_finished_archive_is_not_listed_again(repository):
    FLEET.fill(repository.store.within(f"archives/{now():%Y-%m}"))
    seen = []
    watched = Watched(repository.store, lambda method, key: seen.append((method, key)))
    assert prune(replace(repository, store=watched), POLICY, lambda: None).archives
    assert seen.count(("entries_beginning", "objects/")) == 2  # to verify, and to sweep


def with_events():
    """Three pages for each table, of which the newest backup needs the last two."""
    fleet = replace(FLEET, event_files=2000)
    return fleet.fill(new_store()), fleet.table_names


def test_an_archiver_that_commits_during_every_slow_read_does_not_stop_the_trim():
    repository, (table, _) = with_events()
    added = count()

    def archive(method, key):
        if method in ("stream", "entries_beginning") and key.startswith(f"events/{table}"):
            with repository.store.turn:
                (index := EventIndex.read(repository, table)).add(b"+%d" % next(added), 0, 2**60, 1)
                index.commit()

    prune(replace(repository, store=Watched(repository.store, archive)), POLICY, lambda: None)
    index = EventIndex.read(repository, table)
    bodies = [index.objects.read_bytes(file.blob) for file in index.files()]
    assert len(bodies) == 2000 - 512 + next(added)
    assert len(list(index.objects.stored())) == len(bodies) + len(index.head.pages)


def test_one_tables_damaged_index_does_not_keep_the_others_from_being_trimmed():
    repository, (first, second) = with_events()
    repository.store.fill([(f"events/{first}/head.json", b"{")])
    with pytest.raises(DataError, match=first):
        prune(repository, POLICY, lambda: None)
    assert len(list(EventIndex.read(repository, second).files())) == 2000 - 512


def test_a_share_is_judged_by_its_own_objects(repository):
    repository.store.delete(keys_of(repository, "node-1")[0])
    assert [is_share_stored(repository, s) for s in newest(repository).shares.values()] == [
        True,
        False,
    ]


def test_a_full_disk_does_not_verify_a_damaged_share_again_at_once(cluster, monkeypatch):
    (node := cluster.nodes["a"]).hold(b"rows")
    tag = cluster.back_up().shares["a"].snapshot.tag
    lost = Path(cluster.repository.url, keys_of(cluster.repository, "a")[0])
    lost.rename(aside := cluster.root / "aside")
    monkeypatch.setattr(disk, "usage", lambda _: 0.95)
    for seconds, cleared in ((0, []), (3000, []), (4000, [tag])):
        monkeypatch.setattr(disk, "monotonic", lambda seconds=seconds: seconds)
        assert disk.free_space(node.settings, node, cluster.repository).cleared == cleared
        if aside.exists():
            aside.rename(lost)


def test_snapshots_are_walked_without_a_stat_of_live_files_and_seldom_if_slow(
    tmp_path, monkeypatch
):
    (snapshot := tmp_path / "ks/t-1/snapshots/tag").mkdir(parents=True)
    for name in ("live", "compacted"):
        (snapshot / name).write_bytes(b"12345")
    os.link(snapshot / "live", live := tmp_path / "ks/t-1/live")
    asked, lstat, times = [], os.lstat, iter([0, 2, 199, 201, 203])
    monkeypatch.setattr(disk, "monotonic", lambda: next(times))
    node = NodeSettings(data_directory=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", lambda file: asked.append(file.name) or lstat(file))
        assert (disk.pinned_by_snapshots(node), asked) == (5, ["compacted"])
    live.unlink()
    assert [disk.pinned_by_snapshots(node) for _ in range(2)] == [5, 10]


def test_keys_that_do_not_fit_on_the_disk_give_the_next_step():
    keys = DiskDict()
    keys._database.execute("PRAGMA max_page_count = 3")
    with pytest.raises(MessinaError, match="set TMPDIR"):
        keys.add(map(str, range(10_000)))
