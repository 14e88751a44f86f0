import os

import pytest
from tests.support.store_contract import StoreContract

from messina.clients.s3 import directory
from messina.clients.s3.directory import DirectoryStore
from messina.core.errors import MessinaError


class TestDirectoryStore(StoreContract):
    @pytest.fixture
    def store(self, tmp_path):
        yield DirectoryStore(tmp_path, "cluster")
        assert list((tmp_path / "cluster").rglob(".*")) == []


def test_an_absent_mount_is_an_error_and_is_not_created(tmp_path):
    store = DirectoryStore(tmp_path / "nfs", "cluster")
    for call in (
        lambda: store.put_if("key", b"", None),
        lambda: store.get("key"),
        lambda: list(store.entries("a")),
    ):
        with pytest.raises(MessinaError, match="No such file"):
            call()
    assert not (tmp_path / "nfs").exists()


def test_tidying_removes_what_a_killed_writer_left_but_not_a_live_ones(tmp_path):
    for name in (".live", ".dead", "object"):
        (tmp_path / name).touch()
    for name in (".dead", "object"):
        os.utime(tmp_path / name, (0, 0))
    DirectoryStore(tmp_path.parent, tmp_path.name).tidy()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".live", "object"]


def test_an_empty_mount_point_is_not_the_mount(tmp_path, monkeypatch):
    (share := tmp_path / "the share/backups").mkdir(parents=True)
    (fstab := tmp_path / "fstab").write_text(
        f"# a comment of some words\n/dev/a / ext4 rw 0 1\nnas:/x {tmp_path}/the\\040share nfs rw\n"
    )
    monkeypatch.setattr(directory, "_FSTAB", fstab)
    with pytest.raises(MessinaError, match="the share is not mounted"):
        DirectoryStore(share, "cluster").put_if("key", b"", None)
    assert list(share.iterdir()) == []
    assert DirectoryStore(tmp_path, "cluster").put_if("key", b"", None)
