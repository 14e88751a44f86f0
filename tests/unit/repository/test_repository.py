import hashlib
import json

import pytest
from tests.support.repositories import (
    catalog,
    object_path,
    open_repository,
    publish,
    store_bytes,
    table,
)

from messina.backup.listing import list_backups
from messina.backup.verify import verify
from messina.errors import DataError, MessinaError
from messina.repository.documents import decode, now
from messina.repository.manifest import FileList


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


def test_an_object_is_named_by_its_hash_and_sent_once(repository, tmp_path):
    blob = repository.objects.identify([b"ro", b"ws"])
    assert blob.hash == hashlib.sha256(b"rows").hexdigest()
    assert [repository.objects.add(blob, [b"rows"], "file") for _ in range(2)] == [4, 0]
    assert object_path(tmp_path, blob).read_bytes() == b"rows"


def test_a_file_that_changes_after_hashing_is_not_stored(repository, tmp_path):
    blob = repository.objects.identify([b"aaaa"])
    with pytest.raises(DataError, match="the-file changed"):
        repository.objects.add(blob, [b"bbbb"], "the-file")
    assert not object_path(tmp_path, blob).exists()


def test_a_cut_object_is_not_reused(repository, tmp_path):
    object_path(tmp_path, store_bytes(repository, b"rows")).write_bytes(b"ro")
    with pytest.raises(DataError, match="has 2 bytes, not 4"):
        store_bytes(repository, b"rows")


@pytest.mark.parametrize(
    ("damage", "found_by_size"),
    [
        (lambda path: path.write_bytes(b"rowz"), False),
        (lambda path: path.write_bytes(b""), True),
        (lambda path: path.unlink(), True),
    ],
)
def test_verification_names_the_damaged_file(repository, tmp_path, damage, found_by_size):
    publish(repository, "1", catalog(table()))
    assert verify(repository, None, deep=True).problems == []
    blob = store_bytes(repository, b"rows")
    damage(object_path(tmp_path, blob))
    assert bool(verify(repository, None, deep=False).problems) == found_by_size
    [problem] = verify(repository, None, deep=True).problems
    assert "a-Data.db of ks.t" in problem
    assert blob.hash in problem


def test_verification_covers_the_schema_the_file_lists_and_absent_nodes(repository, tmp_path):
    manifest = publish(repository, "1", catalog(table()), missing={"b": "Node b is down"})
    object_path(tmp_path, manifest.catalog).unlink()
    object_path(tmp_path, manifest.shares["a"].files).unlink()
    assert len(verify(repository, "1", deep=False).problems) == 3


def test_nothing_to_verify_is_not_a_success(repository):
    with pytest.raises(MessinaError, match="no backup"):
        verify(repository, None, deep=True)


def test_clusters_that_share_a_place_see_only_their_own_backups(tmp_path):
    names = ["prod", "prod2", "prod/backups", "Test Cluster"]
    for number, name in enumerate(names):
        publish(open_repository(tmp_path, name), str(number), catalog())
    assert [open_repository(tmp_path, n).backup_ids() for n in names] == [[c] for c in "0123"]


def test_a_damaged_manifest_does_not_hide_the_others(repository):
    publish(repository, "1", catalog(table()))
    repository.store.put("backups/2.json", b'{"format": 1, "id')
    listed = [(backup["id"], backup["status"]) for backup in list_backups(repository)]
    assert listed == [("2", "damaged"), ("1", "complete")]


def test_a_backup_is_not_published_twice_or_after_its_announcement_expired(repository):
    manifest = publish(repository, "1", catalog())
    with pytest.raises(MessinaError, match="exists already"):
        publish(repository, "1", catalog(table()))
    with pytest.raises(MessinaError, match="not published"):
        repository.publish(manifest.model_copy(update={"id": "2"}), now())
    assert repository.backup_ids() == ["1"]
    assert repository.manifest("1") == manifest


@pytest.mark.parametrize("descriptor", [{"format": 2}, {"format": 1, "requires": ["encryption"]}])
def test_a_newer_repository_is_refused(repository, tmp_path, descriptor):
    repository.store.put("repository.json", json.dumps(descriptor).encode())
    with pytest.raises(MessinaError, match="Upgrade Messina"):
        open_repository(tmp_path)


@pytest.mark.parametrize("name", ["../Data.db", "/etc/passwd", "..", ""])
def test_a_file_name_cannot_leave_its_directory(name):
    listed = {"tables": {"ks.t": {name: {"hash": "0" * 64, "size": 0}}}}
    with pytest.raises(DataError, match="damaged"):
        decode(FileList, json.dumps(listed).encode(), "the list")
