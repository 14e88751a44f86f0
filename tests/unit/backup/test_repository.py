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

from messina.backup.listing import overview
from messina.backup.repository import claims
from messina.backup.repository.documents import decode
from messina.backup.repository.manifest import FileList
from messina.backup.verify import newest_backup, verify
from messina.core.errors import DataError, MessinaError


@pytest.fixture
def repository(tmp_path):
    return open_repository(tmp_path)


def test_an_object_is_named_by_its_hash(repository, tmp_path):
    blob = store_bytes(repository, b"rows")
    assert blob.hash == hashlib.sha256(b"rows").hexdigest()
    assert object_path(tmp_path, blob).read_bytes() == b"rows"


@pytest.mark.parametrize("changed", [b"bbbb", b"aaa", b"aaaaa"])
def test_a_file_that_changes_after_hashing_is_not_stored(repository, tmp_path, changed):
    blob = repository.objects.identify([b"aaaa"]).stored_by("test")
    with pytest.raises(DataError, match="changed while it was read"):
        repository.objects.put(blob, lambda: [changed])
    assert not object_path(tmp_path, blob).exists()


@pytest.mark.parametrize(
    ("damage", "finders"),
    [
        (lambda path: path.write_bytes(b"rowz"), 1),
        (lambda path: path.write_bytes(b""), 2),
        (lambda path: path.unlink(), 3),
    ],
)
def test_verification_names_the_damaged_file(repository, tmp_path, damage, finders):
    manifest = publish(repository, "1", catalog(table()))
    assert verify(repository, manifest, "bytes").problems == []
    blob = store_bytes(repository, b"rows")
    damage(object_path(tmp_path, blob))
    found = [verify(repository, manifest, depth).problems for depth in ("present", "size", "bytes")]
    assert list(map(bool, found)) == [False] * (3 - finders) + [True] * finders
    [problem] = found[-1]
    assert "a-Data.db of ks.t" in problem
    assert blob.hash in problem


def test_verification_covers_the_schema_the_file_lists_and_absent_nodes(repository, tmp_path):
    manifest = publish(repository, "1", catalog(table()), missing={"b": "Node b is down"})
    object_path(tmp_path, manifest.catalog).unlink()
    object_path(tmp_path, manifest.shares["a"].files).unlink()
    assert len(verify(repository, manifest, "present").problems) == 3


def test_nothing_to_verify_is_not_a_success(repository):
    with pytest.raises(MessinaError, match="no backup"):
        newest_backup(repository)


def test_clusters_that_share_a_place_see_only_their_own_backups(tmp_path):
    names = ["prod", "prod2", "prod/backups", "Test Cluster"]
    for number, name in enumerate(names):
        publish(open_repository(tmp_path, name), str(number), catalog())
    assert [open_repository(tmp_path, n).backup_ids() for n in names] == [[c] for c in "0123"]


def test_a_damaged_manifest_does_not_hide_the_others(repository):
    publish(repository, "1", catalog(table()))
    repository.store.put_if("backups/2.json", b'{"format": 1, "id', None)
    listed = [(backup["id"], backup["status"]) for backup in overview(repository)["backups"]]
    assert listed == [("2", "damaged"), ("1", "complete")]


def test_a_backup_is_not_published_twice_or_after_its_announcement_expired(repository):
    manifest = publish(repository, "1", catalog())
    with pytest.raises(MessinaError, match="exists already"):
        publish(repository, "1", catalog(table()))
    with pytest.raises(MessinaError, match="not published"):
        claims.publish(repository, claims.begin(repository, "2", 0), manifest)
    assert repository.backup_ids() == ["1"]
    assert repository.manifest("1") == manifest


@pytest.mark.parametrize(
    "descriptor", [{"format": 2}, {"format": 1, "requires": ["teleportation"]}]
)
def test_a_newer_repository_is_refused(repository, tmp_path, descriptor):
    repository.store.put_if("repository.json", json.dumps(descriptor).encode(), None)
    with pytest.raises(MessinaError, match="Upgrade Messina"):
        open_repository(tmp_path)


@pytest.mark.parametrize("name", ["../Data.db", "/etc/passwd", "..", ""])
def test_a_file_name_cannot_leave_its_directory(name):
    listed = {"tables": {"ks.t": {name: [{"hash": "0" * 64, "size": 0, "origin": "x"}]}}}
    with pytest.raises(DataError, match=r"damaged.*pattern"):
        decode(FileList, json.dumps(listed).encode(), "the list")
