import pytest
from tests.support.store_contract import StoreContract

from messina.errors import MessinaError
from messina.s3.directory import DirectoryStore


class TestDirectoryStore(StoreContract):
    @pytest.fixture
    def store(self, tmp_path):
        yield DirectoryStore(tmp_path, "cluster")
        assert list((tmp_path / "cluster").rglob(".*")) == []


def test_an_absent_mount_is_an_error_and_is_not_created(tmp_path):
    store = DirectoryStore(tmp_path / "nfs", "cluster")
    for call in (lambda: store.put("key", b""), lambda: store.get("key"), lambda: store.keys("a")):
        with pytest.raises(MessinaError, match="No such file"):
            call()
    assert not (tmp_path / "nfs").exists()
